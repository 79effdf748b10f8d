// Package picture makes an image fit to be given to a model.
package picture

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	_ "image/gif"
	_ "image/jpeg"
	_ "image/png"

	_ "golang.org/x/image/webp"

	"acpd/event"
)

const (
	// MaxBytes and maxPixels bound what is taken at all. They hold a phone's photo of 48 megapixels.
	MaxBytes  = 20 << 20
	maxPixels = 50_000_000

	// These are the strictest provider's limits. A larger image is scaled down.
	sentBytes = 3_750_000 // 5 MB in base64
	sentSide  = 2000      // Anthropic's, for a request with more than 20 images
)

// ErrTooLarge states the limits.
var ErrTooLarge = fmt.Errorf("too large an image: the limits are %d MiB and %d million pixels", MaxBytes>>20, maxPixels/1_000_000)

// Picture is an image that every provider takes.
type Picture struct {
	event.Content
	// Size gives its pixels in words, and says if it was scaled.
	Size string
}

// Fit leaves an image as it is if it can. Any error but [ErrTooLarge] says that data is damaged, or no image.
func Fit(data []byte) (p Picture, _ error) {
	size, format, err := image.DecodeConfig(bytes.NewReader(data))
	p.Size = fmt.Sprintf("%d×%d", size.Width, size.Height)
	switch pixels := int64(size.Width) * int64(size.Height); {
	case format != "" && len(data) > MaxBytes || pixels > maxPixels:
		return p, ErrTooLarge
	case err != nil:
		return p, err
	case pixels == 0:
		return p, fmt.Errorf("it has %s pixels", p.Size)
	case len(data) <= sentBytes && max(size.Width, size.Height) <= sentSide:
		p.Content = event.Image("image/"+format, data)
		return p, nil
	}
	original, _, err := image.Decode(bytes.NewReader(data))
	if err != nil {
		return p, err
	} else if original.Bounds().Empty() { // a GIF's frame need not fill it
		return p, errors.New("its first frame is empty")
	}
	smaller := shrink(original)
	if shown := smaller.Rect.Max; shown != image.Pt(size.Width, size.Height) {
		p.Size += fmt.Sprintf(", shown at %d×%d", shown.X, shown.Y)
	}
	p.Content = event.Image("image/jpeg", compress(smaller))
	return p, nil
}
