import { ask } from "./jobs.js";

const MAX_MODEL_MEBIBYTES = 16;

export async function readModel(file: File): Promise<string> {
  if (file.size > MAX_MODEL_MEBIBYTES << 20) {
    throw new Error(`it is larger than the limit of ${MAX_MODEL_MEBIBYTES} MiB`);
  }
  return ask("decode", { file: new Uint8Array(await file.arrayBuffer()) });
}

export function download(name: string, ...content: BlobPart[]) {
  const href = URL.createObjectURL(new Blob(content, { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
