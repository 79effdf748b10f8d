package kernel

import (
	"image"
	"slices"
	"strings"

	"acpd/event"
	"acpd/internal/artifact"
	"acpd/internal/tool/picture"
)

// These are about the most that any provider takes. One that takes less is sent placeholders once it has said so.
const (
	maxBlocks = 10_000
	maxImages = 100
	maxPixels = 200_000_000 // a local server would try to decode more
)

// checkContent refuses a prompt that a provider would. Once in the history,
// it would fail every later request too.
func checkContent(content []event.Content) (_ []event.Content, err error) {
	blank := func(c event.Content) bool {
		return c.Kind == event.ContentText && strings.TrimSpace(c.Data.Value) == ""
	}
	if !slices.ContainsFunc(content, func(c event.Content) bool { return !blank(c) }) {
		return nil, invalid("the prompt is empty")
	} else if len(content) > maxBlocks {
		return nil, invalid("a prompt of %d blocks is over the limit of %d", len(content), maxBlocks)
	}
	content = slices.Clone(content)
	images := 0
	for i, c := range content {
		if c.Kind == event.ContentImage {
			if content[i].MIME, err = checkImage(c); err != nil {
				return nil, err
			}
			if fitted, err := picture.Fit([]byte(c.Data.Value)); err == nil { // otherwise the provider decides
				content[i].MIME, content[i].Data = fitted.MIME, fitted.Data
			}
			images++
		}
	}
	if images > maxImages {
		return nil, invalid("a prompt with %d images is over the limit of %d; send them in several", images, maxImages)
	}
	return content, nil
}

// checkImage returns its true type. Clients label images by file name, and providers go by the bytes.
func checkImage(c event.Content) (mime string, _ error) {
	data := c.Data.Value
	if len(data) > picture.MaxBytes {
		return "", invalid("an image of %d MiB is over the limit of %d MiB", len(data)>>20, picture.MaxBytes>>20)
	}
	if mime = artifact.TypeOf([]byte(data[:min(512, len(data))])); !artifact.IsImage(mime) {
		return "", invalid("an image labelled %.40q is not PNG, JPEG, GIF or WebP", c.MIME)
	}
	if size, _, _ := image.DecodeConfig(strings.NewReader(data)); int64(size.Width)*int64(size.Height) > maxPixels {
		return "", invalid("an image of %d×%d pixels is over the limit of %d million; send a smaller copy", size.Width, size.Height, maxPixels/1_000_000)
	}
	return mime, nil
}
