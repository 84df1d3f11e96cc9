/** The core.js that Emscripten writes. */
export interface Core {
  HEAPU8: Uint8Array;
  ccall(name: "new_file", result: "number", types: ["string", "number"], values: [string, number]): number;
  ccall(name: "answer", result: "string", types: ["string"], values: [string]): string;
}

export default function loadCore(options?: { wasmBinary: Uint8Array }): Promise<Core>;
