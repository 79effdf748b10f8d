package acp

import (
	"fmt"
	"strings"

	"acpd/event"
)

// contentBlock is any of ACP's content blocks. JSON carries its bytes as base64.
type contentBlock struct {
	Type     string    `json:"type"`
	Text     *string   `json:"text,omitempty"`
	Data     []byte    `json:"data,omitempty"`
	MIMEType string    `json:"mimeType,omitempty"`
	URI      string    `json:"uri,omitempty"`
	Name     *string   `json:"name,omitempty"`
	Resource *resource `json:"resource,omitempty"`
}

type resource struct {
	URI      string  `json:"uri"`
	MIMEType string  `json:"mimeType,omitempty"`
	Text     *string `json:"text,omitempty"`
	Blob     []byte  `json:"blob,omitzero"`
}

func textBlock(text string) contentBlock { return contentBlock{Type: "text", Text: &text} }

func fromBlocks(blocks []contentBlock) ([]event.Content, error) {
	content := make([]event.Content, len(blocks))
	for i, block := range blocks {
		var flaw string
		if content[i], flaw = fromBlock(block); flaw != "" {
			return nil, badParams(fmt.Sprintf("block %d of the prompt %s", i+1, flaw))
		}
	}
	return content, nil
}

func fromBlock(b contentBlock) (c event.Content, flaw string) {
	switch b.Type {
	case "text":
		if b.Text == nil {
			return c, "needs text"
		}
		return event.Text(*b.Text), ""
	case "image":
		c = event.Image(b.MIMEType, b.Data)
		c.URI = b.URI
		return c, ""
	case "resource_link":
		if b.URI == "" || b.Name == nil {
			return c, "needs a uri and a name"
		}
		return event.Content{Kind: event.ContentLink, URI: b.URI, Name: *b.Name, MIME: b.MIMEType}, ""
	case "resource":
		r := b.Resource
		if r == nil || r.URI == "" || r.Text == nil && r.Blob == nil {
			return c, "needs a resource with a uri, and with text or a blob"
		}
		c = event.Content{Kind: event.ContentBinary, URI: r.URI, MIME: r.MIMEType, Data: event.NewBlob(string(r.Blob))}
		if r.Text != nil {
			c.Kind, c.Data = event.ContentResource, event.NewBlob(*r.Text)
		}
		return c, ""
	}
	return c, fmt.Sprintf("has the type %.40q; acpd takes text, image, resource_link and resource", b.Type)
}

func toBlock(c event.Content) contentBlock {
	switch {
	case c.Data.Lost():
		return textBlock(strings.TrimSpace("(The stored copy of this " + string(c.Kind) + " is lost.) " + c.URI))
	case c.Kind == event.ContentImage:
		return contentBlock{Type: "image", MIMEType: c.MIME, URI: c.URI, Data: []byte(c.Data.Value)}
	case c.Kind == event.ContentLink:
		return contentBlock{Type: "resource_link", MIMEType: c.MIME, URI: c.URI, Name: &c.Name}
	case c.Kind == event.ContentResource:
		return contentBlock{Type: "resource", Resource: &resource{URI: c.URI, MIMEType: c.MIME, Text: &c.Data.Value}}
	case c.Kind == event.ContentBinary:
		return contentBlock{Type: "resource", Resource: &resource{URI: c.URI, MIMEType: c.MIME, Blob: append([]byte{}, c.Data.Value...)}}
	}
	return textBlock(c.Data.Value)
}
