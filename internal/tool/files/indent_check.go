package files

import (
	"slices"
	"strings"
)

// A model that got the indentation of old_string wrong has not always made the same
// error in new_string. These checks accept a reindented text only if its structure
// confirms that it has. They know no language, and a failure only costs a retry.

// reindentedEdit holds the non-blank lines of an edit whose old text matched apart from whitespace.
type reindentedEdit struct {
	// old and replacement are as the model wrote them. file pairs up with old, and result with replacement.
	old, replacement, file, result []string
	// step is the width of one level of indentation in the file, or 0 if it has none.
	step int
}

// newReindentedEdit takes the arguments and the result of reindent.
func newReindentedEdit(text, matched, old, replacement, result, firstIndent string) reindentedEdit {
	withFirstIndent := func(lines string) string {
		if strings.HasPrefix(lines, "\n") {
			return lines
		}
		return firstIndent + strings.TrimLeft(lines, blanks)
	}
	e := reindentedEdit{splitNonBlank(old), splitNonBlank(replacement), splitNonBlank(matched), splitNonBlank(result), usualStep(text)}
	if strings.Contains(firstIndent, "\t") {
		e.step = tabWidth
	}
	if !strings.HasPrefix(matched, firstIndent) { // the match starts inside a line
		e.file, e.result = splitNonBlank(withFirstIndent(matched)), splitNonBlank(withFirstIndent(result))
	}
	return e
}

func splitNonBlank(text string) []string {
	return slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool { return strings.Trim(line, blanks) == "" })
}

// isCertain reports whether replacement can be assumed to share the indentation error of old.
func (e reindentedEdit) isCertain() bool {
	if len(e.replacement) == 0 || slices.EqualFunc(e.old, e.file, haveSameIndent) {
		return true
	}
	dropsFirstLines := slices.Contains(e.old, e.replacement[0]) && strings.Trim(e.replacement[0], blanks) != strings.Trim(e.old[0], blanks)
	if !haveSameIndent(e.replacement[0], e.old[0]) && (!dropsFirstLines || !e.keepsNesting()) {
		return false
	}
	// Without a uniform shift that the first line shows, the other lines may have a shift of their own.
	if len(e.replacement) > 1 && !e.hasVisibleUniformShift() && (!e.isSecondLineExpected() || !e.keepsNesting()) {
		return false
	}
	return e.isWellNested()
}

func haveSameIndent(a, b string) bool { return indentOf(a) == indentOf(b) }

func (e reindentedEdit) hasVisibleUniformShift() bool {
	shift := width(e.old[0]) - width(e.file[0])
	for index, line := range e.old {
		if width(line)-width(e.file[index]) != shift {
			return false
		}
	}
	// Half or twice the width could also be another unit of indentation.
	written, actual := width(e.old[0]), width(e.file[0])
	return shift != 0 && written > 0 && written != 2*actual && 2*written != actual
}

// isSecondLineExpected reports whether the result's second line has the indent that its first line implies.
func (e reindentedEdit) isSecondLineExpected() bool {
	first, second := e.result[0], e.result[1]
	if len(e.file) > 1 && haveSameIndent(second, e.file[1]) && opensBlock(first) == opensBlock(e.file[0]) {
		return true
	}
	return slices.Contains(e.file[1:], second) || width(second) >= width(first) // isWellNested checks by how much
}

// keepsNesting reports whether the lines that the edit keeps stay at their depth, apart from blocks that
// it adds or removes around them. If it keeps the number of lines and blocks, edited lines count too.
func (e reindentedEdit) keepsNesting() bool {
	if slices.EqualFunc(e.file, e.result, func(a, b string) bool { return opensBlock(a) == opensBlock(b) }) {
		return slices.EqualFunc(e.file, e.result, haveSameIndent)
	}
	before, after := e.measureKeptLines(e.file, e.result), e.measureKeptLines(e.result, e.file)
	for body, depths := range after {
		fewer, more := depths, before[body]
		if len(fewer) > len(more) {
			fewer, more = more, fewer
		}
		widths, outerWidths := map[int]bool{}, map[int]bool{}
		for _, depth := range more {
			widths[depth.width], outerWidths[depth.outerWidth] = true, true
		}
		if slices.ContainsFunc(fewer, func(depth lineDepth) bool { return !widths[depth.width] && !outerWidths[depth.outerWidth] }) {
			return false
		}
	}
	return true
}

// lineDepth is the width of a line's indent, and the width without the enclosing blocks that an edit adds or removes.
type lineDepth struct{ width, outerWidth int }

