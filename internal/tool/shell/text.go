package shell

import (
	"bytes"
	"regexp"
	"strings"
	"unicode/utf8"
)

// escapeSequence matches a terminal's control sequences (colours, cursor
// moves), its commands (titles, links) and its short escapes.
const escapeSequence = `\x1b(\[[0-?]*[ -/]*[@-~]|\][^\a\x1b\n]*(\a|\x1b\\)|[ -/]*[0-~])`

// plainText returns output as valid UTF-8, without what only a terminal understands.
func plainText(p []byte) string {
	if bytes.IndexByte(p, '\x1b') >= 0 {
		// Compiled here, since work at start-up is paid again by every supervisor.
		p = regexp.MustCompile(escapeSequence).ReplaceAll(p, nil)
	}
	return strings.Map(func(r rune) rune {
		if isNoise(r) {
			return utf8.RuneError
		}
		return r
	}, string(p))
}

// isBinary tolerates some noise, as in Latin-1 text or the output of find -print0.
func isBinary(p []byte) bool {
	noise := 0
	for _, r := range string(p) {
		if isNoise(r) {
			noise++
		}
	}
	return noise > max(16, len(p)/10)
}

// isNoise reports an invalid byte, or a control character that text does not use.
func isNoise(r rune) bool {
	return r == utf8.RuneError || r < '\a' || r > '\r' && r < ' ' && r != '\x1b'
}

// A cut moves to a line break if there is one this near.
const lineReach = 512

// trimEnd tidies the end of a piece that was cut from longer output.
func trimEnd(p []byte) []byte {
	if i := bytes.LastIndexByte(p, '\n'); i >= 0 && len(p)-i <= lineReach {
		return p[:i+1]
	}
	return wholeRunes(p)
}

// trimStart tidies the start of a piece that was cut from longer output.
func trimStart(p []byte) []byte {
	if i := bytes.IndexByte(p, '\n'); i >= 0 && i < lineReach {
		return p[i+1:]
	}
	for i := range min(len(p), utf8.UTFMax) {
		if utf8.RuneStart(p[i]) {
			return p[i:]
		}
	}
	return p
}

// wholeRunes drops an unfinished character from the end of p.
func wholeRunes(p []byte) []byte {
	for i := len(p) - 1; i >= max(0, len(p)-utf8.UTFMax); i-- {
		if utf8.RuneStart(p[i]) && !utf8.FullRune(p[i:]) {
			return p[:i]
		}
	}
	return p
}
