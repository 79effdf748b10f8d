package files

import (
	"iter"
	"slices"
	"strings"
	"unicode"
)

// strictness is how closely lines must agree. A search tries each in turn.
type strictness int

const (
	exactly strictness = iota
	butTrailingBlanks
	butBlanks
	butPunctuation
	strictnesses
)

func (s strictness) fold(line string) string {
	switch s {
	case exactly:
		return line
	case butTrailingBlanks:
		return strings.TrimRight(line, blanks)
	case butBlanks:
		return squeeze(line)
	}
	return squeeze(strings.Map(typewritten, line))
}

// typewritten maps typographic dashes, quotes and spaces to what a model types for them.
func typewritten(r rune) rune {
	switch {
	case '‐' <= r && r <= '―', r == '−':
		return '-'
	case '‘' <= r && r <= '‛':
		return '\''
	case '“' <= r && r <= '‟':
		return '"'
	case r > unicode.MaxASCII && unicode.Is(unicode.Zs, r):
		return ' '
	}
	return r
}

// probe is something to look for.
type probe struct {
	strictness strictness
	needle     string
}

func wholeLines(s strictness, lines ...string) probe {
	return probe{s, newView(s, slices.Values(lines)).text}
}

// view is a text with each line folded, and a newline on both sides of each.
type view struct {
	text string
	// breaks holds the offset of each newline, so line i follows breaks[i].
	breaks []int32
}

func newView(s strictness, lines iter.Seq[string]) view {
	var text strings.Builder
	text.WriteByte('\n')
	breaks := []int32{0}
	for line := range lines {
		text.WriteString(s.fold(strings.TrimSuffix(line, "\n")))
		breaks = append(breaks, int32(text.Len()))
		text.WriteByte('\n')
	}
	return view{text.String(), breaks}
}

// finder looks for lines in a text. It counts lines from 0.
type finder struct {
	text  string
	views [strictnesses]view // each made when first needed
	// wasted counts the bytes searched in vain.
	wasted int
}

func (f *finder) view(s strictness) view {
	if f.views[s].breaks == nil {
		f.views[s] = newView(s, strings.Lines(f.text))
	}
	return f.views[s]
}

func (f *finder) lineCount() int { return len(f.view(exactly).breaks) - 1 }

// offset returns where a line starts, as if the text ended with a newline.
func (f *finder) offset(line int) int { return int(f.view(exactly).breaks[line]) }

func (f *finder) line(i int) string { return f.text[f.offset(i) : f.offset(i+1)-1] }

// find returns the first line of the first match that lies within lines [from, to).
func (f *finder) find(p probe, from, to int) (line int, ok bool) {
	v := f.view(p.strictness)
	if to = min(to, f.lineCount()); from < 0 || from >= to {
		return 0, false
	}
	within := v.text[v.breaks[from] : v.breaks[to]+1]
	at := strings.Index(within, p.needle)
	if at < 0 {
		f.wasted += len(within)
		return 0, false
	}
	next, _ := slices.BinarySearch(v.breaks, v.breaks[from]+int32(at)+1)
	return next - 1, true
}

// first tries probes in order, and returns the one that matched.
func (f *finder) first(probes []probe, from, to int) (line int, found probe, ok bool) {
	for _, p := range probes {
		if line, ok := f.find(p, from, to); ok {
			return line, p, true
		}
	}
	return 0, probe{}, false
}
