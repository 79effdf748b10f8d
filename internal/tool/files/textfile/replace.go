package textfile

import (
	"fmt"
	"strings"
)

// Replacement puts New in the place of Text[Start:End].
type Replacement struct {
	Start, End int
	New        string
}

// Change is a file before and after some replacements, a move or its deletion.
type Change struct {
	Before, After File
	// Reformatted says that the editor saved other text than it was given.
	Reformatted bool

	replacements []Replacement
}

// Empty reports whether saving the change would do nothing.
func (c Change) Empty() bool {
	return c.Before.Exists && !c.removes() && !c.moves() && c.Before.content == c.After.content
}

// Rewrite is [File.Replace] for the whole text.
func (f File) Rewrite(text string) (Change, error) {
	return f.Replace([]Replacement{f.whole(text)})
}

func (f File) whole(text string) Replacement {
	if f.content.mark != "" {
		text = strings.TrimPrefix(text, markUTF8)
	}
	return Replacement{End: len(f.Text), New: text}
}

// Replace works out a change without making it. The replacements must be in
// order and must not overlap.
func (f File) Replace(replacements []Replacement) (Change, error) {
	if err := checkWritable(f.Real); err != nil {
		return Change{}, fmt.Errorf("cannot change %s: %w", f.Name, err)
	}
	if f.conflicted {
		return Change{}, fmt.Errorf("cannot change %s: saving would discard the editor's unsaved changes; ask the user to save or discard them", f.Name)
	}
	if f.content.damaged {
		return Change{}, fmt.Errorf("cannot change %s: its UTF-16 is damaged, and saving would alter other bytes; use a shell command", f.Name)
	}
	after, err := f.spliced(replacements)
	if err != nil {
		return Change{}, fmt.Errorf("cannot change %s: %w", f.Name, err)
	}
	return Change{Before: f, After: after, replacements: replacements}, nil
}

// spliced copies the source outside the replacements, and dresses the new
// text in the bytes and line endings of what it replaces.
func (f File) spliced(replacements []Replacement) (File, error) {
	source := f.content.source
	offsets, endings := cursor{source: source}, endingFinder{source: source}
	var out strings.Builder
	out.Grow(len(source))
	copied := 0
	for _, r := range replacements {
		start, end := offsets.seek(r.Start), offsets.seek(r.End)
		text := r.New
		if f.content.legacy {
			var err error
			if text, err = restoreBytes(source, start, end, text); err != nil {
				return File{}, err
			}
		}
		// A file with no line ending has none to impose.
		if ending := endings.at(end); ending != "" {
			text = restoreEndings(source[start:end], text, ending)
		}
		if out.Len()+len(text)+len(source)-copied-(end-start) > MaxSize {
			return File{}, fmt.Errorf("it would grow beyond the limit of %d MiB; use a shell command", MaxSize>>20)
		}
		out.WriteString(source[copied:start])
		out.WriteString(text)
		copied = end
	}
	out.WriteString(source[copied:])

	f.Exists, f.content.source = true, out.String()
	f.Text = Plain(f.content.source)
	if f.content.mark == "" {
		// A new file may have been given a mark, which its text must not show.
		if rest, marked := strings.CutPrefix(f.content.source, markUTF8); marked {
			f.content.mark, f.content.source, f.Text = markUTF8, rest, Plain(rest)
		}
	}
	return f, nil
}
