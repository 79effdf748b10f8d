package channel

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"acpd/internal/client/remote"
	"acpd/internal/words"
)

const (
	maxSeen    = 1000
	maxWaiting = 32
	// maxImageBytes is for all of a message's images, which must fit into one message of ACP's as base64.
	maxImageBytes = 40 << 20
)

const help = "Send me text or images. `/stop` ends what I am doing, and `/new` starts a new session. acpd's own commands work too, such as `/status`, `/diff` and `/steer`."

// take deals with a message, or leaves it in the inbox.
func (c *chat) take(m Message) {
	if slices.Contains(c.Seen, m.ID) {
		return
	}
	c.Seen = append(c.Seen[max(0, len(c.Seen)+1-maxSeen):], m.ID)
	c.changed, c.dormant, m.Text = true, false, strings.TrimSpace(m.Text)

	name, rest := commandOf(m.Text)
	number, _ := strconv.Atoi(name)
	switch {
	case name == "stop":
		wasBusy := c.stop()
		switch {
		case len(c.Held) > 0:
			c.tell(m, fmt.Sprintf("Stopped. Messages that are held: %d. Send `/queue run` to run them, or `/queue clear` to drop them.", len(c.Held)))
		case wasBusy:
			c.tell(m, "Stopped.")
		default:
			c.tell(m, "Nothing is running.")
		}
	case name == "queue" && len(c.Held) > 0 && strings.EqualFold(rest, "run"):
		c.Inbox, c.Held = slices.Concat(c.Held, c.Inbox), nil
	case name == "queue" && len(c.Held) > 0 && strings.EqualFold(rest, "clear"):
		c.Held = nil
		c.tell(m, "The held messages are dropped.")
	case name == "new":
		c.renew(m)
		if m.Text = rest; rest != "" || len(m.Images) > 0 {
			c.enqueue(m)
		}
	case number > 0 && number <= c.Questions:
		c.answer(m, number, rest)
	case m.Unreadable != "":
		c.tell(m, "I take only text and images, and this message holds: "+m.Unreadable+".")
	case name == "help", m.Text == "" && len(m.Images) == 0:
		c.tell(m, help)
	case c.visit != nil && c.visit.question != nil && !c.visit.isCommand(m):
		c.interject(m)
	default:
		c.enqueue(m)
	}
}

// commandOf returns no name for text that does not begin with a slash.
func commandOf(text string) (name, rest string) {
	first, rest := words.Cut(text)
	if name, slashed := strings.CutPrefix(first, "/"); slashed {
		return strings.ToLower(name), rest
	}
	return "", text
}

// enqueue goes by the time of writing, as messages that come close together can overtake each other.
func (c *chat) enqueue(m Message) {
	if len(c.Inbox)+len(c.Held) >= maxWaiting {
		c.tell(m, fmt.Sprintf("I have not taken this message, as %d are waiting already. Send it again later, or send `/stop` and `/queue clear`.", maxWaiting))
		return
	}
	c.Inbox = append(c.Inbox, m)
	slices.SortStableFunc(c.Inbox, func(a, b Message) int { return a.Time.Compare(b.Time) })
	if v := c.visit; v != nil && v.busy() && !v.stopped && !v.isCommand(m) {
		c.tell(m, "I will get to this next. `/steer TEXT` adds to what I am doing, and `/stop` ends it.")
	}
}

// stop cancels the turn and holds the inbox. It reports whether a turn was running.
func (c *chat) stop() bool {
	v := c.visit
	c.Held, c.Inbox = append(c.Held, c.Inbox...), nil
	running := c.Position != "" && (v == nil || v.busy() || v.phase == opening)
	if running {
		c.agent.Cancel(c.Session)
	}
	if v != nil && v.phase == downloading {
		v.cancelDownload()
	}
	if running && v != nil {
		v.stopped, v.question = true, nil
		c.flush()
	}
	return running
}

func (c *chat) renew(m Message) {
	if wasBusy := c.stop(); len(c.Held) > 0 {
		c.tell(m, fmt.Sprintf("Stopped. Messages that were waiting, and will not run: %d.", len(c.Held)))
	} else if wasBusy {
		c.tell(m, "Stopped.")
	}
	c.Held = nil
	if c.visit != nil && c.Session != "" {
		c.agent.Unfollow(c.Session, func(error) {})
	}
	c.visit, c.Session, c.Position, c.Unconfirmed = nil, "", "", false
	c.tell(m, "This is a new session.")
}

// download makes a prompt of a message.
func download(ctx context.Context, from Platform, m Message) (prompt []remote.Content, _ error) {
	if m.Text != "" {
		prompt = remote.Text(m.Text)
	}
	size := 0
	for _, key := range m.Images {
		data, err := from.Image(ctx, m.ID, key)
		if err != nil {
			return nil, fmt.Errorf("an image could not be downloaded: %w", err)
		} else if size += len(data); size > maxImageBytes {
			return nil, fmt.Errorf("its images are over %d MiB", maxImageBytes>>20)
		}
		prompt = append(prompt, remote.Content{Type: "image", MIMEType: http.DetectContentType(data), Data: data})
	}
	return prompt, nil
}
