// Runs the core apart from the page, so that a large log does not freeze it. The page asks one question at a time.
/** @import { Answer, Input, Question } from "./types.d.ts" */
import loadCore from "./core.js";

const largestInput = 512 << 20;
let loading = loadCore();

/** @type {(question: Question, inputs: Input[]) => Promise<Answer>} */
async function answer(question, inputs) {
  const files = inputs.map((input) => (typeof input === "string" ? new File([input], "") : input));
  if (files.reduce((size, file) => size + file.size, 0) > largestInput) {
    return { error: "this page reads up to 512 MiB. The program gpuvet reads a log of any size" };
  }
  const read = await Promise.all(files.map(async (file) => ({ file, bytes: await file.arrayBuffer() })));
  const core = await loading;
  for (const { file, bytes } of read) {
    const place = core.ccall("new_file", "number", ["string", "number"], [file.name, bytes.byteLength]);
    core.HEAPU8.set(new Uint8Array(bytes), place);
  }
  return JSON.parse(core.ccall("answer", "string", ["string"], [JSON.stringify(question)]));
}

self.onmessage = async ({ data }) => {
  try {
    postMessage(await answer(data.question, data.inputs));
  } catch (error) {
    // The core's memory may be in any state now.
    loading = loadCore();
    postMessage({ error: `this could not be read (${error})` });
  }
};
