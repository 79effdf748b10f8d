// Package media orders images and videos over OpenAI's Images and Videos APIs.
//
// An order costs money even if its answer is lost, so none is ever sent twice.
package media

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"net/textproto"
	"net/url"
	"strings"
	"time"

	"acpd/sampler"
)

const (
	// MaxImage is the most that a reference may have.
	MaxImage = 50 << 20
	// maxAnswer holds an image in base64.
	maxAnswer = 100 << 20

	imagePatience, videoPatience = 5 * time.Minute, 30 * time.Minute
)

// Image is a reference for the model.
type Image struct {
	MIME string
	Data []byte
}

// Order is for one image or video.
type Order struct {
	Route  sampler.Route
	Video  bool
	Prompt string
	Images []Image
	// Size and Seconds are the provider's to judge. Zero leaves them to it.
	Size    string
	Seconds int
	// Accepted is told the provider's id of a video, before it is made.
	Accepted func(job string)
	// Billed is told the cost in US dollars once that is known. It replaces [Order.EstimateCost].
	Billed func(cost float64)
}

// MaxImages is how many references the order's API takes.
func (o Order) MaxImages() int {
	if o.Video {
		return 1
	}
	return 16
}

// Make passes the result's bytes to keep.
func (o Order) Make(ctx context.Context, keep func(io.Reader) error) error {
	order, patience := o.image, imagePatience
	if o.Video {
		order, patience = o.video, videoPatience
	}
	ctx, cancel := context.WithTimeoutCause(ctx, patience, fmt.Errorf("the provider did not finish within %v", patience))
	defer cancel()
	err := order(ctx, func(content io.ReadCloser, err error) error {
		if err != nil {
			return err
		}
		defer content.Close()
		return keep(content)
	})
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// taker keeps the content of a request that has succeeded.
type taker func(io.ReadCloser, error) error

// payload is a request's body. The zero value makes a GET.
type payload struct {
	mime string
	data []byte
}

func (o Order) fields() map[string]string {
	fields := map[string]string{"model": o.Route.Model, "prompt": o.Prompt}
	if o.Size != "" {
		fields["size"] = o.Size
	}
	return fields
}

// form writes to memory, which cannot fail.
func form(fields map[string]string, imageField string, images []Image) payload {
	var body bytes.Buffer
	w := multipart.NewWriter(&body)
	for name, value := range fields {
		_ = w.WriteField(name, value)
	}
	for i, image := range images {
		name := fmt.Sprintf("image%d.%s", i+1, strings.TrimPrefix(image.MIME, "image/"))
		part, _ := w.CreatePart(textproto.MIMEHeader{"Content-Type": {image.MIME}, "Content-Disposition": {multipart.FileContentDisposition(imageField, name)}})
		_, _ = part.Write(image.Data)
	}
	_ = w.Close()
	return payload{w.FormDataContentType(), body.Bytes()}
}

func (o Order) send(ctx context.Context, body payload, path ...string) (io.ReadCloser, error) {
	address, err := url.JoinPath(o.Route.BaseURL, path...)
	if err != nil {
		return nil, fmt.Errorf("the base URL of the connection %q is not valid", o.Route.Connection)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, bytes.NewReader(body.data))
	if err != nil {
		return nil, err
	}
	if body.mime != "" {
		request.Method = http.MethodPost
		request.Header.Set("Content-Type", body.mime)
	}
	content, err := sampler.Send(request, o.Route)
	return incoming{content}, err
}

var errBrokenOff = errors.New("the provider's answer broke off")

// incoming marks the network's failures, which may pass, apart from the disk's.
type incoming struct{ io.ReadCloser }

func (in incoming) Read(p []byte) (int, error) {
	n, err := in.ReadCloser.Read(p)
	if err != nil && err != io.EOF { //nolint:errorlint // as Read returns it
		err = fmt.Errorf("%w: %w", errBrokenOff, err)
	}
	return n, err
}

func ask[Answer any](ctx context.Context, o Order, body payload, path ...string) (answer Answer, _ error) {
	content, err := o.send(ctx, body, path...)
	if err != nil {
		return answer, err
	}
	defer content.Close()
	if err := json.NewDecoder(io.LimitReader(content, maxAnswer)).Decode(&answer); err != nil {
		return answer, fmt.Errorf("the provider's answer cannot be read: %w", err)
	}
	return answer, nil
}
