// Package canvas keeps boards of text, images and videos, which the user and the agent edit together. See docs/canvas.md.
package canvas

import (
	"fmt"
	"slices"
	"time"

	"acpd/actor"
)

// Canvas is one board.
type Canvas struct {
	Summary
	Nodes []Node `json:"nodes"`
	Edges []Edge `json:"edges"`
	// Cost is what its generations have cost, in US dollars, with an estimate for each that is running.
	Cost float64 `json:"cost,omitempty"`
}

// Summary is what a list shows of a canvas.
type Summary struct {
	ID    string `json:"canvasId"`
	Title string `json:"title"`
	// Dir is its project, with links resolved.
	Dir string `json:"cwd"`
	// Revision rises with every change. An edit must name the present one.
	Revision int       `json:"revision"`
	Updated  time.Time `json:"updatedAt"`
	// Problem says why it cannot be read.
	Problem string `json:"problem,omitempty"`
}

// Kind is what a node holds.
type Kind string

// The kinds. A generation makes an image or a video of what is linked to it.
const (
	Text       Kind = "text"
	Image      Kind = "image"
	Video      Kind = "video"
	Generation Kind = "generation"
)

// Node is one card. Its place and size are in CSS pixels.
type Node struct {
	ID     string `json:"id"`
	Kind   Kind   `json:"kind"`
	X      int    `json:"x"`
	Y      int    `json:"y"`
	Width  int    `json:"width"`
	Height int    `json:"height"`
	// Text is a caption on an image or video, and the end of the prompt on a generation.
	Text     string `json:"text,omitempty"`
	Artifact string `json:"artifactId,omitempty"`
	MIME     string `json:"mimeType,omitempty"`

	// The rest is for a generation. An empty Model is the one in config.toml.
	Output  Kind     `json:"output,omitempty"`
	Model   string   `json:"model,omitempty"`
	Size    string   `json:"size,omitempty"`
	Seconds int      `json:"seconds,omitempty"`
	Attempt *Attempt `json:"attempt,omitempty"`
}

// Attempt is a generation's latest.
type Attempt struct {
	ID      string    `json:"id"`
	State   State     `json:"state"`
	Started time.Time `json:"startedAt"`
	Error   string    `json:"error,omitempty"`
	// Job is the provider's id of a video, by which one that was cut off can still be fetched there.
	Job string `json:"job,omitempty"`
}

// State is how an attempt went.
type State string

// The states.
const (
	Running     State = "running"
	Done        State = "done"
	Failed      State = "failed"
	Cancelled   State = "cancelled"
	Interrupted State = "interrupted"
)

// Edge leads from one node to another.
type Edge struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// Stale is the error for an edit of a revision that is no longer the present one. Nothing was changed.
type Stale struct{ Revision int }

func (s *Stale) Error() string {
	return fmt.Sprintf("the canvas has changed, and is now at revision %d; read it again, and then edit that", s.Revision)
}

func refuse(format string, args ...any) error {
	return &actor.Invalid{Reason: fmt.Sprintf(format, args...)}
}

// node returns nil if there is none.
func (c *Canvas) node(id string) *Node {
	if i := slices.IndexFunc(c.Nodes, func(n Node) bool { return n.ID == id }); i >= 0 {
		return &c.Nodes[i]
	}
	return nil
}

func (n *Node) running() bool { return n != nil && n.Attempt != nil && n.Attempt.State == Running }

const (
	usualWidth, usualHeight = 260, 200
	gap                     = 60
)

// place puts a node at the first free spot from a point downwards.
func (c *Canvas) place(n *Node, x, y int) {
	n.X, n.Y = x, y
	for _, other := range slices.SortedFunc(slices.Values(c.Nodes), func(a, b Node) int { return a.Y - b.Y }) {
		if other.X < n.X+n.Width && n.X < other.X+other.Width && other.Y < n.Y+n.Height && n.Y < other.Y+other.Height {
			n.Y = other.Y + other.Height + gap/2
		}
	}
}
