package canvas

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"acpd/event"
	"acpd/internal/plainjson"
	"acpd/internal/tool/picture"
	"acpd/toolbridge"
)

var (
	//go:embed canvas_read.md
	readDescription string
	//go:embed canvas_edit.md
	editDescription string
)

// A model is shown no more than this of a canvas's texts, unless it asks for a node.
const textBudget = 40 << 10

type (
	readArguments struct {
		Canvas string `json:"canvas,omitempty" jsonschema_description:"Its id."`
		Node   string `json:"node,omitempty"`
	}
	editArguments struct {
		Canvas   string     `json:"canvas,omitempty"`
		Revision int        `json:"revision,omitempty"`
		Edits    []toolEdit `json:"edits" jsonschema:"minItems=1"`
	}
	toolEdit struct {
		Change
		FilePath string `json:"file_path,omitempty" jsonschema_description:"The image or video that a node is to hold."`
	}
)

// project is the canvases that one session may see.
type project struct {
	*Manager
	dir string
}

// Tools returns those of a session in a resolved directory.
func (m *Manager) Tools(dir string) []toolbridge.Tool {
	p := project{m, dir}
	return []toolbridge.Tool{
		toolbridge.New("canvas_read", strings.TrimSpace(readDescription), p.planRead).Deferred(),
		toolbridge.New("canvas_edit", strings.TrimSpace(editDescription), p.planEdit).Deferred(),
	}
}

func (p project) get(id string) (Canvas, error) {
	c, err := p.Get(id)
	if err == nil && c.Dir != p.dir {
		return Canvas{}, refuse("there is no canvas %.64q in this project", id)
	}
	return c, err
}

func (p project) planRead(_ toolbridge.Workspace, args readArguments) (toolbridge.Action, error) {
	return toolbridge.Action{
		Title: strings.TrimSpace("Read canvas " + args.Canvas), Kind: event.KindRead,
		Access: []toolbridge.Access{{Verb: toolbridge.Attend}},
		Run: func(context.Context, func(string)) (event.Result, error) {
			if args.Canvas == "" {
				all, err := p.List(p.dir)
				return asJSON(all), err
			}
			c, err := p.get(args.Canvas)
			if err != nil {
				return event.Result{}, err
			} else if args.Node != "" {
				return p.show(c, args.Node)
			}
			return asJSON(c.abridged()), nil
		},
	}, nil
}

func (p project) show(c Canvas, id string) (event.Result, error) {
	n := c.node(strings.ToLower(id))
	if n == nil {
		return event.Result{}, fmt.Errorf("there is no node %.64q", id)
	}
	result := asJSON(n)
	if n.Artifact != "" {
		result.Content = append(result.Content, event.Text("Its file is "+filepath.Join(p.folder(c.ID).Dir, n.Artifact)))
	}
	if n.Kind != Image {
		return result, nil
	}
	image, err := p.readImage(c.ID, n.Artifact)
	if err != nil {
		return result, err
	}
	shown, err := picture.Fit(image.Data)
	if err != nil {
		shown.Content = event.Text("It cannot be shown: " + err.Error())
	}
	result.Content = append(result.Content, shown.Content)
	return result, nil
}

func (c Canvas) abridged() Canvas {
	for i, n := range c.Nodes {
		if most := textBudget / len(c.Nodes); len(n.Text) > most {
			c.Nodes[i].Text = strings.ToValidUTF8(n.Text[:most], "") + "… (read this node for the rest)"
		}
	}
	return c
}

func asJSON(v any) event.Result {
	return event.Result{Content: []event.Content{event.Text(string(plainjson.Of(v)))}}
}

// planEdit needs consent for what would destroy the user's work, which no rewind brings back.
func (p project) planEdit(ws toolbridge.Workspace, args editArguments) (toolbridge.Action, error) {
	action := toolbridge.Action{Title: "Make a canvas", Kind: event.KindOther, Access: []toolbridge.Access{{Verb: toolbridge.Attend}}}
	var destroyed []string
	for i, e := range args.Edits {
		if e.FilePath != "" {
			args.Edits[i].FilePath = ws.Abs(e.FilePath)
			action.Access = append(action.Access, toolbridge.Access{Verb: toolbridge.Read, Target: args.Edits[i].FilePath})
		}
		moves := toolEdit{Op: "set", ID: e.ID, X: e.X, Y: e.Y, Width: e.Width, Height: e.Height}
		if e.Op != "add" && e.Op != "link" && e != moves {
			destroyed = append(destroyed, strings.TrimSpace(e.Op+" "+cmp.Or(e.ID, e.From)))
		}
	}
	if args.Canvas != "" {
		c, err := p.get(args.Canvas)
		if action.Title = "Arrange the canvas " + c.Title; err != nil {
			return action, err
		}
		if len(destroyed) > 0 {
			action.Title = fmt.Sprintf("Change the canvas %s: %s", c.Title, strings.Join(destroyed, ", "))
			action.Access = append(action.Access, toolbridge.Access{Verb: "change", Target: "a canvas"})
		}
	}
	action.Run = func(context.Context, func(string)) (event.Result, error) {
		c, err := p.edit(args)
		if err != nil {
			return event.Result{}, err
		}
		return asJSON(c.abridged()), nil
	}
	return action, nil
}

func (p project) edit(args editArguments) (c Canvas, err error) {
	edits := make([]Edit, len(args.Edits))
	for i, e := range args.Edits {
		edits[i] = Edit{Change: e.Change, path: e.FilePath}
	}
	if args.Canvas != "" {
		return p.Edit(args.Canvas, args.Revision, edits)
	}
	fresh, err := p.Create(p.dir, "")
	if err != nil {
		return c, err
	}
	if c, err = p.Edit(fresh.ID, fresh.Revision, edits); err != nil {
		err = errors.Join(err, p.Delete(fresh.ID))
	}
	return c, err
}