// measureKeptLines maps the text of each of lines that other has too to its depths in lines.
func (e reindentedEdit) measureKeptLines(lines, other []string) map[string][]lineDepth {
	isInOther := map[string]bool{}
	for _, line := range other {
		isInOther[strings.Trim(line, blanks)] = true
	}
	depths := map[string][]lineDepth{}
	var openerWidths []int
	for _, line := range lines {
		for len(openerWidths) > 0 && openerWidths[len(openerWidths)-1] >= width(line) {
			openerWidths = openerWidths[:len(openerWidths)-1]
		}
		if body := strings.Trim(line, blanks); isInOther[body] {
			depths[body] = append(depths[body], lineDepth{width(line), width(line) - len(openerWidths)*e.step})
		} else if opensBlock(line) {
			openerWidths = append(openerWidths, width(line))
		}
	}
	return depths
}

// isWellNested reports whether each change of indent in the result is one that the
// previous line calls for, or one that the matched lines of the file have too.
func (e reindentedEdit) isWellNested() bool {
	type transition struct {
		from, to              int
		afterOpener, isCloser bool
	}
	getTransition := func(previous, line string) transition {
		return transition{width(previous), width(line), opensBlock(previous), hasBodyPrefix(line, "}")}
	}
	inFile, knownWidths := map[transition]bool{}, map[int]bool{width(e.file[0]): true}
	for index, line := range e.file[1:] {
		inFile[getTransition(e.file[index], line)], knownWidths[width(line)] = true, true
	}
	for index, line := range e.result[1:] {
		previous := e.result[index]
		knownWidths[width(previous)] = true
		current, isValid := getTransition(previous, line), false
		switch {
		case current.afterOpener:
			isValid = e.isBlockStart(previous, line)
		case current.isCloser && current.to >= current.from:
		case current.to > current.from:
			isValid = isContinuation(previous, line)
		default:
			isValid = knownWidths[current.to] || e.step == 0 || current.to%e.step == 0
		}
		if !isValid && !inFile[current] {
			return false
		}
	}
	return true
}

// isBlockStart reports whether line can be the first of the block that opener begins.
func (e reindentedEdit) isBlockStart(opener, line string) bool {
	change := width(line) - width(opener)
	if hasBodyPrefix(opener, "- ") { // the key of a YAML list item stands after the dash
		change -= len("- ")
	}
	if change == 0 {
		return mayFollowOpenerUnindented(line)
	}
	return change == e.step || e.step == 0 && change > 0
}

func mayFollowOpenerUnindented(line string) bool {
	return hasBodyPrefix(line, "- ", "case ", "default", "}", "public:", "protected:", "private:")
}

func opensBlock(line string) bool {
	return strings.ContainsAny(getLastByte(line), ":{") && !hasBodyPrefix(line, "#", "//", "*", "/*")
}

// isContinuation reports whether line may be indented more than previous, which opens no block.
func isContinuation(previous, line string) bool {
	switch {
	case hasBodyPrefix(previous, "- "):
		return width(line) == width(previous)+len("- ")
	case hasBodyPrefix(line, "*", ".", "&", "|", "+", "?", ":"), strings.ContainsAny(getLastByte(previous), `([,\=+-&|.>`):
		return true
	}
	// Ruby, Lua and shells begin blocks with keywords, and a comment may follow any opener.
	words := strings.Fields(previous)
	return slices.Contains([]string{"if", "elsif", "else", "unless", "for", "while", "def", "function", "class", "module", "begin", "when", "rescue"}, words[0]) ||
		slices.Contains([]string{"do", "then"}, words[len(words)-1]) || strings.Contains(previous, " #") || strings.Contains(previous, " //")
}

func getLastByte(line string) string {
	line = strings.TrimRight(line, blanks)
	return line[max(len(line)-1, 0):]
}

func hasBodyPrefix(line string, prefixes ...string) bool {
	body := strings.TrimLeft(line, blanks)
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(body, prefix) })
}

// breaksNesting reports an exact match at start that begins after a line's indentation, while replacement
// opens a block and continues as if that line began in column 0.
func breaksNesting(text string, start int, old, replacement string) bool {
	omitted := text[strings.LastIndexByte(text[:start], '\n')+1 : start]
	lines := splitNonBlank(omitted + replacement)
	isUnindented := func(lines []string) bool {
		return len(lines) > 1 && opensBlock(lines[0]) && width(lines[1]) <= width(lines[0]) && !mayFollowOpenerUnindented(lines[1])
	}
	return omitted != "" && strings.Trim(omitted, blanks) == "" && isUnindented(lines) && !isUnindented(splitNonBlank(omitted+old))
}
