package workflow

import (
	"iter"
	"slices"
	"strings"

	"acpd/internal/extension/tasks"
)

// box is a line of a Markdown task list.
type box struct {
	tasks.Task
	mark int // the offset, in its line, of what stands between the brackets
}

// lines yields each line of a text, with its box if it has one and is not in a code block.
func lines(text string) iter.Seq2[string, *box] {
	return func(yield func(string, *box) bool) {
		fenced := false
		for line := range strings.Lines(text) {
			trimmed := strings.TrimSpace(line)
			fenced = fenced != (strings.HasPrefix(trimmed, "```") || strings.HasPrefix(trimmed, "~~~"))
			var b *box
			if !fenced {
				b = parseBox(line)
			}
			if !yield(line, b) {
				return
			}
		}
	}
}

func parseBox(line string) *box {
	bullet, rest, _ := strings.Cut(line, "[")
	mark, text, _ := strings.Cut(rest, "]")
	isBullet := slices.Contains([]string{"-", "*", "+", ".", ")"}, strings.TrimLeft(strings.TrimSpace(bullet), "0123456789"))
	b := &box{Text: tasks.OneLine(text), Status: tasks.Pending, mark: len(bullet) + 1}
	if strings.EqualFold(strings.TrimSpace(mark), "x") {
		b.Status = tasks.Completed
	} else if strings.TrimSpace(mark) != "" {
		return nil
	}
	if !isBullet || b.Text == "" || strings.HasPrefix(text, "(") { // that is a link
		return nil
	}
	return b
}

func itemsIn(text string) (items []tasks.Task) {
	for _, b := range lines(text) {
		if b != nil {
			items = append(items, b.Task)
		}
	}
	return items
}

// boxes writes a new list, or nothing if it has no items.
func boxes(title string, items []string) (text string) {
	for _, item := range items {
		if item = tasks.OneLine(item); item != "" {
			text += "\n- [ ] " + item
		}
	}
	if text == "" {
		return ""
	}
	return "# " + title + "\n" + text
}

// tick carries a change of the list into its file. It removes no box,
// and leaves a tick that the change is not about: the user may have just made either.
func tick(text string, before, after []tasks.Task) string {
	take := func(list *[]tasks.Task, text string) (task tasks.Task, ok bool) {
		i := slices.IndexFunc(*list, func(t tasks.Task) bool { return t.Text == text })
		if i >= 0 {
			task, *list = (*list)[i], slices.Delete(slices.Clone(*list), i, i+1)
		}
		return task, i >= 0
	}
	mark := func(t tasks.Task) string { return map[bool]string{true: "x", false: " "}[t.Status == tasks.Completed] }
	var out []string
	end := -1 // of the last box
	for line, b := range lines(text) {
		if b != nil {
			was, known := take(&before, b.Text)
			now, kept := take(&after, b.Text)
			if kept && mark(now) != mark(b.Task) && (!known || mark(now) != mark(was)) {
				line = line[:b.mark] + mark(now) + line[b.mark+strings.Index(line[b.mark:], "]"):]
			}
			end = len(out) + 1
		}
		out = append(out, line)
	}
	if end < 0 {
		end = len(out)
	}
	for _, task := range after {
		if _, removedByUser := take(&before, task.Text); removedByUser {
			continue
		}
		if end > 0 && !strings.HasSuffix(out[end-1], "\n") {
			out[end-1] += "\n"
		}
		out, end = slices.Insert(out, end, "- ["+mark(task)+"] "+task.Text+"\n"), end+1
	}
	return strings.Join(out, "")
}
