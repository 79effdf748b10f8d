package mcp

import (
	"bytes"
	"encoding/json"
	"image"
	"image/png"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"acpd/event"
	"acpd/internal/tool/picture"
	"acpd/toolbridge"
)

func TestContentThatAProviderWouldRejectIsSaved(t *testing.T) {
	strip := func(width int) *sdk.ImageContent {
		var data bytes.Buffer
		if err := png.Encode(&data, image.NewGray(image.Rect(0, 0, width, 1))); err != nil {
			t.Fatal(err)
		}
		return &sdk.ImageContent{MIMEType: "image/png", Data: data.Bytes()}
	}
	dir := t.TempDir()
	heavy := strip(1)
	heavy.Data = append(heavy.Data, make([]byte, picture.MaxBytes)...)
	result := convertResult(&sdk.CallToolResult{Content: append(slices.Repeat([]sdk.Content{strip(8001)}, maxImages-1),
		heavy, strip(1), strip(1), &sdk.ImageContent{MIMEType: "image/svg+xml", Data: []byte("<svg/>")}, &sdk.AudioContent{Data: []byte("RIFF")},
		&sdk.EmbeddedResource{}, &sdk.TextContent{},
	)}, new(values).newRedactors(), toolbridge.Workspace{OutputDir: dir})
	files, _ := os.ReadDir(dir)
	if text := event.PlainText(result.Content); len(result.Content) != 1+maxImages || len(files) != 4 || strings.Count(text, dir) != 4 || !strings.Contains(text, "too large") {
		t.Errorf("there are %d parts and %d files:\n%s", len(result.Content), len(files), text)
	}
}

func TestStructuredContentIsNotSaidTwice(t *testing.T) {
	const rows = `{"rows":[{"id":1,"name":"<first>"},{"id":2,"name":"second"}]}`
	for text, want := range map[string]string{"": rows, rows: rows, "Found two.": "Found two.\n" + rows} {
		result := convertResult(&sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: text}}, StructuredContent: json.RawMessage(rows)}, new(values).newRedactors(), toolbridge.Workspace{})
		if got := event.PlainText(result.Content); got != want {
			t.Errorf("with the text %q, the model gets %s", text, got)
		}
	}
}

func TestAnUnreadablePartCostsNoOther(t *testing.T) {
	const message = `{"id":1,"result":{"content":[{"type":"video"},{"type":"text","text":"kept"},{"type":"image","data":"!"},null]}}`
	for before, after := range map[string]string{"": "\n", "event: message\r\ndata:": "\r\n\r\n"} {
		body, _ := io.ReadAll(newMender(io.NopCloser(strings.NewReader(before+message+after)), before != ""))
		var got struct{ Result sdk.CallToolResult }
		err := json.Unmarshal(bytes.TrimPrefix(body, []byte(before)), &got)
		text := event.PlainText(convertResult(&got.Result, new(values).newRedactors(), toolbridge.Workspace{}).Content)
		if err != nil || !strings.Contains(text, "\nkept\nA part of the type image") || strings.Count(text, "left out") != 3 {
			t.Errorf("the model gets %q (%v)", text, err)
		}
	}
}
