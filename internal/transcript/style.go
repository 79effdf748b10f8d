package transcript

import (
	"regexp"
	"strings"

	"acpd/internal/escape"
)

// Style is how a session is laid out for people. In either, nothing that a
// user, model or tool wrote can pass for the layout, or control a terminal.
// Text goes through [escape.Controls] first, as a carriage return could start a line.
type Style int

// The styles.
const (
	Markdown Style = iota
	Plain
)

func (s Style) heading(level int, text string) string {
	if s == Markdown {
		return strings.Repeat("#", level) + " " + escape.Markdown(text)
	}
	return strings.Repeat("=", 5-level) + " " + oneLine(text)
}

// label opens a part of a turn. Its name is acpd's own word, and detail is anyone's.
func (s Style) label(name, detail string) string {
	if s == Markdown {
		return strings.TrimSpace("**" + name + "** " + escape.Markdown(detail))
	}
	return strings.TrimSpace(name + " " + oneLine(detail))
}

func (s Style) code(language, text string) string {
	if s == Markdown {
		return escape.CodeBlock(language, text)
	}
	return prefixed("  | ", text)
}

// prose quotes a message. Its code blocks stay such, and all else in it is escaped.
func (s Style) prose(text string) string {
	if text = strings.Trim(text, "\n"); s == Plain {
		return prefixed("  ", text)
	}
	opening := regexp.MustCompile("^ *(`{3,})([\\w+#-]*)[^`]*$")
	var out, code []string
	var fence, language string
	endCode := func() { out, code, fence = append(out, escape.CodeBlock(language, strings.Join(code, "\n"))), nil, "" }
	for line := range strings.SplitSeq(text, "\n") {
		switch bare := strings.TrimSpace(line); {
		case fence != "" && strings.HasPrefix(bare, fence) && strings.Trim(bare, "`") == "":
			endCode()
		case fence != "":
			code = append(code, line)
		case opening.MatchString(line):
			match := opening.FindStringSubmatch(line)
			fence, language = match[1], match[2]
		case strings.HasPrefix(bare, "#"), strings.HasPrefix(bare, "~~~"), bare != "" && strings.Trim(bare, "=-") == "":
			out = append(out, `\`+escape.Markdown(bare))
		default:
			out = append(out, escape.Markdown(line))
		}
	}
	if fence != "" {
		endCode()
	}
	return prefixed("> ", strings.Join(out, "\n"))
}

func prefixed(prefix, text string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		if line == "\n" {
			out.WriteString(strings.TrimRight(prefix, " ") + line)
		} else {
			out.WriteString(prefix + line)
		}
	}
	return strings.TrimSuffix(out.String(), "\n")
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
