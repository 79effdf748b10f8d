package kernel

import (
	"bytes"
	"image"
	"image/png"
	"strings"
	"testing"

	"acpd/event"
)

func TestCheckContentScalesLargeImages(t *testing.T) {
	var screenshot bytes.Buffer
	if err := png.Encode(&screenshot, image.NewGray(image.Rect(0, 0, 3000, 30))); err != nil {
		t.Fatal(err)
	}
	content, err := checkContent([]event.Content{event.Image("image/png", screenshot.Bytes())})
	if err != nil {
		t.Fatal(err)
	}
	size, format, err := image.DecodeConfig(strings.NewReader(content[0].Data.Value))
	if size.Width != 2000 || size.Height != 20 || "image/"+format != content[0].MIME {
		t.Errorf("got a %s of %d×%d labelled %s (%v)", format, size.Width, size.Height, content[0].MIME, err)
	}
}
