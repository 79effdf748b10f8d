package acp

import (
	"acpd/event"
	"acpd/internal/escape"
	"acpd/internal/unified"
)

// formatTitle escapes the title of a call for Zed, which renders it as Markdown
// unless the call is a command or, from 0.230 on, an edit.
func (t *translator) formatTitle(title string, kind event.ToolKind) string {
	if !t.offers.isZed() || kind == event.KindExecute || kind == event.KindEdit && !t.offers.isLegacyZed() {
		return title
	}
	return escape.Markdown(title)
}

// formatDiffs returns a call's diffs in a form in which the client shows every file and its path.
func (t *translator) formatDiffs(diffs []event.Diff) (content []toolCallContent) {
	for _, diff := range diffs {
		switch {
		case diff.Old.Lost() || diff.New.Lost():
			content = append(content, literal(event.Text("The stored diff of "+diff.Path+" is lost.")))
			continue
		case t.showsOnlyFirstDiff(diffs):
			content = append(content, textContent(formatUnifiedDiff(diff)))
			continue
		case len(diffs) > 1 && t.offers.isZed():
			content = append(content, textContent(describeDiff(diff)))
		}
		c := toolCallContent{Type: "diff", Path: diff.Path, NewText: &diff.New.Value}
		if t.offers.Meta.Acpd.Progress {
			c.Meta = diffMeta{diff.OldOffset, diff.NewOffset, diff.Truncated}
		}
		if !diff.Created {
			c.OldText = &diff.Old.Value
		}
		content = append(content, c)
	}
	return content
}

func (t *translator) showsOnlyFirstDiff(diffs []event.Diff) bool {
	return len(diffs) > 1 && t.offers.hidesApprovalDetails()
}

// describeDiff returns one line of Markdown that names the file of diff and what happens to it.
func describeDiff(diff event.Diff) string {
	verb := "Edit "
	if diff.Created {
		verb = "Create "
	} else if diff.Deleted {
		verb = "Delete "
	}
	return verb + escape.Markdown(diff.Path)
}

func formatUnifiedDiff(diff event.Diff) string {
	return describeDiff(diff) + "\n\n" + escape.CodeBlock("diff", unified.Lines(diff.Old.Value, diff.New.Value))
}

// formatResult returns a part of a tool's result. Only a subagent's report is Markdown.
func formatResult(toolName string, failed bool, part event.Content) toolCallContent {
	if toolName == "subagent" && !failed {
		return toolCallContent{Type: "content", Content: toBlock(part)}
	}
	return literal(part)
}

// literal keeps a tool's text from being rendered as Markdown.
func literal(part event.Content) toolCallContent {
	if part.Kind != event.ContentText || part.Data.Lost() {
		return toolCallContent{Type: "content", Content: toBlock(part)}
	}
	return textContent(escape.CodeBlock("", part.Data.Value))
}

func textContent(markdown string) toolCallContent {
	return toolCallContent{Type: "content", Content: textBlock(markdown)}
}
