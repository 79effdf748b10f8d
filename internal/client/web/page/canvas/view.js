import { addressOf } from "../shell/address.js";
import { nothingYet } from "../shell/listing.js";
import { button, fill, h, iconButton } from "../ui/dom.js";
import { dropping, pastedFiles } from "../ui/files.js";
import { baseName } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { menuButton } from "../ui/menu.js";
import { whileVisible } from "../ui/pace.js";
import { Board } from "./board.js";
import { openCanvas } from "./canvas.js";
import { listenToPointers } from "./gestures.js";
import { isTyping, onKey, zoomStep } from "./keys.js";
import { canvasItems } from "./list.js";
import { mediaTypes, upload } from "./uploads.js";

const pollEvery = 1000;

const repeatable = { "data-repeatable": true };

export function canvasView(app, id) {
  const shown = new AbortController();
  const canvas = openCanvas(app.connection, id);
  const board = new Board(app.connection, canvas, shown.signal);
  const heading = h(".heading");
  const saved = h("small.saved");
  const problem = h("p.problem", { role: "alert" });
  const hint = nothingYet("canvas", "An empty canvas", "Add a text and a generation, and drag from the text's dot to link them. Images and videos can be dropped or pasted.");
  const undo = iconButton("rewind", "Undo", () => board.undo(), repeatable);
  const redo = iconButton("redo", "Redo", () => board.redo(), repeatable);
  const menu = menuButton("Canvas actions", () => canvasItems(app, canvas.shown ?? { canvasId: id }, canvas.sync));
  const stage = h(
    ".stage",
    { onkeydown: (event) => onKey(board, event), ...dropping((files, event) => upload(board, files, board.camera.at(event))) },
    board.node,
    hint,
    tools(board),
  );

  let title;
  function draw() {
    stage.inert = !canvas.shown;
    hint.hidden = canvas.shown?.nodes.length !== 0;
    [undo.disabled, redo.disabled] = [!canvas.undos.length, !canvas.redos.length];
    if (problem.textContent !== canvas.problem) problem.textContent = canvas.problem;
    if (!canvas.shown) return;
    const stuck = canvas.refusals.size || (canvas.saving && (canvas.problem || !app.connection.up));
    saved.textContent = stuck ? "Not saved" : canvas.saving ? "Saving…" : "Saved";
    saved.classList.toggle("problem", Boolean(stuck));
    if (title === canvas.shown.title) return;
    if (!title) board.node.focus();
    app.setTitle((title = canvas.shown.title));
    fill(heading, h("h1", title), h("small", { title: canvas.shown.cwd }, baseName(canvas.shown.cwd)));
  }

  function paste(event) {
    const [files, text] = [pastedFiles(event.clipboardData), event.clipboardData.getData("text/plain")];
    if (!canvas.shown || document.querySelector("dialog") || (isTyping(event) && !(files.length && stage.contains(event.target)))) return;
    event.preventDefault();
    if (files.length) return upload(board, files);
    if (!text) return;
    canvas.type(board.add({ kind: "text" }).data.id, { text });
    canvas.sync();
  }

  listenToPointers(board);
  canvas.on("change", draw, shown.signal);
  document.addEventListener("paste", paste, { signal: shown.signal });
  whileVisible(pollEvery, canvas.sync, shown.signal);
  const back = h("a.icon-button", { href: addressOf("canvases"), title: "Canvases", "aria-label": "Canvases" }, icon("back"));
  return {
    node: h(".view.canvas", app.header(back, heading, saved, undo, redo, menu), problem, stage),
    focus: () => (board.draw(), draw()),
    close: () => (shown.abort(), canvas.saving && canvas.sync()),
  };
}

function tools(board) {
  const { camera } = board;
  const pick = () => upload(board, [...picker.files]).finally(() => (picker.value = ""));
  const picker = h("input", { type: "file", accept: mediaTypes.join(), multiple: true, hidden: true, onchange: pick });
  const tool = (picture, label, title, act) => button([icon(picture), h("span", label)], act, "quiet", { title, "aria-label": label });
  const level = button("100%", () => camera.magnify(1 / camera.zoom), "quiet", { title: "Zoom to 100%" });
  camera.on("change", () => (level.textContent = Math.round(camera.zoom * 100) + "%"));
  return h(
    ".tools",
    h(
      ".adders",
      tool("text", "Text", "Add a text (T)", () => board.write("text")),
      tool("generation", "Generation", "Add a generation (G)", () => board.write("generation")),
      tool("image", "Image or video", "Add images or videos", () => picker.click()),
      picker,
    ),
    h(
      ".zoom",
      iconButton("minus", "Zoom out", () => camera.magnify(1 / zoomStep), repeatable),
      level,
      iconButton("plus", "Zoom in", () => camera.magnify(zoomStep), repeatable),
      iconButton("fit", "Show everything", () => board.fit()),
    ),
  );
}
