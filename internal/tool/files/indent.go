package files

import (
	"maps"
	"slices"
	"strings"
)

const tabWidth = 4

// indentation translates the indents that a model wrote into a file's.
type indentation struct {
	// known maps the width of each indent in old_string to the file's on the same line.
	known map[int]string
	// unclear holds the widths that stood for more than one indent.
	unclear map[int]bool
	widths  []int // of known, ascending
	// A step of modelStep columns for the model is fileStep in the file.
	modelStep, fileStep int
	tabs                bool
}

// reindent rewrites replacement in the whitespace of matched, the part of text
// whose lines pair up with those of old. The first of them has firstIndent,
// which matched includes if atLineStart. It fails if an indent is unclear.
func reindent(text, matched, old, replacement, firstIndent string, atLineStart bool) (string, bool) {
	fileLines, oldLines := strings.Split(matched, "\n"), strings.Split(old, "\n")
	in := learnIndents(oldLines, fileLines, firstIndent)
	in.learnSteps(text, old+"\n"+replacement, len(oldLines) > 1 && indentOf(old) == "")

	// A line that the model repeats stays as the file has it, blanks and all.
	originals := map[string][]string{}
	for i, line := range oldLines {
		if partial := i == 0 && !atLineStart || i == len(oldLines)-1 && line == ""; !partial {
			originals[line] = append(originals[line], fileLines[i])
		}
	}

	lines := strings.Split(replacement, "\n")
	inner := changedGaps(oldLines, fileLines, lines)
	for i, line := range lines {
		body := strings.TrimLeft(line, blanks)
		switch same := originals[line]; {
		case i == 0 && !atLineStart:
			if line == oldLines[0] {
				lines[i] = fileLines[0]
			} else {
				lines[i] = inner.restore(line)
			}
		case line == "" && i == len(lines)-1: // the text ends with a newline
		case len(same) > 0:
			lines[i], originals[line] = same[0], same[1:]
		case body == "":
			lines[i] = ""
		case i == 0 && indentOf(line) == indentOf(old):
			lines[i] = firstIndent + inner.restore(body)
		case in.unclear[width(line)]:
			return "", false
		default:
			lines[i] = in.translate(width(line)) + inner.restore(body)
		}
	}
	return strings.Join(lines, "\n"), true
}

func learnIndents(oldLines, fileLines []string, firstIndent string) indentation {
	in := indentation{known: map[int]string{}, unclear: map[int]bool{}}
	for i, line := range oldLines {
		if strings.Trim(line, blanks) == "" || i == 0 && indentOf(line) == "" {
			continue
		}
		indent := indentOf(fileLines[i])
		if other, ok := in.known[width(line)]; ok && width(other) != width(indent) {
			in.unclear[width(line)] = true
		}
		in.known[width(line)] = indent
	}
	in.widths = slices.Sorted(maps.Keys(in.known))
	// A first line with no indent may just start at its first word, so it is the weakest evidence.
	if _, ok := in.known[0]; !ok && oldLines[0] != "" && indentOf(oldLines[0]) == "" {
		in.known[0] = firstIndent
		if len(in.widths) == 0 {
			in.widths = []int{0}
		}
	}
	return in
}

// learnSteps trusts two indents that were paired, and otherwise compares habits.
func (in *indentation) learnSteps(text, written string, skipFirst bool) {
	nearby := strings.Join(slices.Collect(maps.Values(in.known)), "")
	in.tabs = strings.Contains(nearby, "\t") || nearby == "" && strings.Count(text, "\n\t") > strings.Count(text, "\n  ")
	if len(in.widths) > 1 {
		outer, inner := in.widths[0], in.widths[1]
		in.modelStep, in.fileStep = inner-outer, width(in.known[inner])-width(in.known[outer])
		if in.fileStep > 0 {
			return
		}
	}
	if skipFirst {
		_, written, _ = strings.Cut(written, "\n")
	}
	in.modelStep, in.fileStep = usualStep(written), usualStep(text)
	if in.tabs {
		in.fileStep = tabWidth
	}
	if in.modelStep == 0 || in.fileStep == 0 {
		in.modelStep, in.fileStep = 1, 1
	}
}

// translate measures an unknown width from the nearest known one outside it.
func (in *indentation) translate(columns int) string {
	if indent, ok := in.known[columns]; ok {
		return indent
	}
	i, _ := slices.BinarySearch(in.widths, columns)
	base := in.widths[max(i-1, 0)]
	// What is left over after whole steps is alignment, as in a block comment.
	steps, alignment := (columns-base)/in.modelStep, (columns-base)%in.modelStep
	columns = max(width(in.known[base])+steps*in.fileStep+alignment, 0)
	if in.tabs {
		return strings.Repeat("\t", columns/tabWidth) + strings.Repeat(" ", columns%tabWidth)
	}
	return strings.Repeat(" ", columns)
}

// usualStep returns the commonest change of indent between lines, or 0.
func usualStep(text string) int {
	var counts [9]int
	previous := -len(counts)
	for line := range strings.Lines(text) {
		if strings.TrimSpace(line) == "" {
			continue
		}
		columns := width(line)
		if step := max(columns-previous, previous-columns); 1 < step && step < len(counts) {
			counts[step]++
		}
		previous = columns
	}
	return slices.Index(counts[:], slices.Max(counts[:]))
}

func indentOf(line string) string { return line[:len(line)-len(strings.TrimLeft(line, blanks))] }

// width measures a line's indent in columns.
func width(line string) int {
	indent := indentOf(line)
	return len(indent) + (tabWidth-1)*strings.Count(indent, "\t")
}
