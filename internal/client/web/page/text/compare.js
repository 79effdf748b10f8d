// A diff is a list of rows, each {sign, text, before?, after?}: the sign is "+", "-" or " ", and before and
// after are line numbers. A row without a sign is a remark, such as that lines were left out.

const context = 3;
// Beyond this many edits the search costs more than it is worth, and all that differs counts as replaced.
const mostEdits = 1500;

const linesOf = (text) => text.match(/[^\n]*\n|[^\n]+/g) ?? [];

// The end of a truncated text: the server's notes on what it has left out, each in brackets.
const truncationNotes = /(\n\[[^\]\n]* to show\]\n)+$/;

// compare makes the rows for two texts. The offsets count the file's lines before them.
export function compare(oldText, newText, { oldOffset = 0, newOffset = 0, truncated = false } = {}) {
  const note = truncated && (truncationNotes.exec(newText) ?? truncationNotes.exec(oldText))?.[0].trim();
  const [a, b] = [oldText, newText].map((text) => linesOf(truncated ? text.replace(truncationNotes, "") : text));
  let head = 0;
  let foot = 0;
  const shorter = Math.min(a.length, b.length);
  while (head < shorter && a[head] === b[head]) head++;
  while (head + foot < shorter && a.at(-1 - foot) === b.at(-1 - foot)) foot++;
  const signs = " ".repeat(head) + editScript(a.slice(head, a.length - foot), b.slice(head, b.length - foot)) + " ".repeat(foot);

  const rows = [];
  let [before, after, skipped] = [0, 0, false];
  for (const [i, sign] of [...signs].entries()) {
    if (sign !== "+") before++;
    if (sign !== "-") after++;
    if (!signs.slice(Math.max(0, i - context), i + context + 1).trim()) {
      skipped = rows.length > 0;
      continue;
    }
    if (skipped) rows.push({ text: "⋯" });
    skipped = false;
    const line = sign === "-" ? a[before - 1] : b[after - 1];
    rows.push(numbered(sign, line.replace(/\n$/, ""), before + oldOffset, after + newOffset));
    if (sign !== " " && !line.endsWith("\n")) rows.push({ text: "No newline at end of file" });
  }
  return note ? [...rows, { text: note }] : rows;
}

const numbered = (sign, text, before, after) => ({ sign, text, before: sign !== "+" && before, after: sign !== "-" && after });

// editScript returns a sign for each line, by Myers's greedy search. Each diagonal carries the script that led to it.
function editScript(a, b) {
  let reach = new Map([[1, { x: 0, script: "" }]]);
  for (let edits = 0; edits <= mostEdits && a.length && b.length; edits++) {
    const further = new Map();
    for (let k = -edits; k <= edits; k += 2) {
      const [left, above] = [reach.get(k - 1), reach.get(k + 1)];
      const adds = !left || (above && left.x < above.x);
      const from = adds ? above.x : left.x + 1;
      let x = from;
      while (x < a.length && x - k < b.length && a[x] === b[x - k]) x++;
      const script = (adds ? above.script + "+" : left.script + "-") + " ".repeat(x - from);
      if (x >= a.length && x - k >= b.length) return script.slice(1); // the first step only reaches the start
      further.set(k, { x, script });
    }
    reach = further;
  }
  return "-".repeat(a.length) + "+".repeat(b.length);
}

// parseUnified makes the rows for one file's diff in the unified format.
export function parseUnified(diff) {
  const rows = [];
  let before, after;
  for (const line of diff.split("\n").filter(Boolean)) {
    const hunk = /^@@ -(\d+)\S* \+(\d+)/.exec(line);
    const sign = line[0];
    if (hunk) {
      if (before !== undefined) rows.push({ text: "⋯" });
      [before, after] = [hunk[1] - 1, hunk[2] - 1];
    } else if (before !== undefined && "+- ".includes(sign)) {
      rows.push(numbered(sign, line.slice(1), sign !== "+" && ++before, sign !== "-" && ++after));
    } else if (!/^(---|\+\+\+) /.test(line)) {
      rows.push({ text: line.replace(/^\\ /, "") });
    }
  }
  return rows;
}
