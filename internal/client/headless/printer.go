package headless

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"acpd/event"
	"acpd/internal/escape"
)

// Format is what goes to standard output.
type Format string

// The formats.
const (
	Text       Format = "text"        // the model's messages
	JSON       Format = "json"        // one result, at the end
	StreamJSON Format = "stream-json" // each event as it happens, then the result
)

// result is the last line of both JSON formats.
type result struct {
	Type       string           `json:"type"`
	SessionID  string           `json:"session_id,omitempty"`
	StopReason event.StopReason `json:"stop_reason"`
	// Text is the model's last whole message, even if that was blank.
	Text string `json:"text"`
	// Plan is the last that the model submitted.
	Plan  string      `json:"plan,omitempty"`
	Error string      `json:"error,omitempty"`
	Usage event.Usage `json:"usage"`
	// Cost is in US dollars, and left out if the price is unknown.
	Cost float64 `json:"cost,omitempty"`
	// Refused holds the titles of the calls that were denied, or would have needed consent.
	Refused []string `json:"refused,omitempty"`
	// Warnings repeats those on standard error.
	Warnings []string `json:"warnings,omitempty"`
}

// printer folds a turn's events into output.
type printer struct {
	format   Format
	streams  Streams
	terminal bool // standard output is one
	err      error
	result   result

	message strings.Builder
	titles  map[string]string // of the open calls
	roster  event.Roster
}

func newPrinter(format Format, streams Streams) *printer {
	file, isFile := streams.Out.(*os.File)
	return &printer{
		format:   format,
		streams:  streams,
		terminal: isFile && term.IsTerminal(int(file.Fd())),
		result:   result{Type: "result"},
		titles:   map[string]string{},
	}
}

func (p *printer) print(e event.Event) {
	if p.format == StreamJSON {
		p.writeJSON(e)
	}
	switch body := p.roster.Flatten(e.Body).(type) {
	case event.Delta:
		if body.Stream == event.StreamText {
			p.extendMessage(body.Text)
		}
	case event.Replied:
		p.account(body.Usage, body.Cost)
		p.endMessage(true)
	case event.Spent:
		p.account(body.Usage, body.Cost)
	case event.Compacted:
		if body.Cause != event.CauseCommand { // which answers for itself
			p.progress("· " + body.Explain())
		}
	case event.CompactionFailed:
		if body.Cause == event.CauseThreshold && body.Error != "" { // any other is the run's error
			p.remark(body.Explain())
		}
	case event.CommandRan:
		if body.Output != "" {
			p.extendMessage(body.Output)
			p.endMessage(true)
		}
	case event.ReplyDropped:
		p.endMessage(false)
		p.remark("a partial reply is discarded: " + body.Reason)
	case event.TurnEnded:
		p.endMessage(false)
	case event.Notice:
		p.remark(body.Text)
	case event.InputRejected:
		p.remark(body.Explain())
	case event.CallProposed:
		if strings.HasPrefix(body.Call, event.AsidePrefix) { // acpd's own, which speaks for itself
			return
		} else if body.Document != "" {
			p.result.Plan = body.Document
			p.extendMessage(body.Document)
			p.endMessage(true)
		}
		body.Title = p.roster.Title(body)
		p.titles[body.Call] = body.Title
		p.progress("· " + strings.ReplaceAll(strings.TrimSpace(body.Title), "\n", "\n  "))
	case event.CallEnded:
		p.endCall(body)
	}
}

func (p *printer) account(usage event.Usage, cost float64) {
	p.result.Usage = p.result.Usage.Plus(usage)
	p.result.Cost += cost
}

func (p *printer) endCall(e event.CallEnded) {
	title, shown := p.titles[e.Call]
	delete(p.titles, e.Call)
	why := strings.TrimSpace(event.PlainText(e.Content))
	switch {
	case e.Refused:
		p.result.Refused = append(p.result.Refused, title)
		p.remark(fmt.Sprintf("refused %q. %s", title, why))
	case e.Failed && shown:
		if e.Exit != nil { // how a command ended comes after its output
			why = why[strings.LastIndex(why, "\n")+1:]
		}
		title, _, _ = strings.Cut(title, "\n")
		why, _, _ = strings.Cut(why, "\n")
		p.progress(fmt.Sprintf("✗ %.60s: %.200s", title, why))
	}
}

func (p *printer) progress(text string) {
	if p.format == Text {
		fmt.Fprintln(p.streams.Err, escape.Controls(text))
	}
}

// extendMessage streams to a person. A pipe gets each message when it is
// whole, since a fragment that a retry replaces cannot be taken back.
func (p *printer) extendMessage(text string) {
	p.message.WriteString(text)
	if p.format == Text && p.terminal {
		p.write(escape.Controls(text))
	}
}

func (p *printer) endMessage(whole bool) {
	text := p.message.String()
	p.message.Reset()
	if whole {
		p.result.Text = text
	}
	if strings.TrimSpace(text) == "" {
		return
	}
	if p.format != Text || !whole && !p.terminal {
		return
	}
	if !p.terminal {
		p.write(text)
	}
	if !strings.HasSuffix(text, "\n") {
		p.write("\n")
	}
}

func (p *printer) finish(reason event.StopReason, err error) {
	if p.result.StopReason = reason; err != nil {
		p.result.Error = err.Error()
	}
	if p.format != Text {
		p.writeJSON(p.result)
	}
}

func (p *printer) remark(text string) {
	p.result.Warnings = append(p.result.Warnings, text)
	fmt.Fprintln(p.streams.Err, "acpd:", escape.Controls(text))
}

func (p *printer) write(text string) {
	if p.err == nil {
		_, p.err = io.WriteString(p.streams.Out, text)
	}
}

func (p *printer) writeJSON(value any) {
	if p.err == nil {
		encoder := json.NewEncoder(p.streams.Out)
		encoder.SetEscapeHTML(false)
		p.err = encoder.Encode(value)
	}
}
