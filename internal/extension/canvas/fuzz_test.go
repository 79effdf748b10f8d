package canvas

import (
	"encoding/json"
	"errors"
	"slices"
	"testing"

	"acpd/actor"
)

// FuzzEdits checks that edits are refused as invalid or leave a sound canvas,
// in which every node could be set to what it already is.
func FuzzEdits(f *testing.F) {
	f.Add(`[{"op":"add","id":"A","text":"a"},{"op":"add","id":"g","kind":"generation","output":"video","seconds":4},{"op":"link","from":"a","to":"g"}]`)
	f.Add(`[{"op":"add","id":"a","artifactId":"x","x":-5},{"op":"add","id":"b"},{"op":"link","from":"a","to":"b"},{"op":"remove","id":"a"}]`)
	f.Add(`[{"op":"add","id":"a"},{"op":"set","id":"a","width":40,"y":1000000},{"op":"rename","text":" a\nb "},{"op":"unlink"}]`)
	f.Fuzz(func(t *testing.T, text string) {
		var edits []Edit
		if json.Unmarshal([]byte(text), &edits) != nil {
			return
		}
		for i, e := range edits {
			if e.Artifact != "" {
				edits[i].mime = []string{"video/mp4", "image/png"}[len(e.Artifact)%2]
			}
		}
		var c Canvas
		if err := c.apply(edits); err != nil {
			if _, invalid := errors.AsType[*actor.Invalid](err); !invalid {
				t.Fatalf("refused with %v", err)
			}
			return
		}
		for i, n := range c.Nodes {
			if c.node(n.ID) != &c.Nodes[i] || kindOf(n.MIME) != n.Kind && (n.Kind == Image || n.Kind == Video || n.Artifact != "") {
				t.Errorf("%+v is there twice, or has the wrong file", n)
			}
			if err := c.apply([]Edit{{Op: "set", ID: n.ID}}); err != nil || c.Nodes[i] != n {
				t.Errorf("%+v cannot stay as it is: %v", n, err)
			}
		}
		for i, edge := range c.Edges {
			from, to := c.node(edge.From), c.node(edge.To)
			if from == nil || to == nil || from == to || slices.Index(c.Edges, edge) != i || to.Kind == Generation && from.Kind != Text && from.Kind != Image {
				t.Errorf("%+v joins %+v and %+v, or is there twice", edge, from, to)
			}
		}
	})
}
