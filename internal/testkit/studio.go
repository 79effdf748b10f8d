package testkit

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

// Studio is a provider of images and videos on loopback, with OpenAI's APIs. Its models are named after what they do:
//
//	inline, linked  an image, in the answer with its tokens, or behind a URL with its cost
//	film            a video, after a poll that fails, one that is too early, and a download that breaks off
//	hang            no answer, or for a video no progress, until the client goes
//	refuse, spoil   a 400 that quotes the key; a video job that fails, or an image that is a web page
type Studio struct {
	// Orders gets each that is sent.
	Orders           chan Order
	url              string
	polls, downloads atomic.Int32
}

// Order is one request for an image or video.
type Order struct {
	Path, Model, Prompt, Size, Seconds string
	// Images holds the content of each reference, by its field.
	Images map[string][]string
}

// StudioKey is the key of the connection.
const StudioKey = "sk-studio-secret"

// Film is the video that a [Studio] makes: just enough of an MP4 to be known as one.
const Film = "\x00\x00\x00\x18ftypmp42\x00\x00\x00\x00mp42isom"

// Picture returns a PNG, which differs with the shade.
func Picture(shade uint8) []byte {
	picture := image.NewRGBA(image.Rect(0, 0, 64, 64))
	for i := range 64 * 64 {
		picture.Set(i%64, i/64, color.RGBA{uint8(i % 64 * 4), uint8(i / 64 * 4), shade, 255})
	}
	var encoded bytes.Buffer
	_ = png.Encode(&encoded, picture)
	return encoded.Bytes()
}

// NewStudio writes the site's config.toml, in which studio/inline and studio/film are the defaults. Its images are Picture(0).
func (s *Site) NewStudio() *Studio {
	studio := &Studio{Orders: make(chan Order, 100)}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /signed", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			s.t.Error("the key was sent along with a download")
		}
		_, _ = w.Write(Picture(0))
	})
	mux.HandleFunc("POST /v1/", func(w http.ResponseWriter, r *http.Request) { studio.take(s.t, w, r) })
	mux.HandleFunc("GET /v1/videos/{model}", studio.poll)
	mux.HandleFunc("GET /v1/videos/film/content", func(w http.ResponseWriter, _ *http.Request) {
		if studio.downloads.Add(1) == 1 {
			w.Header().Set("Content-Length", "1000")
		}
		fmt.Fprint(w, Film)
	})
	server := httptest.NewServer(mux)
	s.t.Cleanup(server.Close)
	studio.url, s.Env = server.URL, append(s.Env, "STUDIO_KEY="+StudioKey)
	s.WriteFile(filepath.Join(s.Data, "config.toml"), fmt.Sprintf(
		"image_model = 'studio/inline'\nvideo_model = 'studio/film'\n[connections.studio]\nbase_url = '%s/v1'\napi_key_env = 'STUDIO_KEY'\n", server.URL))
	return studio
}

func (s *Studio) take(t testing.TB, w http.ResponseWriter, r *http.Request) {
	o, err := readOrder(r)
	if err != nil || r.Header.Get("Authorization") != "Bearer "+StudioKey {
		t.Errorf("the studio got a bad order, or no key: %v", err)
	}
	s.Orders <- o
	type made struct {
		Bytes []byte `json:"b64_json,omitempty"`
		URL   string `json:"url,omitempty"`
	}
	usages := map[string]object{"inline": {"input_tokens": 100, "output_tokens": 4000}, "linked": {"cost_in_usd_ticks": 2e8}}
	answer := func(m made) { _ = json.NewEncoder(w).Encode(object{"data": []made{m}, "usage": usages[o.Model]}) }
	switch {
	case o.Model == "refuse":
		http.Error(w, `{"error":{"message":"No such picture for `+StudioKey+`"}}`, http.StatusBadRequest)
	case o.Path == "videos":
		fmt.Fprintf(w, `{"id":%q,"status":"queued","error":null}`, o.Model)
	case o.Model == "hang":
		<-r.Context().Done()
	case o.Model == "linked":
		answer(made{URL: s.url + "/signed"})
	case o.Model == "spoil":
		answer(made{Bytes: []byte("<html>")})
	default:
		answer(made{Bytes: Picture(0)})
	}
}

func readOrder(r *http.Request) (o Order, err error) {
	if o.Path = strings.TrimPrefix(r.URL.Path, "/v1/"); o.Path == "images/generations" {
		body, _ := io.ReadAll(r.Body)
		return o, json.Unmarshal(body, &o)
	} else if err := r.ParseMultipartForm(1 << 20); err != nil {
		return o, err
	}
	o.Model, o.Prompt, o.Size, o.Seconds = r.FormValue("model"), r.FormValue("prompt"), r.FormValue("size"), r.FormValue("seconds")
	o.Images = map[string][]string{}
	for field, headers := range r.MultipartForm.File {
		for _, header := range headers {
			file, failure := header.Open()
			if failure != nil {
				return o, failure
			}
			content, _ := io.ReadAll(file)
			if o.Images[field] = append(o.Images[field], string(content)); header.Header.Get("Content-Type") != http.DetectContentType(content) {
				err = fmt.Errorf("%s is labelled %s", header.Filename, header.Header.Get("Content-Type"))
			}
			err = cmp.Or(err, file.Close())
		}
	}
	return o, err
}

func (s *Studio) poll(w http.ResponseWriter, r *http.Request) {
	status := "completed"
	switch model, n := r.PathValue("model"), s.polls.Add(1); {
	case model == "spoil":
		status = "failed"
	case model == "hang", n == 2:
		status = "in_progress"
	case n == 1:
		http.Error(w, "Busy", http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintf(w, `{"status":%q,"error":{"message":"Out of film."}}`, status)
}
