package event

import "strings"

// Content is one part of a prompt or of a tool's result.
type Content struct {
	Kind ContentKind `json:"kind"`
	// Data is the text, the image's bytes or the resource's contents.
	Data Blob   `json:"data,omitzero"`
	MIME string `json:"mime,omitempty"`
	URI  string `json:"uri,omitempty"`
	Name string `json:"name,omitempty"`
}

// ContentKind says which fields of a [Content] are set.
type ContentKind string

// The kinds of content.
const (
	ContentText     ContentKind = "text"     // Data
	ContentImage    ContentKind = "image"    // Data and MIME
	ContentLink     ContentKind = "link"     // URI and Name
	ContentResource ContentKind = "resource" // URI and Data, which is text
	ContentBinary   ContentKind = "binary"   // URI, Data and MIME
)

// Text returns text content. Invalid UTF-8 is replaced here, once, so that
// the text is the same before and after it has been stored.
func Text(s string) Content {
	return Content{Kind: ContentText, Data: NewBlob(strings.ToValidUTF8(s, "\uFFFD"))}
}

// Image returns image content.
func Image(mime string, data []byte) Content {
	return Content{Kind: ContentImage, MIME: mime, Data: NewBlob(string(data))}
}

// PlainText joins the text parts of content with blank lines.
func PlainText(content []Content) string {
	var parts []string
	for _, c := range content {
		if c.Kind == ContentText {
			parts = append(parts, c.Data.Value)
		}
	}
	return strings.Join(parts, "\n\n")
}
