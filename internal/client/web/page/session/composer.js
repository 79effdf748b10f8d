import { button, h, iconButton } from "../ui/dom.js";
import { pastedFiles } from "../ui/files.js";
import { recall, remember } from "../ui/storage.js";
import { completion } from "./completion.js";
import { textOf } from "./content.js";
import { imageTray } from "./images.js";
import { pickers } from "./settings.js";

// A draft's text is stored. Its images are too large for that, and last as long as the page.
const draftImages = new Map();

const sendingDelay = 500;

const onTouchScreen = () => matchMedia("(pointer: coarse)").matches;

export function composer(session, outbox, sent) {
  const images = draftImages.get(session.id) ?? draftImages.set(session.id, []).get(session.id);
  const input = h("textarea", { rows: 1, "aria-label": "Prompt", oninput: edited, onkeydown, onpaste });
  const tray = imageTray(images, draw);
  const commands = completion(input, session, edited);
  const problem = h("p.problem", { role: "alert" });
  const sending = h("p.note.sending", { role: "status" });
  let sendingTimer;
  const steer = button("Steer", () => submit("_acpd/steer"), "", { title: "Add this to the running turn (Ctrl+Enter)" });
  const stop = iconButton("stop", "Stop", () => session.call("session/cancel"), { "data-role": "stop" });
  const send = iconButton("send", "Send", () => submit(), { "data-role": "send" });
  const node = h(".composer", commands.node, problem, sending, tray.node, input, h(".composer-row", tray.controls, pickers(session), steer, stop, send));

  const isEmpty = () => !input.value.trim() && !images.length;

  function draw() {
    const busy = session.running || outbox.open > 0;
    input.placeholder = session.running ? "Queue a prompt, or steer this turn" : "Ask anything, or type / for commands";
    send.disabled = steer.disabled = isEmpty() || !session.live;
    send.hidden = busy && isEmpty();
    send.title = send.ariaLabel = session.running ? "Queue" : "Send";
    steer.hidden = !session.running || isEmpty();
    stop.hidden = !busy;
    // A prompt that the server confirms at once is never shown as sending.
    const showSending = () => (sending.textContent = outbox.sending.map((text) => "Sending: " + text.slice(0, 200)).join("\n"));
    if (outbox.sending.length) sendingTimer ??= setTimeout(() => ((sendingTimer = null), showSending()), sendingDelay);
    else showSending();
  }

  function fit() {
    input.style.height = "auto";
    input.style.height = input.scrollHeight + "px";
  }

  function edited() {
    remember("draft." + session.id, input.value);
    problem.textContent = "";
    fit();
    draw();
  }

  function submit(method) {
    if (send.disabled) return;
    const text = input.value.trim();
    const prompt = [...(text ? [{ type: "text", text }] : []), ...images.splice(0)];
    input.value = "";
    tray.draw();
    edited();
    sent();
    return outbox.send(prompt, method);
  }

  // restore puts a prompt back, before whatever has been typed since.
  function restore(prompt, why = "") {
    input.value = [textOf(prompt), input.value].filter(Boolean).join("\n\n");
    images.unshift(...prompt.filter((block) => block.type !== "text"));
    tray.draw();
    edited();
    problem.textContent = why;
  }

  function onkeydown(event) {
    if (event.isComposing) return;
    if (commands.takesKey(event)) return event.preventDefault();
    const steers = event.ctrlKey || event.metaKey;
    if (event.key !== "Enter" || event.shiftKey || (onTouchScreen() && !steers)) return;
    event.preventDefault();
    submit(steers && session.running ? "_acpd/steer" : undefined);
  }

  function onpaste(event) {
    const files = pastedFiles(event.clipboardData);
    if (!files.length) return;
    event.preventDefault();
    tray.add(files);
  }

  input.value = recall("draft." + session.id) ?? "";
  session.on("change", draw);
  outbox.on("change", draw);
  outbox.on("returned", restore);
  draw();
  return { node, restore, attach: tray.add, focus: () => (fit(), onTouchScreen() || input.focus()) };
}
