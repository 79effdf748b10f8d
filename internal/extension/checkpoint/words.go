package checkpoint

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"acpd/internal/escape"
	"acpd/internal/extension/checkpoint/vault"
	"acpd/internal/words"
)

const (
	maxLines  = 100 // of a list of files
	maxNames  = 20  // in a sentence
	noChanges = "No changes are under review."
)

// points lists what there is to go back to.
func (l *ledger) points() string {
	changed := map[int]int{}
	for _, chain := range byPath(standing(l.calls(0))) {
		for _, e := range slices.CompactFunc(chain, func(a, b *edit) bool { return a.of.turn == b.of.turn }) {
			if e.Before.Kind+e.After.Kind != vault.Dir {
				changed[e.of.turn]++
			}
		}
	}
	var prompts, restores []string
	for _, p := range l.prompts.List() {
		line := fmt.Sprintf("%d. %s", p.Number, escape.Markdown(p.Text))
		if changed[p.Turn] > 0 {
			line += " (changed " + words.Count(changed[p.Turn], "file") + ")"
		}
		prompts = append(prompts, line)
	}
	if len(prompts) > 0 {
		prompts = append(prompts, "", "`/rewind N` goes back to just before prompt N. Add `conversation` or `files` for only one of them.")
	}
	for _, r := range slices.Backward(l.restores()) {
		if len(restores) < maxNames {
			restores = append(restores, fmt.Sprintf("- `/rewind undo %d` takes back: %s", len(restores)+1, escape.Markdown(r.restore.Title)))
		}
	}
	return paragraphs(cmp.Or(strings.Join(prompts, "\n"), "The conversation has no prompts."), strings.Join(restores, "\n"))
}

// question must stand alone, as some editors show nothing else.
func (p Preview) question() string {
	return p.Title + ": " + p.tally("drop", "change", "overwrite", "leave")
}

func (p Preview) heading() string { return "**" + escape.Markdown(p.question()) + "**" }

func (p Preview) tally(drop, change, overwrite, leave string) string {
	var parts []string
	add := func(n int, format string, verb, noun string) {
		if n > 0 {
			parts = append(parts, fmt.Sprintf(format, verb, words.Count(n, noun)))
		}
	}
	written := where(p.Files, func(f File) bool { return f.Action != "" })
	if p.Conversation && p.DroppedPrompts == 0 {
		parts = append(parts, change+" the conversation")
	}
	add(p.DroppedPrompts, "%s %s", drop, "prompt")
	add(len(written), "%s %s", change, "file")
	add(len(where(written, func(f File) bool { return f.Status == Conflict })), "%s %s", overwrite, "conflict")
	add(len(p.Files)-len(written), "%s %s alone", leave, "file")
	return strings.Join(parts, ", ")
}

func (p Preview) details(howToForce string) string {
	return paragraphs(fileList(p.Files, "leave"), p.advice(howToForce), gapList(p.Gaps))
}

func (p Preview) advice(howToForce string) string {
	if howToForce == "" {
		return ""
	}
	var lines []string
	if slices.ContainsFunc(p.Files, func(f File) bool { return f.Status == Conflict && f.Action == "" }) {
		lines = append(lines, "To overwrite the conflicts, "+howToForce+".")
	}
	if slices.ContainsFunc(p.Files, func(f File) bool { return f.Status == Unattributed && f.Action == "" }) {
		lines = append(lines, "To revert an unattributed file, send `/undo FILE`. With `force`, all of them are reverted.")
	}
	return strings.Join(lines, " ")
}

// forceLater says how to force a request that has been carried out, which has changed what its numbers mean.
func (r Request) forceLater() string {
	switch {
	case r.Prompt != 0 && r.Scope == Files:
		return fmt.Sprintf("send `/rewind %d files force`", r.Prompt)
	case r.Prompt != 0:
		return fmt.Sprintf("send `/rewind undo`, and then `/rewind %d force`", r.Prompt)
	case r.Undo != 0:
		return fmt.Sprintf("send `/rewind undo %d force`", r.Undo+1)
	}
	return "send `/undo FILE force`"
}

// reversalTitle names the taking back of some restores. It turns the first one's title round, or titles would nest without end.
func reversalTitle(restores []*record) string {
	const takeBack, redo, andLater = "Take back ", "Redo ", " and all after it"
	title := restores[0].restore.Title
	if rest, ok := strings.CutPrefix(title, takeBack); ok {
		title = redo + rest
	} else if rest, ok := strings.CutPrefix(title, redo); ok {
		title = takeBack + rest
	} else {
		title = takeBack + "“" + title + "”"
	}
	if len(restores) > 1 {
		return strings.TrimSuffix(title, andLater) + andLater
	}
	return title
}

