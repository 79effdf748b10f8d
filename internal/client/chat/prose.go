package chat

import (
	"strings"

	"acpd/internal/client/chat/tty"
	"acpd/internal/client/remote"
)

// longestUnfinished bounds how much of a line is drawn anew with each piece of it.
const longestUnfinished = 4 << 10

// message tells one from another. A reply's thought and text have one id.
type message struct {
	speaker remote.Speaker
	id      string
}

// prose lays out messages as they stream, with as much Markdown as can be told from one line.
type prose struct {
	screen  *tty.Screen
	current message
	pending []byte // the line that has not ended
	// begun says that the message has shown a line, and blank that an empty one waits for the next.
	begun, blank bool
	// fences holds the line that opened each message's code block, as a command's answer may interrupt one.
	fences map[message]string
}

// isOwn reports whether the message is acpd's, and not the model's.
func (p *prose) isOwn() bool { return strings.HasPrefix(p.current.id, "acpd_") }

func (p *prose) add(out *[]tty.Line, chunk remote.Chunk) {
	if next := (message{chunk.Speaker, chunk.MessageID}); next != p.current {
		apart := p.blank && !p.begun
		p.finish(out)
		p.current, p.blank = next, apart
	}
	if chunk.Speaker == remote.User { // whose chunks are whole blocks
		*out = append(*out, promptLines(chunk.Content.String())...)
		return
	}
	for piece := range strings.Lines(chunk.Content.String()) {
		if p.pending = append(p.pending, piece...); strings.HasSuffix(piece, "\n") {
			p.endLine(out)
		}
	}
}

// setApart puts an empty line before the next message.
func (p *prose) setApart() { p.blank = true }

// finish ends the message, as something else is to be shown.
func (p *prose) finish(out *[]tty.Line) {
	if len(p.pending) > 0 {
		p.endLine(out)
	}
	p.begun, p.blank = false, false
}

func (p *prose) endLine(out *[]tty.Line) {
	text := strings.TrimRight(string(p.pending), "\r\n")
	p.pending = nil
	if strings.TrimSpace(text) == "" && p.fences[p.current] == "" {
		p.blank = p.blank || p.begun
		return
	}
	rows, fence := p.layOut(text)
	if p.fences == nil {
		p.fences = map[message]string{}
	}
	*out, p.fences[p.current], p.begun, p.blank = append(*out, rows...), fence, true, false
}

func (p *prose) unfinished() (rows []tty.Line) {
	tail := p.pending[max(len(p.pending)-longestUnfinished, 0):]
	text := strings.TrimRight(strings.ToValidUTF8(string(tail), ""), "\r")
	if strings.TrimSpace(text) == "" {
		return nil
	}
	lines, _ := p.layOut(text)
	for _, line := range lines {
		rows = append(rows, line.Cut(p.screen.Columns())...)
	}
	return rows
}

// layOut returns the rows of a line, and the fence that is open after it. Code is not wrapped, so that it can be copied.
func (p *prose) layOut(text string) (rows []tty.Line, fence string) {
	if p.blank {
		rows = append(rows, nil)
	}
	columns, trimmed, open := p.screen.Columns(), strings.TrimSpace(text), p.fences[p.current]
	ticks, language := cutFence(trimmed)
	openTicks, openLanguage := cutFence(open)
	switch {
	case p.current.speaker == remote.Thought:
		for _, row := range (tty.Line{{Style: tty.Faint, Text: text}}).Wrap(columns - 2) {
			rows = append(rows, append(tty.Line{{Style: tty.Faint, Text: "┊ "}}, row...))
		}
		return rows, ""
	case open == "" && ticks >= 3 && !strings.Contains(language, "`"):
		return append(rows, tty.Line{{Style: tty.Faint, Text: text}}), trimmed
	case open == "":
		return append(rows, inline(text).Wrap(columns)...), ""
	case ticks >= openTicks && language == "":
		return append(rows, tty.Line{{Style: tty.Faint, Text: text}}), ""
	case openLanguage == "diff":
		return append(rows, tty.Line{{Style: diffStyle(text), Text: text}}), open
	}
	return append(rows, tty.Line{{Text: text}}), open
}

func cutFence(line string) (ticks int, rest string) {
	rest = strings.TrimLeft(line, "`")
	return len(line) - len(rest), rest
}

// inline styles headings, bold text and code, and undoes the escapes that acpd's own messages have. It hides no other character.
func inline(text string) (line tty.Line) {
	style := tty.Plain
	if title := strings.TrimLeft(text, "#"); title != text && strings.HasPrefix(title, " ") {
		style = tty.Bold
	}
	var run strings.Builder
	flush := func() {
		line = append(line, tty.Span{Style: style, Text: run.String()})
		run.Reset()
	}
	base, inBold := style, false
	for previous := byte(' '); text != ""; {
		n := 1
		switch ticks, rest := cutFence(text); {
		case len(text) > 1 && text[0] == '\\' && strings.IndexByte("\\[<*`_~&", text[1]) >= 0:
			run.WriteByte(text[1])
			n = 2
		case ticks > 0:
			if n = ticks; strings.Contains(rest, text[:ticks]) {
				n += strings.Index(rest, text[:ticks]) + ticks
			}
			flush()
			line = append(line, tty.Span{Style: tty.Cyan, Text: text[:n]})
		case inBold && strings.HasPrefix(text, "**"):
			flush()
			style, inBold, n = base, false, 2
		case opensBold(previous, text):
			flush()
			style, inBold, n = tty.Bold, true, 2
		default:
			run.WriteByte(text[0])
		}
		previous, text = text[n-1], text[n:]
	}
	flush()
	return line
}

// opensBold does not hold in a glob such as src/**/*.go, or in 2**8.
func opensBold(previous byte, text string) bool {
	rest, ok := strings.CutPrefix(text, "**")
	return ok && (previous == ' ' || previous == '(') && strings.Index(rest, "**") > 0 && rest[0] != ' ' && rest[0] != '/'
}
