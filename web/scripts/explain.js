// The page that reads a pasted text or dropped files.
/** @import { Input } from "./types.d.ts" */
import { examples } from "./examples.js";
import { afterChanges, ask, button, clear, fields, fill, find } from "./page.js";

// A browser takes seconds to lay out more than this in a text box.
const longestShown = 100_000;
const box = find("#text", HTMLTextAreaElement);
const chooser = find("#files", HTMLInputElement);
/** What is read in place of the box. */
let /** @type {Input[]} */ held = [];

/** The example in the box, whose machine is not the user's. */
let /** @type {(typeof examples)[number] | undefined} */ shown;

function leaveExample() {
  const { gpu, driver } = fields();
  if (shown && gpu === shown.gpu && driver === shown.driver) {
    fill("gpu", "");
    fill("driver", "");
  }
  shown = undefined;
}

function update() {
  const inputs = box.value.trim() ? [box.value] : held;
  if (inputs.length > 0) ask({ ...fields(), view: "report" }, inputs);
  else clear();
}

/** @type {(inputs: Input[], description: string) => void} */
function hold(inputs, description) {
  leaveExample();
  held = inputs;
  box.value = "";
  box.placeholder = description && `The answer is for ${description}. Type or paste here to start again.`;
  update();
}

/** @type {(files: FileList) => void} */
function holdFiles([...files]) {
  if (files.length > 0) hold(files, files.map((file) => file.name).join(", "));
}

/** @type {(event: Event, data: DataTransfer | null) => void} */
function take(event, data) {
  const text = data?.getData("text/plain") ?? "";
  if (text.length > longestShown) hold([text], `the ${(text.length / 1e6).toFixed(1)} MB that you pasted`);
  else if (data?.files.length && (!text || event.type === "drop")) holdFiles(data.files);
  else return;
  event.preventDefault();
}

box.oninput = () => {
  // An example that is only edited keeps its machine.
  if (!box.value.startsWith(shown?.text.slice(0, 5) ?? "")) leaveExample();
  held = [];
  box.placeholder = "";
  chooser.value = "";
};
afterChanges(update);
box.onpaste = (event) => take(event, event.clipboardData);
chooser.onchange = () => chooser.files && holdFiles(chooser.files);
document.ondragover = (event) => {
  event.preventDefault();
  document.body.classList.add("dropping");
};
document.ondragleave = () => document.body.classList.remove("dropping");
document.ondrop = (event) => {
  document.body.classList.remove("dropping");
  take(event, event.dataTransfer);
};

for (const example of examples) {
  const { label, text, gpu = "", driver = "" } = example;
  const load = () => {
    shown = example;
    fill("gpu", gpu);
    fill("driver", driver);
    box.value = text;
    box.dispatchEvent(new Event("input", { bubbles: true }));
  };
  find("#examples", HTMLElement).append(button(label, load));
}
// A first question, whose answer is dropped, has the worker load the catalog and compile its patterns meanwhile.
ask({ view: "report" }, [examples[0]?.text ?? ""]);
// The user may have pasted before this script was loaded.
update();
