import { compare } from "../text/compare.js";
import { diffStat, diffView } from "../text/diff.js";
import { unfenced, visible, withoutEscapes } from "../text/plain.js";
import { fill, h } from "../ui/dom.js";
import { relativeTo } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { perFrame } from "../ui/pace.js";
import { attachment } from "./content.js";

const outputTail = 64 << 10;
const statuses = { pending: "Waiting", in_progress: "Running", completed: "Done", failed: "Failed" };
// These tools show their arguments in a form of their own.
const ownIcons = new Map(Object.entries({ ask_user: "question", submit_plan: "tasks", subagent: "agent", update_tasks: "tasks" }));

// Call is a tool call: one line, which unfolds. What is folded is not drawn.
export class Call {
  #fields = { content: [] };
  #diffs = [];
  #output = "";
  #cut = false;
  #exit;
  #directory;
  #chosen = false; // the user has folded or unfolded it
  #stale = true;

  #summary = h("summary", { onclick: () => (this.#chosen = true) });
  #terminal = h("pre.output.terminal", { tabindex: 0 });
  #body = h(".call-body");
  #subagent = h(".subagent");
  #details = h("details", { ontoggle: () => this.#drawSoon() }, this.#summary, this.#subagent, this.#body);
  node = h(".call", this.#details);
  #drawSoon = perFrame(() => this.#draw());

  constructor(directory) {
    this.#directory = directory;
  }

  update({ _meta, ...fields }) {
    Object.assign(this.#fields, fields);
    if (fields.content) this.#compare(fields.content);
    this.#exit = _meta?.terminal_exit ?? this.#exit;
    const output = _meta?.terminal_output?.data;
    if (output) this.#output += output;
    this.#stale ||= !output;
    this.#drawSoon();
  }

  // holdSubagent gives the call a subagent's transcript to show.
  holdSubagent(...nodes) {
    this.#subagent.append(...nodes);
  }

  // ask shows a question beneath all that the user needs to answer it.
  ask(question) {
    this.node.append(question);
    for (let fold = this.#details; fold; fold = fold.parentElement?.closest("details")) fold.open = true;
    this.#chosen = false;
    this.#stale = true;
    this.#draw();
  }

  get title() {
    return this.#fields.title;
  }

  get #ownIcon() {
    const { name, rawInput } = this.#fields;
    return ownIcons.get(name === "use_tool" ? rawInput?.name : name);
  }

  #compare(content) {
    this.#diffs = content
      .filter((part) => part.type === "diff")
      .map(({ path, oldText, newText, _meta }) => {
        const known = this.#diffs.find((diff) => diff.path === path && diff.oldText === oldText && diff.newText === newText && diff.offset === _meta?.oldOffset);
        return known ?? { path, oldText, newText, offset: _meta?.oldOffset, truncated: _meta?.truncated, rows: compare(oldText ?? "", newText, _meta) };
      });
  }

  #draw() {
    const { status, kind } = this.#fields;
    const asking = this.node.lastChild !== this.#details;
    const atWork = status === "in_progress" && Boolean(this.#output || this.#subagent.firstChild);
    if (!this.#chosen) this.#details.open = asking || atWork || status === "failed" || this.#diffs.length > 0;
    Object.assign(this.node.dataset, { status, kind: kind ?? "other" });
    this.#drawSummary();
    if (!this.#details.open) return;
    if (this.#stale) this.#drawBody();
    this.#drawOutput();
  }

  #drawSummary() {
    const { title = "", kind, status } = this.#fields;
    const { exit_code: code, signal } = this.#exit ?? {};
    const mark = { completed: icon("check"), failed: icon("close"), in_progress: h("span.spinner") }[status];
    const ending = signal || (code ? "exit " + code : "");
    fill(
      this.#summary,
      icon(this.#ownIcon ?? kind ?? "other"),
      h("span.title", visible(title)),
      this.#diffs.length > 0 && !this.#diffs.some((diff) => diff.truncated) && diffStat(this.#diffs.flatMap((diff) => diff.rows)),
      ending ? h("span.badge.failed", ending) : h("span.mark", { role: "img", "aria-label": statuses[status] }, mark),
    );
  }

  #drawBody() {
    this.#stale = false;
    const { content, kind = "other", status, rawInput, title = "" } = this.#fields;
    // The arguments of an MCP server's tool are seen only here.
    const showsInput = kind === "other" && rawInput && !this.#ownIcon;
    const diffs = this.#diffs.map(({ path, rows }) => {
      const name = relativeTo(this.#directory(), path);
      return [(this.#diffs.length > 1 || !title.endsWith(" " + name)) && h(".file-name", visible(name)), diffView(rows, path)];
    });
    const repeatsSubagent = status === "completed" && this.#subagent.firstChild;
    const results = content
      .filter((part) => part.type === "content" && !repeatsSubagent)
      .map(({ content: block }) => (block.type === "text" ? h("pre.output", { tabindex: 0 }, withoutEscapes(unfenced(block.text))) : attachment(block)));
    fill(this.#body, showsInput && h("pre.output.input", visible(JSON.stringify(rawInput, null, 2))), diffs, results);
  }

  #drawOutput() {
    if (!this.#output) return;
    this.#cut ||= this.#output.length > outputTail;
    this.#output = this.#output.slice(-outputTail);
    if (!this.#terminal.parentNode) this.#body.prepend(this.#terminal);
    this.#terminal.textContent = (this.#cut ? "[Earlier output is left out.]\n" : "") + withoutEscapes(this.#output);
  }
}
