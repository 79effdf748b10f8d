package mcp

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"image"
	"os"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"acpd/event"
	"acpd/internal/plainjson"
	"acpd/internal/secrets"
	"acpd/internal/tool/picture"
	"acpd/internal/words"
	"acpd/toolbridge"
)

// What is beyond these limits is saved in a file, which the model can read or search.
const (
	maxResultText = 30_000
	maxImages     = 8
	maxFiles      = 32
)

// digest turns a server's content into what any provider takes: one text, and valid images.
type digest struct {
	redactors redactors
	outputDir string
	// known replaces the session's known secrets before the text is cut or saved.
	known *secrets.Redactor

	parts  []string
	images []event.Content
	files  int
}

func convertResult(result *sdk.CallToolResult, redactors redactors, ws toolbridge.Workspace) event.Result {
	for _, value := range redactors.credentialValues { // so that a write of its placeholder is refused
		ws.Catalog.AddKey("mcp_credential", value)
	}
	d := digest{redactors: redactors, outputDir: ws.OutputDir, known: ws.NewRedactor(nil)}
	for _, content := range result.Content {
		d.add(content)
	}
	// Most servers say the same in both forms, but some only sum it up in the text.
	if result.StructuredContent != nil && len(d.images)+d.files == 0 {
		structured, text := asJSON(result.StructuredContent), asJSON(d.parts)
		if len(d.parts) == 0 || len(structured) > 2*len(text)+20 {
			d.parts = append(d.parts, structured)
		}
	}
	text := event.Text(cmp.Or(d.text(maxResultText), "The server's answer has no text."))
	return event.Result{Content: append([]event.Content{text}, d.images...), Failed: result.IsError}
}

func (d *digest) add(content sdk.Content) {
	switch c := content.(type) {
	case *sdk.TextContent:
		if strings.TrimSpace(c.Text) != "" {
			d.parts = append(d.parts, c.Text)
		}
	case *sdk.ImageContent:
		d.addBinary("An image", c.MIMEType, c.Data)
	case *sdk.AudioContent:
		d.addBinary("Audio", c.MIMEType, c.Data)
	case *sdk.ResourceLink:
		d.parts = append(d.parts, "A link to the resource "+c.URI+" "+line(c.Name+" "+c.Description, 300))
	case *sdk.EmbeddedResource:
		if r := c.Resource; r != nil && len(r.Blob) > 0 {
			d.addBinary("The resource "+r.URI, r.MIMEType, r.Blob)
		} else if r != nil {
			d.parts = append(d.parts, "The resource "+r.URI+":\n"+r.Text)
		}
	}
}

// addBinary goes by the bytes, as providers do. An image that one rejects would fail every later request.
func (d *digest) addBinary(what, mime string, data []byte) {
	_, format, _ := image.DecodeConfig(bytes.NewReader(data))
	if len(d.images) < maxImages && d.files < maxFiles {
		if p, err := picture.Fit(data); err == nil {
			d.images = append(d.images, p.Content)
			d.parts = append(d.parts, fmt.Sprintf("%s (image/%s, %s) is attached.", what, format, p.Size))
			return
		} else if errors.Is(err, picture.ErrTooLarge) {
			mime = err.Error()
		}
	}
	d.parts = append(d.parts, fmt.Sprintf("%s (%s; %d bytes) %s", what, line(mime, 100), len(data), d.save("."+cmp.Or(format, "bin"), data)))
}

func (d *digest) text(limit int) string {
	text := d.redactors.credentials.Redact(d.known.Redact(strings.Join(d.parts, "\n")))
	if len(text) <= limit {
		return text
	}
	d.files = 0 // there is always room for this one
	return fmt.Sprintf("%s\nThat was the first %d of %d bytes. The whole %s", words.Clip(text, limit), limit, len(text), d.save(".txt", []byte(text)))
}

// save returns the end of a sentence on where data is.
func (d *digest) save(extension string, data []byte) string {
	if d.files++; d.files > maxFiles {
		return "is left out."
	}
	err := os.MkdirAll(d.outputDir, 0o700)
	var file *os.File
	if err == nil {
		file, err = os.CreateTemp(d.outputDir, "mcp-*"+extension)
	}
	if err == nil {
		_, err = file.Write(data)
		if err = errors.Join(err, file.Close()); err == nil {
			return "is in " + file.Name()
		}
		_ = os.Remove(file.Name()) // on a full disk, the session's log needs the space more
	}
	return "could not be saved: " + err.Error()
}

func asJSON(value any) string { return string(plainjson.Of(value)) }
