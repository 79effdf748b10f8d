package files

import (
	_ "embed"
	"errors"
	"fmt"
	"strings"

	"acpd/internal/tool/files/textfile"
	"acpd/toolbridge"
)

//go:embed edit.md
var editDescription string

// maxMatches bounds the memory that replace_all needs.
const maxMatches = 500_000

type editArgs struct {
	FilePath   string `json:"file_path" jsonschema_description:"Absolute, or relative to the working directory."`
	OldString  string `json:"old_string" jsonschema_description:"The text to replace."`
	NewString  string `json:"new_string" jsonschema_description:"The text to put in its place."`
	ReplaceAll bool   `json:"replace_all,omitempty" jsonschema_description:"Replace every match."`
}

func (s *session) planEdit(ws toolbridge.Workspace, args editArgs) (toolbridge.Action, error) {
	path, err := resolve(ws, args.FilePath)
	if err != nil {
		return toolbridge.Action{}, err
	}
	old, replacement := textfile.Plain(args.OldString), textfile.Plain(args.NewString)
	if old == replacement {
		return toolbridge.Action{}, errors.New("old_string and new_string are the same, line endings aside, so there is nothing to change")
	}
	action := s.changeAction(ws, "Edit", path, func(file textfile.File) (proposal, error) {
		old := ws.Catalog.ResolvePlaceholders(old, file.Text)
		switch {
		case old == "" && file.Text == "":
			return proposeContent(file, args.NewString)
		case old == "":
			return proposal{}, fmt.Errorf("old_string is empty, but %s is not. To insert text, put a neighbouring line in both old_string and new_string", file.Name)
		case !file.Exists:
			return proposal{}, missingFile(ws, path)
		case strings.Contains(file.Text, old):
			return proposeExact(file, old, replacement, args.ReplaceAll)
		}
		return proposeLoose(file, old, replacement)
	})
	action.StoredText = &args.NewString
	return action, nil
}

func proposeExact(file textfile.File, old, replacement string, all bool) (proposal, error) {
	starts, count := findAll(file.Text, old)
	switch {
	case !all && !unique(file.Text, old):
		return proposal{}, ambiguous(file, lineNumbers(file.Text, starts), count,
			"", "Add neighbouring lines to single one out, or set replace_all")
	case count > maxMatches:
		return proposal{}, fmt.Errorf("old_string matches %d places in %s, and the limit is %d; use a shell command", count, file.Name, maxMatches)
	}
	replacements := make([]textfile.Replacement, len(starts))
	for i, start := range starts {
		if i < maxPlaces && breaksNesting(file.Text, start, old, replacement) {
			return proposal{}, fmt.Errorf("old_string starts after the indentation of its line in %s, so the block in new_string would be indented less than the line that opens it. Give every line its full indentation:\n%s",
				file.Name, excerpt(file.Text, lineAt(file.Text, start), countLines(old)))
		}
		replacements[i] = textfile.Replacement{Start: start, End: start + len(old), New: replacement}
	}
	change, err := file.Replace(replacements)
	if err != nil {
		return proposal{}, err
	}
	report := fmt.Sprintf("Edited %s at line %d.", file.Name, change.Lines()[0])
	if len(starts) > 1 {
		report = fmt.Sprintf("Edited %s in %d places, the first at line %d.", file.Name, len(starts), change.Lines()[0])
	}
	return proposal{Change: change, report: report}, nil
}

func proposeLoose(file textfile.File, old, replacement string) (proposal, error) {
	r, err := matchLoosely(file, old, replacement)
	if err != nil {
		return proposal{}, err
	}
	change, err := file.Replace([]textfile.Replacement{r})
	if err != nil {
		return proposal{}, err
	}
	lines := excerpt(change.After.Text, lineAt(file.Text, r.Start), max(countLines(r.New), 1))
	if change.Empty() {
		return proposal{}, fmt.Errorf("old_string differs from %s in whitespace, and in the file's own indentation the edit changes nothing. "+
			"To change whitespace, copy old_string exactly:\n%s", file.Name, lines)
	}
	report := fmt.Sprintf("Edited %s at line %d. old_string differed from the file in whitespace, so the edit was made in the file's own indentation:\n%s",
		file.Name, change.Lines()[0], lines)
	return proposal{Change: change, report: report}, nil
}

// findAll counts the matches that do not overlap, and locates up to maxMatches.
func findAll(text, needle string) (starts []int, count int) {
	count = strings.Count(text, needle)
	for at := 0; len(starts) < min(count, maxMatches); at += len(needle) {
		at += strings.Index(text[at:], needle)
		starts = append(starts, at)
	}
	return starts, count
}

// unique counts matches that overlap, too: "aa" is twice in "aaa".
func unique(text, needle string) bool {
	first := strings.Index(text, needle)
	return first >= 0 && !strings.Contains(text[first+1:], needle)
}
