package picture

import (
	"bytes"
	"image"
	"image/color"
	"image/draw"
	"image/jpeg"
	"image/png"
	"math/rand/v2"
	"strings"
	"testing"
)

func fitted(t *testing.T, m image.Image) (Picture, image.Image) {
	var data bytes.Buffer
	_ = (&png.Encoder{CompressionLevel: png.NoCompression}).Encode(&data, m)
	p, err := Fit(data.Bytes())
	if err != nil || p.MIME != "image/jpeg" || len(p.Data.Value) > sentBytes {
		t.Fatalf("got %d bytes of %s: %v", len(p.Data.Value), p.MIME, err)
	}
	shown, err := jpeg.Decode(strings.NewReader(p.Data.Value))
	if err != nil {
		t.Fatal(err)
	}
	return p, shown
}

func TestALongImageKeepsItsLook(t *testing.T) {
	page := image.NewNRGBA(image.Rect(0, 0, 30, 12_000))
	draw.Draw(page, image.Rect(0, 0, 30, 6000), image.NewUniform(color.NRGBA{R: 0xff, A: 0xff}), image.Point{}, draw.Src)
	p, shown := fitted(t, page)
	if p.Size != "30×12000, shown at 5×2000" || shown.Bounds().Max != image.Pt(5, 2000) {
		t.Errorf("got %s and %v", p.Size, shown.Bounds())
	}
	if r, g, _, _ := shown.At(4, 980).RGBA(); r < 0xf000 || g > 0x1000 {
		t.Errorf("red has become %v", shown.At(4, 980))
	}
	if r, g, b, _ := shown.At(0, 1020).RGBA(); min(r, g, b) < 0xf000 {
		t.Errorf("what was transparent has become %v", shown.At(0, 1020))
	}
}

func TestAHeavyImageIsCompressed(t *testing.T) {
	noise := image.NewGray(image.Rect(0, 0, 2000, 2000))
	for i := range noise.Pix {
		noise.Pix[i] = uint8(rand.N(2) * 0xff)
	}
	if p, _ := fitted(t, noise); p.Size != "2000×2000" {
		t.Errorf("got %s", p.Size)
	}
}
