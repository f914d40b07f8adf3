export const number = (count: number) => count.toLocaleString("en");

export function counted(count: number, noun: string): string {
  return `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** Rounded down, so that only the whole reads 100%. */
export function percent(part: number, whole: number): string {
  return `${whole === 0 ? 100 : Math.floor((part * 1000) / whole) / 10}%`;
}
