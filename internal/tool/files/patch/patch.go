// Package patch reads the patches that OpenAI's models are trained to write:
//
//	*** Begin Patch
//	*** Add File: new.txt
//	+every line of it
//	*** Update File: old.py
//	*** Move to: renamed.py
//	@@ class Outer
//	@@ def inner():
//	 context
//	-removed
//	+added
//	*** End of File
//	*** Delete File: gone.txt
//	*** End Patch
//
// Unlike a unified diff, a patch has no line numbers: text alone places a hunk.
// The package touches no file. It takes a model's slips where they have one
// meaning, and its errors name the line and say how to mend it.
package patch

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// Op is what a section does to its file.
type Op string

// The operations, as their headers spell them.
const (
	Add    Op = "Add"
	Update Op = "Update"
	Delete Op = "Delete"
)

// Section is one operation on one file. Sections apply in order.
type Section struct {
	Op   Op
	Path string
	// Text is the whole of an added file.
	Text string
	// An update has MoveTo, or a hunk that changes something, or both.
	MoveTo string
	Hunks  []Hunk
}

// line is a line of the input, without its ending.
type line struct {
	number int
	text   string
}

func (l line) blank() bool { return strings.TrimSpace(l.text) == "" }

func (l line) flaw(what string) error {
	return fmt.Errorf("line %d of the patch, %.80q, %s", l.number, l.text, what)
}

// is reports whether the line is a marker, however it is padded or capitalised.
func (l line) is(marker string) bool {
	rest, ok := strings.CutPrefix(strings.TrimSpace(l.text), "***")
	return ok && strings.EqualFold(strings.Trim(rest, "* \t"), marker)
}

// field returns the value of a line such as "*** name: value".
func (l line) field(name string) (value string, ok bool) {
	rest, marked := strings.CutPrefix(strings.TrimSpace(l.text), "***")
	key, value, found := strings.Cut(rest, ":")
	return strings.TrimSpace(value), marked && found && strings.EqualFold(strings.TrimSpace(key), name)
}

func (l line) header() (Section, bool) {
	for _, op := range []Op{Add, Update, Delete} {
		if path, ok := l.field(string(op) + " File"); ok {
			return Section{Op: op, Path: path}, true
		}
	}
	return Section{}, false
}

// divides reports whether the line only stands between sections, as where two patches are joined.
func (l line) divides() bool { return l.is("Begin Patch") || l.is("End Patch") || l.is("") }

// Parse returns a patch's sections, of which there is at least one.
func Parse(input string) ([]Section, error) {
	lines, err := unwrap(input)
	if err != nil {
		return nil, err
	}
	var sections []Section
	for len(lines) > 0 {
		first := lines[0]
		if lines = lines[1:]; first.blank() || first.divides() {
			continue
		}
		section, ok := first.header()
		if !ok {
			return nil, first.flaw(`should be "*** Add File: PATH", "*** Update File: PATH" or "*** Delete File: PATH"`)
		}
		if section.Path == "" {
			return nil, first.flaw("names no file")
		}
		end := section.Op.bodyLength(lines)
		if err := section.read(first, lines[:end]); err != nil {
			return nil, err
		}
		sections, lines = append(sections, section), lines[end:]
	}
	if len(sections) == 0 {
		return nil, errors.New("the patch is empty; give it an Add File, Update File or Delete File section")
	}
	return sections, nil
}

// unwrap returns the lines before the last End Patch, less a code fence or heredoc around them.
func unwrap(input string) ([]line, error) {
	var lines []line
	for text := range strings.Lines(strings.TrimPrefix(input, "\uFEFF")) {
		lines = append(lines, line{len(lines) + 1, strings.TrimSuffix(strings.TrimSuffix(text, "\n"), "\r")})
	}
	// Any other command, such as cd, could change what the paths mean.
	opener := regexp.MustCompile("^(?:```+\\w*|%%bash|(?:apply_?patch)? *(?:<<-? *['\"]?(\\w+)['\"]?)?)$")
	var delimiter string
	for ; len(lines) > 0; lines = lines[1:] {
		match := opener.FindStringSubmatch(strings.TrimSpace(lines[0].text))
		if match == nil {
			break
		}
		delimiter = cmp.Or(match[1], delimiter)
	}
	if len(lines) == 0 {
		return nil, nil
	}
	if _, ok := lines[0].header(); !ok && !lines[0].is("Begin Patch") {
		return nil, lines[0].flaw(`should be "*** Begin Patch", with "*** Update File: PATH" or the like after it`)
	}
	last := len(lines) - 1
	for last > 0 && (strings.Trim(lines[last].text, "` \t") == "" || strings.TrimSpace(lines[last].text) == delimiter) {
		last--
	}
	if !lines[last].is("End Patch") {
		return nil, lines[last].flaw(`is the last, and the last must be "*** End Patch" alone`)
	}
	return lines[:last], nil
}

// bodyLength counts the lines up to the next section.
func (op Op) bodyLength(lines []line) int {
	for i, l := range lines {
		if op == Update && strings.HasPrefix(l.text, " ") {
			continue // context, even if it quotes a patch
		}
		if _, ok := l.header(); ok || l.divides() {
			return i
		}
	}
	return len(lines)
}

func (s *Section) read(header line, body []line) (err error) {
	switch s.Op {
	case Add:
		s.Text, err = readText(body)
	case Update:
		err = s.readUpdate(header, body)
	case Delete:
		for _, l := range body {
			if !l.blank() {
				return l.flaw("follows Delete File, which removes the whole file and takes no lines. To remove some lines, use Update File")
			}
		}
	}
	return err
}

func readText(body []line) (string, error) {
	for len(body) > 0 && (body[len(body)-1].blank() || body[len(body)-1].is("End of File")) {
		body = body[:len(body)-1]
	}
	var text strings.Builder
	for i, l := range body {
		switch added, ok := strings.CutPrefix(l.text, "+"); {
		case ok || l.text == "":
			text.WriteString(added + "\n")
		case i == 0 && strings.HasPrefix(l.text, "@@"):
		case i == len(body)-1 && l.deniesNewline():
			return strings.TrimSuffix(text.String(), "\n"), nil
		default:
			return "", l.flaw(`should start with "+", as every line of an added file does`)
		}
	}
	return text.String(), nil
}

func (l line) deniesNewline() bool { return strings.HasPrefix(l.text, `\ No newline`) }
