import { parseUnified } from "../text/compare.js";
import { diffStat, diffView } from "../text/diff.js";
import { visible } from "../text/plain.js";
import { h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";

const actions = { create: "New", delete: "Deleted" };
const statuses = { merged: "Merged with your edits", conflict: "Conflict", not_kept: "Not kept", skipped: "Skipped", unattributed: "May be yours", other_branch: "On another branch" };

// fileView shows one file of a review or of a preview. Its diff is drawn when it is first unfolded.
export function fileView({ name, action, status, reason, during, diff }, open, ...buttons) {
  const rows = parseUnified(diff ?? "");
  const body = h(".file-body");
  const draw = () => {
    if (!details.open || body.firstChild) return;
    if (during) body.append(h("p.note", "Changed during ", during.map((command) => h("code", visible(command)))));
    body.append(rows.length ? diffView(rows, name) : h("p.note", "No diff is shown."));
  };
  const summary = h(
    "summary",
    icon("chevron"),
    h("span.name", { title: name }, visible(name)),
    actions[action] && h("span.badge", actions[action]),
    statuses[status] && h(status === "merged" ? "span.badge" : "span.badge.failed", statuses[status]),
    diffStat(rows),
  );
  const details = h("details", { open, ontoggle: draw }, summary, body);
  draw();
  return h(".file", details, buttons.length > 0 && h(".file-actions", buttons), reason && h("p.note", reason));
}

export const gapsView = (gaps) => gaps?.length > 0 && h(".gaps", h("strong", "Not covered"), h("ul", gaps.map((gap) => h("li", gap))));
