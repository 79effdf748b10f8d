package canvas

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/rs/zerolog"

	"acpd/event"
	"acpd/internal/artifact"
	"acpd/internal/extension/canvas/media"
	"acpd/internal/guard"
	"acpd/internal/record"
)

const cutOff = "acpd stopped during this. It was not sent again, as the provider may have charged for it."

// generation is an attempt that this process makes.
type generation struct {
	manager *Manager
	canvas  string
	node    Node
	order   media.Order
	// cost is in US dollars: the order's estimate, until the provider reports the real one.
	cost float64
}

// Generate sends a node's order to its provider, and returns once the canvas says so. The result becomes
// a new node. revision must be the present one, so that what is paid for is what the user saw.
func (m *Manager) Generate(ctx context.Context, id, node string, revision int) (Canvas, error) {
	c, err := m.Get(id)
	if err != nil {
		return c, err
	}
	g, node := &generation{manager: m, canvas: id}, strings.ToLower(node)
	if c.Revision != revision {
		return c, &Stale{c.Revision}
	} else if err := g.prepare(ctx, &c, node); err != nil {
		return c, err
	}
	limit, err := m.host.SpendingLimit()
	if err != nil {
		return c, err
	}
	if reason := limit.Check("canvas", c.Cost, g.order.Route); reason != "" {
		return c, refuse("%s", reason)
	}
	g.cost = g.order.EstimateCost()
	err = m.with(id, func(e *entry) (err error) {
		if e.Value.Revision != revision {
			return &Stale{e.Value.Revision}
		}
		e.Value.Cost += g.cost // before the order, so that a crash or a concurrent generation cannot miss it
		e.Value.node(node).Attempt = new(*g.node.Attempt)
		err = e.Begin(m.work, g.node.Attempt.ID, func() error { return revise(e) }, g.run)
		c = e.Value
		return err
	})
	return c, err
}

// Cancel stops waiting for a generation, in any process. The provider may charge for it all the same.
func (m *Manager) Cancel(id, node string) (Canvas, error) {
	return m.change(id, func(e *entry) error {
		n := e.Value.node(strings.ToLower(node))
		if !n.running() {
			return refuse("no generation %.64q is running", node)
		}
		n.Attempt.State = Cancelled
		return nil
	})
}

// prepare gathers what is linked to a node, in the order in which it was linked.
func (g *generation) prepare(ctx context.Context, c *Canvas, id string) (err error) {
	n := c.node(id)
	if n == nil || n.Kind != Generation {
		return refuse("there is no generation node %.64q", id)
	} else if n.running() {
		return refuse("that generation is still running")
	}
	g.node, g.order = *n, media.Order{Video: n.Output == Video, Size: n.Size, Seconds: n.Seconds}
	g.node.Attempt = &Attempt{ID: event.NewID(), State: Running, Started: time.Now()}
	var texts, images []string
	for _, edge := range c.Edges {
		switch from := c.node(edge.From); {
		case edge.To != id || from == nil:
		case from.Kind == Text:
			texts = append(texts, strings.TrimSpace(from.Text))
		case from.Kind == Image:
			images = append(images, from.Artifact)
		}
	}
	texts = slices.DeleteFunc(append(texts, strings.TrimSpace(n.Text)), func(text string) bool { return text == "" })
	if g.order.Prompt = strings.Join(texts, "\n\n"); len(texts) == 0 {
		return refuse("the generation has no prompt; write in it, or link a text to it")
	} else if most := g.order.MaxImages(); len(images) > most {
		return refuse("%d images are linked to it, and it takes %d", len(images), most)
	}
	for _, id := range images {
		image, err := g.manager.readImage(g.canvas, id)
		if err != nil {
			return err
		}
		g.order.Images = append(g.order.Images, image)
	}
	g.order.Route, err = g.manager.host.Route(ctx, n.Output, n.Model)
	return err
}

func (m *Manager) readImage(canvas, id string) (media.Image, error) {
	file, a, err := artifact.Open(m.Folders(canvas), id)
	if err != nil {
		return media.Image{}, fmt.Errorf("an image cannot be read: %w", err)
	}
	defer file.Close()
	if a.Size > media.MaxImage {
		return media.Image{}, refuse("an image of %d MiB is over the limit of %d MiB", a.Size>>20, media.MaxImage>>20)
	}
	data, err := io.ReadAll(file)
	return media.Image{MIME: a.MIME, Data: data}, err
}

func (g *generation) run(ctx context.Context, release func()) {
	m := g.manager
	ctx, stop := m.records.While(ctx, g.canvas, func(c Canvas) bool { return g.attemptIn(&c) != nil })
	defer stop()
	made, failure := guard.Get(ctx, "a generation", func() (artifact.Artifact, error) { return g.make(ctx) })
	err := m.records.With(g.canvas, func(e *entry) error {
		defer release() // so that whoever sees it over can start the next
		attempt := g.attemptIn(&e.Value)
		correction := g.cost - g.order.EstimateCost()
		e.Value.Cost = max(e.Value.Cost+correction, 0)
		switch {
		case failure == nil: // it has been paid for, so it is kept even if it was cancelled just now
			e.Value.addResult(g.node, made)
			if attempt != nil {
				attempt.State = Done
			}
		case attempt == nil && correction == 0:
			return nil
		case attempt == nil:
		case ctx.Err() != nil:
			attempt.State, attempt.Error = Interrupted, cutOff
		default:
			attempt.State, attempt.Error = Failed, failure.Error()
		}
		return revise(e)
	})
	if err != nil && !errors.Is(err, record.ErrNotFound) {
		zerolog.Ctx(ctx).Warn().Err(err).Str("canvas", g.canvas).Msg("cannot store how a generation went")
	}
}

func (g *generation) make(ctx context.Context) (made artifact.Artifact, err error) {
	g.order.Billed = func(cost float64) { g.cost = cost }
	g.order.Accepted = func(job string) {
		_, _ = g.manager.change(g.canvas, func(e *entry) error { // the video matters more than its id
			if attempt := g.attemptIn(&e.Value); attempt != nil {
				attempt.Job = job
			}
			return nil
		})
	}
	err = g.order.Make(ctx, func(content io.Reader) error {
		draft, err := artifact.Write(g.manager.folder(g.canvas).Dir, content)
		defer draft.Discard()
		if made = draft.Artifact; err != nil {
			return err
		} else if kindOf(made.MIME) != g.node.Output {
			return fmt.Errorf("the provider sent %s, which is no %s", made.MIME, g.node.Output)
		}
		return draft.Keep()
	})
	return made, err
}

// attemptIn returns nil once it has been cancelled, or its node removed.
func (g *generation) attemptIn(c *Canvas) *Attempt {
	if n := c.node(g.node.ID); n.running() && n.Attempt.ID == g.node.Attempt.ID {
		return n.Attempt
	}
	return nil
}

func (c *Canvas) addResult(of Node, made artifact.Artifact) {
	result := Node{ID: event.NewID()[:8], Kind: of.Output, Width: usualWidth, Height: usualWidth, Artifact: made.ID, MIME: made.MIME}
	if now := c.node(of.ID); now != nil {
		of, c.Edges = *now, append(c.Edges, Edge{of.ID, result.ID})
	}
	c.place(&result, of.X+of.Width+gap, of.Y)
	c.Nodes = append(c.Nodes, result)
}
