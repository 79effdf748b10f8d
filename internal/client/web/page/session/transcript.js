import { forkSession } from "../shell/actions.js";
import { button, h, iconButton } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { oneAtATime } from "../ui/pace.js";
import { questionView } from "./question.js";
import { Thread } from "./thread.js";

// transcript shows a session's thread, with those of its subagents and its questions in their calls.
export function transcript(app, session, rewindTo) {
  const numberOf = async (promptId) => {
    const { prompts } = await session.call("_acpd/rewind/list");
    const found = prompts.find((prompt) => prompt.promptId === promptId);
    if (!found) throw new Error("That prompt is no longer part of the conversation.");
    return found.prompt;
  };
  const attachments = new Map(); // by the id of their prompt
  const hooks = {
    directory: () => session.info.cwd ?? "",
    promptActions: (promptId) =>
      h(
        ".message-actions",
        iconButton("fork", "Fork before this prompt", async () => forkSession(app, session.id, await numberOf(promptId))),
        iconButton("rewind", "Rewind to before this prompt", async () => rewindTo(await numberOf(promptId), attachments.get(promptId) ?? [])),
      ),
  };
  const main = new Thread(hooks);
  const threads = new Map([[session.id, main]]);
  const stopButtons = new Map(); // of subagents

  function subagent(parent, { sessionId, state }) {
    if (!threads.has(sessionId)) {
      const stop = button([icon("stop"), "Stop this subagent"], () => session.call("session/cancel", { sessionId }), "quiet");
      threads.set(sessionId, new Thread(hooks));
      stopButtons.set(sessionId, stop);
      parent.call(sessionId.slice(session.id.length + 1)).holdSubagent(threads.get(sessionId).node, stop);
    }
    if (state.state !== "idle") return;
    threads.get(sessionId).endTurn(state.stopReason);
    stopButtons.get(sessionId).remove();
    threads.delete(sessionId);
  }

  // The log keeps rewound turns, so they are sent like any other. The list of prompts tells them apart.
  let everRewound = false;
  const markRewound = oneAtATime(async () => {
    const turns = [...main.turns];
    const result = everRewound && (await session.look("_acpd/rewind/list"));
    if (!result) return;
    const held = new Set(result.prompts.map((prompt) => prompt.promptId));
    for (const [id, turn] of turns) turn.classList.toggle("rewound", !held.has(id));
  });
  session.on("caught-up", markRewound);

  session.on("update", (update, sessionId) => {
    const thread = threads.get(sessionId) ?? main;
    if (update.sessionUpdate === "user_message_chunk" && update.content.type !== "text") {
      attachments.set(update.messageId, [...(attachments.get(update.messageId) ?? []), update.content]);
    }
    switch (update.sessionUpdate) {
      case "subagent_update":
        return subagent(thread, update);
      case "session_message":
        return update.recipientSessionId === sessionId && thread.node.append(h("p.task", update.content[0].text));
      case "_acpd_rewound":
        everRewound = true;
        return markRewound();
      default:
        thread.apply(update);
    }
  });

  // A question that is asked again after a break gets its old node, with what had been entered.
  const asked = new Map();
  session.on("question", (question) => {
    const { status, ...described } = question.toolCall ?? { toolCallId: question.toolCallId };
    const call = (threads.get(question.sessionId) ?? main).call(described.toolCallId);
    call.update(described);
    const id = question._meta.questionId;
    const entry = asked.get(id) ?? { node: questionView(question, call.title, (result) => entry.question.answer(result)) };
    asked.set(id, Object.assign(entry, { question }));
    call.ask(entry.node);
  });
  session.on("withdrawn", ({ _meta: { questionId } }) => {
    const { node } = asked.get(questionId);
    if (node.contains(document.activeElement)) node.parentNode.querySelector("summary").focus({ preventScroll: true });
    node.remove();
  });

  return main.node;
}
