import { dialog, field } from "../ui/dialog.js";
import { fill, h, iconButton } from "../ui/dom.js";
import { count } from "../ui/format.js";
import { textOf } from "./content.js";

// queueView lists the prompts that wait for their turn.
export function queueView(session, outbox) {
  const node = h("ul.queue", { "aria-label": "Queued prompts" });
  const remove = (promptId) => session.call("_acpd/queue/remove", { promptId });

  // The prompt and those behind it are held while the dialog is open, so that the old text cannot start.
  async function edit({ promptId, held }, text, attachments) {
    const heldBefore = new Set(session.queue.filter((waiting) => waiting.held).map((waiting) => waiting.promptId));
    const { prompts } = held ? { prompts: [] } : await session.call("_acpd/queue/hold", { promptId });
    const paused = prompts.filter((waiting) => waiting.held && !heldBefore.has(waiting.promptId));
    const input = h("textarea", { rows: 6, required: !attachments.length }, text);
    const prompt = () => [...(input.value.trim() ? [{ type: "text", text: input.value }] : []), ...attachments];
    const act = () => session.call("_acpd/queue/edit", { promptId, prompt: prompt() });
    const { node } = dialog({ title: "Edit the queued prompt", body: field("Prompt", input), action: "Save", act });
    node.addEventListener("close", () => {
      // A turn that fails says why itself.
      for (const waiting of paused) session.call("_acpd/queue/run", { promptId: waiting.promptId }).catch(() => {});
      session.loadQueue();
    });
  }

  function row({ promptId, prompt, held }) {
    const text = textOf(prompt);
    const attachments = prompt.filter((block) => block.type !== "text");
    const action = (picture, label, act) => iconButton(picture, label, act, { "data-key": picture + promptId });
    const steer = async () => {
      await remove(promptId);
      await session.loadQueue(); // or the outbox would take it for one that has arrived
      await outbox.send(prompt, "_acpd/steer");
    };
    return h(
      "li",
      h("span.badge", { title: held && "It was left waiting, and runs only if you say so" }, held ? "Held" : "Queued"),
      h("span.name", text),
      attachments.length > 0 && h("small", count(attachments.length, "attachment")),
      held ? action("play", "Run", () => session.call("_acpd/queue/run", { promptId })) : action("steer", "Add to the running turn", steer),
      action("edit", "Edit", () => edit({ promptId, held }, text, attachments)),
      action("trash", "Remove", () => remove(promptId)),
    );
  }

  let drawn;
  session.on("change", () => drawn !== session.queue && fill(node, (drawn = session.queue).map(row)));
  return node;
}
