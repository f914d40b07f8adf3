// What `build.mjs` hands to the bundler.

declare module "built:wasm" {
  const bytes: Uint8Array<ArrayBuffer>;
  export default bytes;
}

declare module "built:worker" {
  const script: string;
  export default script;
}
