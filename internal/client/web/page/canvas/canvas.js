import { Failure } from "../net/connection.js";
import { Emitter } from "../ui/emitter.js";
import { oneAtATime } from "../ui/pace.js";
import { recall, remember } from "../ui/storage.js";
import { toast } from "../ui/toast.js";
import { addAgain, apply, forServer, inOrder, newId, nodeOf, orderOf, rebase, undoing, withFooting } from "./edits.js";
import { freeSpot } from "./geometry.js";

const triesAtOnce = 5;
const keptUndos = 200;

export const isStale = (error) => error.data?.revision !== undefined;

// A canvas outlasts its view, so that its changes are still saved and can still be undone.
const opened = new Map();
export const openCanvas = (connection, id) => opened.get(id) ?? opened.set(id, new Canvas(connection, id)).get(id);

// Canvas shows the user's changes at once, and saves them in order. Each remembers what it replaces,
// and is sent for a later revision only if that is still there. It emits:
//
//   "change"              the fields below have changed
//   "copied" (id, copy)   what was typed into a node has been put into a new one
class Canvas extends Emitter {
  // shown is the stored canvas with the unsaved changes, or null until it has come.
  shown = null;
  problem = "";
  undos = [];
  redos = [];

  #connection;
  #stored = null;
  // Each has `edits`, and either its `undo` or, if it is typing, `typed`: the node as the user left it. Typing stays if it meets a `refusal`.
  #unsaved;
  // This tab's part of the stored changes, each as JSON. Other tabs store theirs under the same key.
  #kept;

  constructor(connection, id) {
    super();
    this.#connection = connection;
    this.id = id;
    this.#unsaved = recall("canvas." + id) ?? [];
    this.#kept = new Set(this.#unsaved.map((change) => JSON.stringify(change)));
    connection.on("up", () => this.saving && this.sync());
  }

  get saving() {
    return this.#unsaved.some((change) => !change.refusal);
  }

