import { Emitter } from "../ui/emitter.js";
import { recall, remember } from "../ui/storage.js";
import { textOf } from "./content.js";

const same = (a, b) => (a.text ?? a.data) === (b.text ?? b.data);

// Outbox sends prompts, and sees to it that none is lost. One that has shown up neither in the transcript nor
// in the queue when its request fails is handed back, as "returned". It is never sent again, as it may have run.
// Its text is stored until then, so that the next view of the session hands it back if this one is gone.
export class Outbox extends Emitter {
  open = 0; // requests with no answer yet
  #session;
  #unseen = new Set();
  #inDoubt = [];
  #turnFailed = false;

  constructor(session) {
    super();
    this.#session = session;
    session.on("update", (update) => {
      this.#turnFailed = update.stopReason === "error";
      if (update.sessionUpdate === "user_message_chunk") this.#saw(update.content);
    });
    session.on("change", () => session.queue.forEach(({ prompt }) => this.#saw(prompt[0])));
    const settleDoubts = () => this.#inDoubt.splice(0).forEach((prompt) => this.#giveBack(prompt, "This did not reach the server."));
    session.on("caught-up", settleDoubts);
    this.#inDoubt = (recall("sending." + session.id) ?? []).map((text) => [{ type: "text", text }]);
    this.#unseen = new Set(this.#inDoubt);
  }

  // sending holds the text of each prompt that the server has not confirmed.
  get sending() {
    return [...this.#unseen].map(textOf).filter(Boolean);
  }

  #store() {
    if (this.#session.signal.aborted) return; // the key is the next view's
    remember("sending." + this.#session.id, this.sending.length > 0 && this.sending);
    this.emit("change");
  }

  #forget(prompt) {
    if (!this.#unseen.delete(prompt)) return false;
    this.#store();
    return true;
  }

  async send(prompt, method = "session/prompt") {
    this.#unseen.add(prompt);
    this.#store();
    this.#count(+1);
    try {
      await this.#session.call(method, { prompt });
      this.#forget(prompt);
    } catch (error) {
      if (!error.code) this.#inDoubt.push(prompt);
      else if (!this.#giveBack(prompt, error.message) && !this.#turnFailed) throw error; // a failed turn says why itself
    } finally {
      this.#count(-1);
    }
  }

  #count(change) {
    this.open += change;
    this.emit("change");
  }

  #saw(block) {
    for (const prompt of this.#unseen) if (same(prompt[0], block)) return this.#forget(prompt);
  }

  #giveBack(prompt, why) {
    if (this.#session.signal.aborted || !this.#forget(prompt)) return false;
    this.emit("returned", prompt, why);
    return true;
  }
}
