package browser

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/chromedp/cdproto/accessibility"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/dom"

	"acpd/internal/tool/webpage"
)

const maxIndent = 16

// item is one line of a snapshot.
type item struct {
	element
	ref     string
	depth   int
	value   string
	states  []string
	focused bool
}

// outliner turns the accessibility tree into items, without what is only layout.
type outliner struct {
	view  view
	items []item
}

// tree is one frame's accessibility tree.
type tree struct {
	frame cdp.FrameID
	nodes map[accessibility.NodeID]*accessibility.Node
}

func outline(ctx context.Context, v view) ([]item, error) {
	o := outliner{view: v}
	err := o.addFrame(ctx, v.tab.frame, 0)
	return o.items, err
}

func (o *outliner) addFrame(ctx context.Context, frame cdp.FrameID, depth int) error {
	full, err := ask(ctx, o.view.tab.line, accessibility.GetFullAXTree, accessibility.GetFullAXTreeParams{FrameID: frame})
	if err != nil || len(full.Nodes) == 0 {
		return err
	}
	t := tree{frame, make(map[accessibility.NodeID]*accessibility.Node, len(full.Nodes))}
	for _, n := range full.Nodes {
		t.nodes[n.NodeID] = n
	}
	return o.addChildren(ctx, t, full.Nodes[0], depth, "")
}

// addChildren takes the name of the item above, which its own text would only repeat.
func (o *outliner) addChildren(ctx context.Context, t tree, parent *accessibility.Node, depth int, said string) error {
	for _, id := range parent.ChildIDs {
		if child := t.nodes[id]; child != nil {
			if err := o.add(ctx, t, child, depth, said); err != nil {
				return err
			}
		}
	}
	return nil
}

func (o *outliner) add(ctx context.Context, t tree, n *accessibility.Node, depth int, said string) error {
	it := item{
		node: node{o.view.tab, t.frame, n.BackendDOMNodeID}, document: o.view.document, role: roleOf(n), name: nameOf(n), link: property(n, "url"),
		depth: depth, value: text(n.Value), states: statesOf(n), focused: property(n, "focused") == "true",
	}
	switch {
	case it.role == "inlinetextbox" || it.role == "listmarker" || it.role == "linebreak" || it.role == "text" && strings.Contains(said, it.name):
		return nil
	case it.role == "iframe" || it.role == "iframepresentational":
		return o.addEmbedded(ctx, it)
	case n.Ignored || isLayout(it.role) && property(n, "focusable") != "true" && (it.name == "" || strings.HasPrefix(it.role, "layout")):
		return o.addChildren(ctx, t, n, depth, said)
	case it.role == "date" || it.role == "datetime" || it.role == "inputtime": // filled in whole, not by its parts
		o.items = append(o.items, it)
		return nil
	case property(n, "editable") == "plaintext": // its children are its value again
		described, err := ask(ctx, it.tab.line, dom.DescribeNode, dom.DescribeNodeParams{BackendNodeID: it.id})
		if err != nil {
			return unlessGone(err)
		}
		it.password = strings.EqualFold(attribute(described.Node, "type"), "password")
		o.items = append(o.items, it)
		return nil
	}
	o.items = append(o.items, it)
	return o.addChildren(ctx, t, n, depth+1, it.name)
}

// addEmbedded enters a frame only if it has the page's origin, which is all that the gate has judged.
func (o *outliner) addEmbedded(ctx context.Context, it item) error {
	sameOrigin, err := evaluate[bool](ctx, it.node, `frame => Boolean(frame.contentDocument)`, struct{}{})
	if err != nil {
		return unlessGone(err)
	}
	described, err := ask(ctx, it.tab.line, dom.DescribeNode, dom.DescribeNodeParams{BackendNodeID: it.id})
	if err != nil {
		return unlessGone(err)
	}
	if !sameOrigin {
		it.states = append(it.states, "of another site, so not shown: "+webpage.Line(attribute(described.Node, "src"), 300))
		o.items = append(o.items, it)
		return nil
	}
	o.items = append(o.items, it)
	return unlessGone(o.addFrame(ctx, described.Node.FrameID, it.depth+1))
}

// unlessGone passes over a node that the page has removed since the tree was read.
func unlessGone(err error) error {
	if refused(err) || errors.Is(err, errStale) {
		return nil
	}
	return err
}

func isLayout(role string) bool {
	switch role {
	case "", "none", "generic", "paragraph", "labeltext", "legend", "strong", "emphasis", "code", "mark", "time", "subscript", "superscript",
		"rowgroup", "menulistpopup", "layouttable", "layouttablerow", "layouttablecell":
		return true
	}
	return false
}

func roleOf(n *accessibility.Node) string {
	if role := text(n.Role); role != "StaticText" {
		return strings.ToLower(role)
	}
	return "text"
}

func nameOf(n *accessibility.Node) string { return webpage.Line(text(n.Name), 500) }

func statesOf(n *accessibility.Node) (states []string) {
	for _, name := range []string{"checked", "pressed", "selected", "expanded", "disabled", "readonly", "required", "invalid", "focused"} {
		switch property(n, name) {
		case "true":
			states = append(states, name)
		case "mixed":
			states = append(states, "partly "+name)
		}
	}
	return states
}

func property(n *accessibility.Node, name string) string {
	if i := slices.IndexFunc(n.Properties, func(p *accessibility.Property) bool { return string(p.Name) == name }); i >= 0 {
		return text(n.Properties[i].Value)
	}
	return ""
}

func text(v *accessibility.Value) string {
	if v == nil {
		return ""
	}
	return plainJSON(v.Value)
}

// plainJSON returns a string without its quotes, and any other value as it is written.
func plainJSON(value []byte) (s string) {
	if json.Unmarshal(value, &s) != nil {
		return string(value)
	}
	return s
}

func attribute(n *cdp.Node, name string) string {
	for pair := range slices.Chunk(n.Attributes, 2) {
		if pair[0] == name {
			return pair[len(pair)-1]
		}
	}
	return ""
}

// focusOf returns the innermost element that has the focus, or nil.
func focusOf(items []item) *element {
	for _, it := range slices.Backward(items) {
		if it.focused {
			return &it.element
		}
	}
	return nil
}

// line shortens a link within the page's origin to its path.
func (it item) line(origin string) string {
	words := []string{strings.Repeat(" ", min(it.depth, maxIndent)) + it.role}
	if it.name != "" {
		words = append(words, fmt.Sprintf("%q", it.name))
	}
	switch {
	case it.value != "" && it.password:
		words = append(words, "value=(hidden)")
	case it.value != "":
		words = append(words, fmt.Sprintf("value=%q", webpage.Line(it.value, 500)))
	}
	words = append(words, it.states...)
	if link := webpage.Line(it.link, 200); it.role == "link" && link != "" {
		if path, ok := strings.CutPrefix(link, origin+"/"); ok {
			link = "/" + path
		}
		words = append(words, link)
	}
	if it.ref != "" {
		words = append(words, "["+it.ref+"]")
	}
	return strings.Join(words, " ") + "\n"
}
