package files

import (
	"strings"

	"acpd/internal/tool/files/patch"
)

// areAddedLinesAligned reports whether each run of added lines in h shares the indentation
// error of the hunk's other lines. Context is no evidence of that, as it stands for both texts.
// step is the width of one level of indentation in the file.
func (p *placer) areAddedLinesAligned(h placed, step int) bool {
	var lines []hunkLine
	lineIndex := h.start
	for _, line := range h.Lines {
		entry := hunkLine{Line: line}
		if line.Mark != patch.Added {
			entry.inFile = p.line(lineIndex)
			lineIndex++
		}
		if strings.Trim(line.Text, blanks) != "" {
			lines = append(lines, entry)
		}
	}
	for index, line := range lines {
		if line.Mark == patch.Added && (index == 0 || lines[index-1].Mark != patch.Added) && !isRunAligned(lines, index, step) {
			return false
		}
	}
	return true
}

// hunkLine is a non-blank line of a hunk, with the file's line that it matches unless it is added.
type hunkLine struct {
	patch.Line
	inFile string
}

// isRunAligned checks the run of added lines that begins at lines[start].
func isRunAligned(lines []hunkLine, start, step int) bool {
	added, firstRemoved := lines[start].Text, start
	for firstRemoved > 0 && lines[firstRemoved-1].Mark == patch.Removed {
		firstRemoved--
	}
	if firstRemoved < start {
		return haveSameIndent(added, lines[firstRemoved].Text)
	}

	// An insertion must fit its neighbours as the model wrote them, and must not also fit them as the file has them.
	var previous, next hunkLine
	if start > 0 {
		previous = lines[start-1]
	}
	for _, line := range lines[start:] {
		if line.Mark != patch.Added {
			next = line
			break
		}
	}
	fits := func(before, after string) bool {
		switch {
		case after != "" && width(added) == width(after):
			return true
		case opensBlock(before):
			return width(added) == width(before)+step
		}
		return before != "" && width(added) == width(before)
	}
	areNeighboursExact := width(previous.Text) == width(previous.inFile) && width(next.Text) == width(next.inFile)
	return areNeighboursExact || fits(previous.Text, next.Text) && !fits(previous.inFile, next.inFile)
}
