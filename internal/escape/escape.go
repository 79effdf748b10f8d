// Package escape keeps text from users, files and models from being rendered as Markdown, or obeyed by a terminal.
package escape

import (
	"html"
	"strings"
	"unicode"
)

// Markdown escapes text for use within a line. It leaves the characters that cannot be markup
// where they stand, such as the underscore of read_file, since some clients show Markdown as it is.
func Markdown(text string) string {
	var escaped strings.Builder
	previous := ' '
	for index, r := range text {
		switch {
		case r == '\n' || r == '\r':
			r = ' '
		case strings.ContainsRune("\\[<*`", r),
			r == '_' && !unicode.IsLetter(previous) && !unicode.IsDigit(previous), // it could open emphasis
			r == '~' && !unicode.IsSpace(previous),                                // it could close a strikethrough
			r == '&' && startsWithEntity(text[index:]):
			escaped.WriteByte('\\')
		}
		escaped.WriteRune(r)
		if r != '_' { // a run of underscores is one delimiter
			previous = r
		}
	}
	return escaped.String()
}

func startsWithEntity(text string) bool {
	const maxEntityBytes = 34
	name, _, terminated := strings.Cut(text[:min(len(text), maxEntityBytes)], ";")
	return terminated && html.UnescapeString(name+";") != name+";"
}

// MarkdownLines is [Markdown] for text whose line breaks are kept.
func MarkdownLines(text string) string {
	lines := strings.Split(text, "\n")
	for index, line := range lines {
		lines[index] = Markdown(line)
	}
	return strings.Join(lines, "  \n")
}

// CodeBlock puts text in a code block, with a fence that the text cannot close.
func CodeBlock(language, text string) string {
	longest := 2
	for run := range strings.FieldsFuncSeq(text, func(r rune) bool { return r != '`' }) {
		longest = max(longest, len(run))
	}
	fence := strings.Repeat("`", longest+1)
	return fence + language + "\n" + strings.TrimSuffix(text, "\n") + "\n" + fence
}

// Controls drops carriage returns, and replaces the other control characters but for newlines and tabs.
// That includes those which reorder text, by which a command can be made to read as another.
func Controls(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\r':
			return -1
		case unicode.IsControl(r) && r != '\n' && r != '\t', r >= '\u202a' && r <= '\u202e', r >= '\u2066' && r <= '\u2069':
			return unicode.ReplacementChar
		}
		return r
	}, text)
}
