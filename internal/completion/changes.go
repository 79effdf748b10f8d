package completion

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"acpd/event"
	"acpd/internal/cmdline"
	"acpd/internal/disk"
)

// unknownPath represents the target of an edit call that failed before its arguments were parsed.
const unknownPath = ""

// changeTracker finds the file changes that were refused and not made later.
type changeTracker struct {
	// openCalls holds the calls that have not ended, by ID.
	openCalls map[string]event.CallProposed
	// refusals holds the latest refused change of each path.
	refusals map[string]refusal
	// editTexts holds the texts of the open edit_file and write_file calls, by ID.
	editTexts map[string]editText
	// writtenTexts holds the new text of each of those that succeeded. A refused call
	// with the same text was a repeat, or named the wrong file.
	writtenTexts map[string]bool
}

// editText is the part of the arguments of edit_file or write_file that says what it writes.
type editText struct {
	Old     string `json:"old_string"`
	New     string `json:"new_string"`
	Content string `json:"content"`
}

// getKey identifies the change, whichever file it is for. It is "" for any other tool.
func (e editText) getKey() string {
	if e == (editText{}) {
		return ""
	}
	return cmp.Or(e.New, e.Content, "\x00"+e.Old) // a deletion has only its old text
}

func (t *changeTracker) observeCalls(calls []event.Call) {
	if t.editTexts == nil {
		t.editTexts, t.writtenTexts = map[string]editText{}, map[string]bool{}
	}
	for _, call := range calls {
		var text editText
		if (call.Name == "edit_file" || call.Name == "write_file") && json.Unmarshal([]byte(call.Arguments), &text) == nil {
			t.editTexts[call.ID] = text
		}
	}
}

type refusal struct {
	title string
	time  time.Time
	// textKey is [editText.getKey] of the call.
	textKey string
	// deletes is true if the call would have deleted the file.
	deletes bool
}

func (t *changeTracker) observeProposal(call event.CallProposed) {
	if t.openCalls == nil {
		t.openCalls, t.refusals = map[string]event.CallProposed{}, map[string]refusal{}
	}
	if call.Document != "" && event.Owner(call.Call) == "" { // in plan mode, the submitted plan is the work
		clear(t.refusals)
	}
	t.openCalls[call.Call] = call
}

func (t *changeTracker) observeResult(result event.CallEnded, endTime time.Time) {
	call := t.openCalls[result.Call]
	delete(t.openCalls, result.Call)
	text := t.editTexts[result.Call]
	delete(t.editTexts, result.Call)
	if text.Old != "" && text.Old == text.New { // it asks for no change
		return
	} else if !result.Failed && text.getKey() != "" {
		t.writtenTexts[text.getKey()] = true
	}
	// A call that a hook blocks has no ruling.
	wasDenied := result.Refused || result.Failed && call.Ruling.Outcome == ""
	for _, path := range listTargets(call) {
		switch {
		case !result.Failed:
			delete(t.refusals, path)
			delete(t.refusals, unknownPath)
		// A failed edit of a missing file named the wrong path, and a command that ran was not refused.
		case wasDenied || call.Kind == event.KindEdit && fileExists(path):
			deletes := slices.ContainsFunc(call.Diffs, func(diff event.Diff) bool { return diff.Path == path && diff.Deleted })
			t.refusals[path] = refusal{title: call.Title, time: endTime, textKey: text.getKey(), deletes: deletes}
		}
	}
}

// listTargets returns the paths that call is known to change. For a command, those are limited to its directory.
func listTargets(call event.CallProposed) (paths []string) {
	switch {
	case call.Kind == event.KindEdit:
		for _, location := range call.Locations {
			paths = append(paths, location.Path)
		}
		for _, diff := range call.Diffs {
			paths = append(paths, diff.Path)
		}
	case call.Kind == event.KindExecute && call.Dir != "":
		script := cmdline.Parse(call.Title, call.Dir)
		if !slices.ContainsFunc(script.Commands, runsProgram) { // whose redirected output is a log, not a change
			paths = slices.Clone(script.Writes)
		}
		for _, command := range script.Commands {
			for _, operand := range command.Operands {
				// The operands of sed and chmod include a script or a mode, which name no existing file.
				needsFile := !slices.Contains([]string{"touch", "mkdir", "tee", "cp", "ln", "install"}, command.Words[0])
				if command.Changes(operand) && (!needsFile || fileExists(operand)) {
					paths = append(paths, operand)
				}
			}
		}
		return slices.DeleteFunc(paths, func(path string) bool { return !disk.Within(call.Dir, path) })
	case slices.Contains([]string{"write_file", "edit_file", "apply_patch"}, call.Title):
		return []string{unknownPath}
	}
	return paths
}

// runsProgram reports a command that does more than produce or filter text.
func runsProgram(command cmdline.Command) bool {
	textCommands := []string{"echo", "printf", "cat", "tee", "sed", "awk", "jq", "sort", "uniq", "head", "tail", "tr", "cut", "cd", "mkdir", "touch", "chmod"}
	return len(command.Words) > 0 && !slices.Contains(textCommands, command.Words[0])
}

func fileExists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// check returns an error that names the refused calls whose files nothing has changed since.
func (t *changeTracker) check() error {
	var titles []string
	for _, path := range slices.Sorted(maps.Keys(t.refusals)) {
		refused := t.refusals[path]
		info, err := os.Stat(path)
		wasChanged := t.writtenTexts[refused.textKey] || err == nil && info.ModTime().After(refused.time) || err != nil && refused.deletes
		if title := fmt.Sprintf("%.80q", refused.title); !wasChanged && !slices.Contains(titles, title) {
			titles = append(titles, title)
		}
	}
	if titles == nil {
		return nil
	}
	return fmt.Errorf("a file change was refused and never made: %s", strings.Join(titles, ", "))
}
