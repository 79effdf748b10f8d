import { button, fill, h } from "../ui/dom.js";
import { count, duration } from "../ui/format.js";
import { inputsOf, nodeOf, orderOf } from "./edits.js";
import { entry } from "./entry.js";

const outcomes = { done: "Done", failed: "Failed", cancelled: "Cancelled", interrupted: "Interrupted" };

// generationParts returns the title and body of a generation's card, and `show`, which returns what to note under it.
export function generationParts(board, id) {
  const { canvas } = board;
  const setting = (name, placeholder, title, options) =>
    entry(board, id, "input", { name, placeholder, title, "aria-label": placeholder, maxlength: 200, spellcheck: "false", autocapitalize: "off", autocomplete: "off" }, options);
  const choices = [h("option", { value: "image" }, "Generate an image"), h("option", { value: "video" }, "Generate a video")];
  const entries = {
    output: entry(board, id, "select", { name: "output", "aria-label": "What to generate" }, { options: choices }),
    text: entry(board, id, "textarea", { name: "text", "aria-label": "Prompt", placeholder: "Describe it, or link texts and images to this card" }),
    model: setting("model", "Model", "connection/model, or empty for the default"),
    size: setting("size", "Size", "Such as 1024x1024"),
    seconds: setting("seconds", "Seconds", "The video's length", { read: (text) => Math.min(Math.max(parseInt(text) || 0, 0), 9999) }),
  };

  let [running, asking] = [false, false];
  let refusal; // {why, of}, shown until the order or its attempt is another
  const standing = () => nodeOf(canvas.shown, id)?.attempt?.id + orderOf(canvas.shown, id);
  const act = async () => {
    if (asking) return;
    [asking, refusal] = [true, null];
    await (running ? canvas.cancel(id) : canvas.generate(id)).catch((error) => (refusal = { why: error.message, of: standing() }));
    asking = false;
    board.draw();
  };
  const start = button("Generate", act, "primary");
  const state = h("span.progress");
  const body = [entries.text.node, h(".settings", entries.model.node, entries.size.node, entries.seconds.node), h("footer", state, start)];

  let last;
  function show(node) {
    const { attempt, output } = node;
    for (const [field, each] of Object.entries(entries)) each.show(node[field]);
    entries.seconds.node.hidden = output !== "video";
    running = attempt?.state === "running";
    start.classList.toggle("primary", !running);
    const words = running ? "Generating, " + duration(Date.now() - new Date(attempt.startedAt)) : linked(inputsOf(canvas.shown, id));
    const now = attempt?.state + words;
    if (now !== last) {
      start.textContent = running ? "Cancel" : "Generate";
      const look = { done: "done", cancelled: "" }[attempt?.state] ?? "failed";
      fill(state, running ? h("span.spinner") : attempt && h("span.badge." + look, outcomes[attempt.state]), h("small.name", words));
    }
    last = now;
    if (refusal && refusal.of === standing()) return refusal.why;
    if (!attempt || running || attempt.state === "done") return "";
    return [attempt.error, attempt.job && `Its job at the provider is ${attempt.job}.`].filter(Boolean).join("\n");
  }
  return { title: entries.output.node, body, show };
}

function linked(inputs) {
  const counts = ["text", "image"].map((kind) => [inputs.filter((node) => node.kind === kind).length, kind]).filter(([n]) => n);
  return counts.map(([n, kind]) => count(n, kind)).join(", ");
}
