import { dialog } from "../ui/dialog.js";
import { fill, h } from "../ui/dom.js";
import { count } from "../ui/format.js";
import { oneAtATime } from "../ui/pace.js";
import { toast } from "../ui/toast.js";
import { fileView, gapsView } from "./file.js";

const scopes = { both: "Conversation and files", conversation: "Conversation only", files: "Files only" };
const unfoldedFiles = 3;

const rewinding = { preview: "_acpd/rewind/preview", apply: "_acpd/rewind/apply" };

export const rewind = (session, prompt, done) =>
  restoreDialog(session, { ...rewinding, title: `Rewind to before prompt ${prompt}`, action: "Rewind", params: { prompt, scope: "both" }, done });

export const undoRewind = (session) =>
  restoreDialog(session, { ...rewinding, title: "Take back the last rewind or undo", action: "Take back", params: { undo: 1 } });

export const undoChanges = (session, paths) =>
  restoreDialog(session, { preview: "_acpd/review/preview", apply: "_acpd/review/undo", title: "Undo the agent's changes", action: "Undo", params: { paths } });

// restoreDialog does only what it has shown: the preview's token goes stale if a file changes meanwhile.
function restoreDialog(session, { title, action, params, done, ...methods }) {
  const outcome = h(".preview", h("p.note", session.running ? "This waits for the running turn…" : "Working it out…"));
  let shown;

  const load = oneAtATime(async () => {
    const asked = { ...params };
    try {
      const preview = await session.call(methods.preview, asked);
      shown = { ...asked, token: preview.token };
      fill(outcome, previewView(preview));
      force.hidden &&= !preview.files?.some((file) => file.status === "conflict" || file.status === "unattributed");
      submit.disabled = !preview.token || JSON.stringify(asked) !== JSON.stringify(params);
    } catch (error) {
      fill(outcome, h("p.problem", error.message));
    }
  });
  const change = (fields) => {
    Object.assign(params, fields);
    submit.disabled = true;
    load();
  };
  const scope = ([value, label]) =>
    h("label.option", h("input", { type: "radio", name: "scope", checked: value === params.scope, onchange: () => change({ scope: value }) }), label);
  const forceBox = h("input", { type: "checkbox", onchange: () => change({ force: forceBox.checked }) });
  const force = h("label.option", { hidden: true }, forceBox, "Overwrite my edits where they conflict, or may be mine");

  async function act() {
    try {
      const result = await session.call(methods.apply, shown);
      const skipped = result.files?.filter((file) => file.status === "skipped") ?? [];
      const unchanged = result.files?.filter((file) => !file.action) ?? [];
      if (skipped.length) toast("These could not be written: " + skipped.map((file) => file.name).join(", "));
      else if (unchanged.length) toast(`Left ${count(unchanged.length, "file")} unchanged.`);
      done?.(result);
    } catch (error) {
      await load();
      throw error;
    }
  }

  const body = [params.scope && h("fieldset", { "aria-label": "What goes back" }, Object.entries(scopes).map(scope)), outcome, force];
  const { submit } = dialog({ title, body, action, wide: true, act });
  change({});
}

function previewView({ conversation, droppedPrompts, files, gaps }) {
  const changing = files?.filter((file) => file.action).length ?? 0;
  const ofConversation = droppedPrompts ? `The conversation loses ${count(droppedPrompts, "prompt")}.` : "The conversation goes back to how it was.";
  return [
    h("p", conversation && ofConversation + " ", changing ? `${count(changing, "file")} will change.` : "No file will change."),
    files?.map((file) => fileView(file, files.length <= unfoldedFiles)),
    gapsView(gaps),
  ];
}