  // refusals says, by node, why what was typed into it cannot be saved.
  get refusals() {
    return new Map(this.#unsaved.filter((change) => change.refusal).map(({ typed, refusal }) => [typed.id, refusal]));
  }

  // change takes the canvas that the user saw, if a drag began on an earlier one.
  change(edits, seen = this.shown) {
    this.redos = [];
    this.#perform(edits, seen, this.undos);
  }

  undo = () => this.#takeBack(this.undos, this.redos);
  redo = () => this.#takeBack(this.redos, this.undos);

  // type is saved at the next sync, and not at each key.
  type(id, fields) {
    const [edit] = withFooting(this.shown, [{ op: "set", id, ...fields }]);
    const typed = { ...nodeOf(this.shown, id), ...fields };
    const open = this.#unsaved.findLast((change) => change.typed?.id === id);
    if (open && (!open.sent || open.refusal)) {
      const [earlier] = open.edits;
      Object.assign(open, { edits: [{ ...earlier, ...edit, was: { ...edit.was, ...earlier.was } }], typed, sent: false, refusal: "" });
    } else {
      this.#unsaved.push({ edits: [edit], typed });
    }
    // To undo the adding of this node would now destroy nobody else's text.
    for (const undone of [...this.undos, ...this.redos].flatMap(({ edits }) => edits)) if (undone.op === "remove" && undone.id === id && undone.was) Object.assign(undone.was, fields);
    this.#keep();
  }

  // sync saves what is unsaved, or else looks for the changes of others.
  sync = oneAtATime(async () => {
    try {
      if (!this.#stored || !this.saving) await this.#call("get");
      for (const change of this.#unsaved.filter((change) => !change.refusal)) if (!(await this.#save(change))) break;
      this.problem = "";
    } catch (error) {
      if (!error.expected) throw error;
      if (error.code) this.problem = error.message; // with none, the connection broke, and the changes wait
    }
    this.#show();
  });

  // generate asks once, whatever the answer, and only for the order that the user saw.
  async generate(nodeId) {
    const order = orderOf(this.shown, nodeId);
    await this.sync();
    const changed = new Failure("The canvas was changed elsewhere, so nothing was generated. Check it, and try again.");
    if (this.#connection.up && orderOf(this.#stored, nodeId) !== order) {
      throw orderOf(this.shown, nodeId) === order ? new Failure("Nothing was generated, as its prompt is not saved.") : changed;
    }
    try {
      await this.#call("generate", { nodeId, revision: this.#stored.revision });
    } catch (error) {
      throw isStale(error) ? changed : error;
    } finally {
      await this.sync();
    }
  }

  async cancel(nodeId) {
    await this.#call("cancel", { nodeId }).finally(this.sync);
  }

  #perform(edits, seen, history) {
    const undo = undoing(seen, edits);
    if (history.push(undo) > keptUndos) history.shift();
    // Typing that was refused goes with its node.
    const moot = this.#unsaved.filter(({ refusal, typed }) => refusal && edits.some(({ op, id }) => op === "remove" && id === typed.id));
    if (moot.length) {
      for (const change of moot) this.#drop(change);
      seen = this.shown;
    }
    this.#unsaved.push({ edits: withFooting(seen, edits), undo });
    this.#keep();
    this.sync();
  }

  #takeBack(from, to) {
    while (from.length) {
      const { edits, edges } = from.pop();
      const { due, clash } = rebase(this.shown, edits);
      if (clash === "changed") {
        toast("That card has been changed since, so it is left as it is.");
        break;
      }
      if (due.length) return this.#perform(inOrder(this.shown, due, edges), this.shown, to);
    }
    this.#show();
  }

  // save reports whether the change has been dealt with.
  async #save(change) {
    for (let tries = 0; tries < triesAtOnce; tries++) {
      if (change.refusal || !this.#unsaved.includes(change)) return true;
      const { due, clash } = rebase(this.#stored, change.edits);
      if (clash) return this.#giveWay(change, clash), true;
      try {
        change.sent = true; // if the answer is lost, rebase will find that it is done
        if (due.length) await this.#call("edit", { revision: this.#stored.revision, edits: due.map(forServer) });
        return this.#drop(change), true;
      } catch (error) {
        if (!error.code) throw error;
        await this.#call("get"); // which fails too if the whole canvas is gone
        if (!isStale(error)) return this.#refused(change, error.message.replace(/^edit \d+: |; nothing was changed$/g, "")), true;
      }
    }
    return false;
  }

  #refused(change, why) {
    if (!change.typed) {
      const added = change.edits.filter((edit) => edit.op === "add").map((edit) => edit.id);
      for (const other of this.#unsaved) if (added.includes(other.typed?.id)) other.refusal = why;
      this.#abandon(change);
      return toast(`That change was not made: ${why}.`);
    }
    const later = this.#unsaved.findLast((other) => other.typed?.id === change.typed.id);
    if (later === change) return (change.refusal = why);
    const [[edit], [laterEdit]] = [change.edits, later.edits];
    later.edits = [{ ...edit, ...laterEdit, was: { ...laterEdit.was, ...edit.was } }];
    this.#drop(change);
  }

  // giveWay lets the other change stand. What was typed goes into a copy of its node.
  #giveWay(change, clash) {
    if (!change.typed) {
      this.#abandon(change);
      return toast(`That card was ${clash} elsewhere meanwhile, so your change was not made.`, { lasting: true });
    }
    const typing = this.#unsaved.filter((other) => other.typed?.id === change.typed.id);
    const { typed } = typing.at(-1);
    const kind = typed.artifactId || typed.kind === "generation" ? typed.kind : "text"; // a caption may have no file
    const copy = { ...addAgain(typed), id: newId(), kind, ...freeSpot(this.#stored.nodes, typed) };
    // The text follows as typing, so that it stays on the page even if it is refused.
    const text = { edits: [{ op: "set", id: copy.id, text: typed.text ?? "", was: { text: "" } }], typed: copy };
    this.#unsaved = [{ edits: [{ ...copy, text: "" }] }, text, ...this.#unsaved.filter((other) => !typing.includes(other))];
    this.emit("copied", typed.id, copy.id);
    this.#keep();
    this.sync();
    toast(`That card was ${clash} elsewhere while you typed. Your version is kept in a new card.`, { lasting: true });
  }

  #abandon(change) {
    [this.undos, this.redos] = [this.undos, this.redos].map((history) => history.filter((undo) => undo !== change.undo));
    this.#drop(change);
  }

  #drop(change) {
    this.#unsaved = this.#unsaved.filter((other) => other !== change);
    this.#keep();
  }

  async #call(method, params) {
    const canvas = await this.#connection.call("_acpd/canvases/" + method, { canvasId: this.id, ...params });
    if (!(canvas.revision <= this.#stored?.revision)) this.#stored = canvas;
  }

  // keep has the unsaved changes outlast a reload. Files are too large for that.
  #keep() {
    const light = this.#unsaved.filter(({ edits }) => !edits.some((edit) => edit.data)).map(({ edits, typed, sent }) => ({ edits, typed, sent }));
    const all = [...(recall("canvas." + this.id) ?? []).filter((change) => !this.#kept.has(JSON.stringify(change))), ...light];
    this.#kept = new Set(light.map((change) => JSON.stringify(change)));
    remember("canvas." + this.id, all.length > 0 && all);
    this.#show();
  }

  #show() {
    // A node that has gone from under the user's typing stays until that has been dealt with.
    const editsOf = ({ edits, typed }) => (typed ? [addAgain(typed), ...edits] : edits);
    this.shown = this.#stored && this.#unsaved.flatMap(editsOf).reduce(apply, this.#stored);
    this.emit("change");
  }
}