// Summary words, in Markdown, a preview that has been applied.
func (p Preview) Summary() string { return paragraphs("**"+escape.Markdown(p.Title)+"**", p.report()) }

func (p Preview) report() string {
	if !p.does() && len(p.Files) == 0 {
		return paragraphs("No file had to change.", gapList(p.unseen))
	}
	var again string
	if p.PromptText != "" {
		again = "The prompt was:\n\n" + escape.CodeBlock("", p.PromptText)
	}
	return paragraphs(
		p.formatResult(),
		fileList(where(p.Files, func(f File) bool { return f.Action == "" || f.Status == Skipped }), "left"),
		p.advice(p.forceLater),
		gapList(p.unseen),
		again,
	)
}

// formatResult returns the first line of a report, which says "Done" only if no file was left alone or skipped.
func (p Preview) formatResult() string {
	tally := p.tally("dropped", "changed", "overwrote", "left")
	switch {
	case !p.does():
		return "Nothing was changed: " + tally + "."
	case slices.ContainsFunc(p.Files, func(f File) bool { return f.Action == "" || f.Status == Skipped }):
		return "Partly done: " + tally + ". `/rewind undo` takes this back."
	}
	return "Done: " + tally + ". `/rewind undo` takes this back."
}

func (r Review) text(lastTurn bool) string {
	if len(r.Files) == 0 && lastTurn {
		return paragraphs("No changes of the last turn are under review.", gapList(r.Gaps))
	} else if len(r.Files) == 0 {
		return paragraphs(noChanges, gapList(r.Gaps))
	}
	var diffs strings.Builder
	for _, f := range r.Files {
		diffs.WriteString(f.Diff)
	}
	var block, more string
	if diffs.Len() > 0 {
		block = escape.CodeBlock("diff", diffs.String())
	}
	if len(r.Files) > 1 && diffs.Len() >= maxDiffs {
		more = "That is not all: `/diff FILE` shows one file."
	}
	return paragraphs(fileList(r.Files, "modify"), block, more, gapList(r.Gaps))
}

// fileList puts first those that need a look, and groups them by the commands during which they changed.
func fileList(files []File, noAction string) string {
	files = append(where(files, func(f File) bool { return f.Reason != "" }), where(files, func(f File) bool { return f.Reason == "" })...)
	headings, lines := []string{""}, map[string]string{}
	for _, f := range files[:min(len(files), maxLines)] {
		line := "- " + cmp.Or(string(f.Action), noAction) + " " + escape.Markdown(f.Name)
		if how := slices.DeleteFunc([]string{strings.ReplaceAll(string(f.Status), "_", " "), escape.Markdown(f.Reason)}, isEmpty); len(how) > 0 {
			line += " (" + strings.Join(how, ": ") + ")"
		}
		heading := changedDuring(f.During)
		if !slices.Contains(headings, heading) {
			headings = append(headings, heading)
		}
		lines[heading] += "\n" + line
	}
	var groups []string
	for _, heading := range headings {
		groups = append(groups, strings.TrimSpace(heading+lines[heading]))
	}
	if len(files) > maxLines {
		groups = append(groups, fmt.Sprintf("And %d more.", len(files)-maxLines))
	}
	return paragraphs(groups...)
}

func changedDuring(commands []string) string {
	if len(commands) == 0 {
		return ""
	}
	var others string
	if len(commands) > 1 {
		others = " and " + words.Count(len(commands)-1, "other command")
	}
	return "Changed during “" + escape.Markdown(shown(vault.Path(commands[0]))) + "”" + others + ":"
}

func gapList(gaps []string) (text string) {
	for _, gap := range gaps {
		text = cmp.Or(text, "Not covered:") + "\n- " + escape.Markdown(gap)
	}
	return text
}

func paragraphs(texts ...string) string {
	return strings.Join(slices.DeleteFunc(texts, isEmpty), "\n\n")
}

func isEmpty(text string) bool { return text == "" }

func some(names []string) string {
	if len(names) > maxNames {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:maxNames], ", "), len(names)-maxNames)
	}
	return strings.Join(names, ", ")
}
