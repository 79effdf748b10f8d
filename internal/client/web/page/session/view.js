import { sessionItems } from "../shell/actions.js";
import { button, fill, h } from "../ui/dom.js";
import { dropping } from "../ui/files.js";
import { baseName, titleOf } from "../ui/format.js";
import { menuButton } from "../ui/menu.js";
import { changesPanel } from "./changes.js";
import { composer } from "./composer.js";
import { Outbox } from "./outbox.js";
import { queueView } from "./queue.js";
import { rewind, undoRewind } from "./restore.js";
import { scroller } from "./scroller.js";
import { Session } from "./session.js";
import { usageMeter } from "./settings.js";
import { tasksView } from "./tasks.js";
import { transcript } from "./transcript.js";

export function sessionView(app, id) {
  const session = new Session(app.connection, id);
  const outbox = new Outbox(session);
  const editor = composer(session, outbox, () => pane.toEnd());
  const offerAgain = (attachments) => ({ conversation, promptText }) => conversation && editor.restore([{ type: "text", text: promptText ?? "" }, ...attachments]);
  const conversation = transcript(app, session, (prompt, attachments) => rewind(session, prompt, offerAgain(attachments)));
  // The past is laid out once, when all of it has come.
  const column = h(".column", { hidden: true }, conversation, greeting(session));
  session.on("change", () => (column.hidden &&= !session.live));
  const pane = scroller(column, session.signal);
  const changes = changesPanel(session);

  const items = () => [{ label: "Take back the last rewind…", act: () => undoRewind(session) }, ...sessionItems(app, { ...session.info, sessionId: id })];
  const header = app.header(heading(app, session), usageMeter(session), changes.toggle, menuButton("Session actions", items));
  const dock = h(".dock", statusLine(session, conversation), tasksView(session), queueView(session, outbox), editor.node);

  session.on("diverged", () => location.reload());
  session.open();
  return {
    node: h(".session", h(".view", dropping(editor.attach), header, pane.node, dock), changes.node),
    focus: editor.focus,
    close: () => session.close(),
  };
}

function heading(app, session) {
  const node = h(".heading");
  let last;
  session.on("change", () => {
    const { title, cwd } = session.info;
    const now = JSON.stringify([title, session.running, session.questions.size, session.live]);
    if (now === last || !cwd || session.signal.aborted) return;
    last = now;
    fill(node, h("h1", titleOf(session.info)), h("small", { title: cwd }, baseName(cwd)));
    app.setTitle(titleOf(session.info));
    app.sessionDir = cwd;
    app.directory.refresh();
  });
  return node;
}

// The style sheet shows the greeting only while the thread is empty.
function greeting(session) {
  const node = h(".greeting");
  session.on("caught-up", () => fill(node, h("h2", "What shall we work on?"), h("p", "This session works in ", h("code", session.info.cwd))));
  return node;
}

function statusLine(session, conversation) {
  const node = h(".status", { role: "status" }, h("span.spinner"), "Loading…");
  const showQuestion = () => {
    const question = conversation.querySelector(".question");
    question.scrollIntoView({ block: "nearest" });
    question.focus();
  };
  let last;
  session.on("change", () => {
    const state = session.problem || (session.questions.size ? "asking" : session.running && session.live ? "running" : "");
    if (state === last || !(session.info.cwd || session.problem)) return;
    last = state;
    if (session.problem) fill(node, h("span.problem", session.problem), button("Try again", () => session.follow()));
    else if (state === "asking") fill(node, button([h("span.dot"), "Waiting for your answer"], showQuestion, "quiet"));
    else fill(node, state && [h("span.spinner"), "Working…"]);
  });
  return node;
}
