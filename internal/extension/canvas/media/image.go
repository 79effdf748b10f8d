package media

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
)

type imageAnswer struct {
	Data []struct {
		Bytes []byte `json:"b64_json"`
		URL   string `json:"url"`
	} `json:"data"`
	Usage json.RawMessage `json:"usage"`
}

// image asks for no response_format, which GPT's image models refuse, and so takes either.
func (o Order) image(ctx context.Context, take taker) error {
	body, endpoint := payload{mime: "application/json"}, "generations"
	switch len(o.Images) {
	case 0:
		body.data, _ = json.Marshal(o.fields())
	case 1:
		body, endpoint = form(o.fields(), "image", o.Images), "edits"
	default:
		body, endpoint = form(o.fields(), "image[]", o.Images), "edits"
	}
	answer, err := ask[imageAnswer](ctx, o, body, "images", endpoint)
	o.reportUsage(answer.Usage)
	switch {
	case err != nil:
		o.reportRejection(err)
		return err
	case len(answer.Data) > 0 && len(answer.Data[0].Bytes) > 0:
		return take(io.NopCloser(bytes.NewReader(answer.Data[0].Bytes)), nil)
	case len(answer.Data) > 0 && answer.Data[0].URL != "":
		return take(o.download(ctx, answer.Data[0].URL))
	}
	return errors.New("the provider's answer holds no image")
}

// download sends no key, as the address is usually another host's. Its errors leave that address out, as it is signed.
func (o Order) download(ctx context.Context, address string) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	var response *http.Response
	if err == nil {
		response, err = o.Route.Client.Do(request)
	}
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err
	}
	if err != nil {
		return nil, fmt.Errorf("the image was made, but cannot be fetched: %w", err)
	} else if response.StatusCode != http.StatusOK {
		return nil, errors.Join(fmt.Errorf("the image was made, but fetching it gave %d", response.StatusCode), response.Body.Close())
	}
	return response.Body, nil
}
