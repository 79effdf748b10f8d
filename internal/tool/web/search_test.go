package web

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
)

func TestSearchSettings(t *testing.T) {
	r := newRig(t)
	r.call(r.Search(), `{"query": "x"}`).fails("[web] search")
	for _, bad := range []Settings{{Search: "bing"}, {Search: searxng}, {Search: brave, SearchURL: "site.test"}} {
		if _, err := bad.engine(); err == nil {
			t.Errorf("%v was accepted", bad)
		}
	}
	r.config = Settings{Search: brave}
	r.declares(r.Search(), `{"query": "go"}`, `Search api.search.brave.com for "go"`, braveURL)
	r.config = Settings{Search: searxng, SearchURL: "https://me:pw@Search.Test/base/?tokens=t"}
	r.declares(r.Search(), `{"query": "go"}`, `Search search.test for "go"`, "https://search.test/base/search")
}

func TestSearXNG(t *testing.T) {
	r := newRig(t)
	address := r.serve(func(w http.ResponseWriter, request *http.Request) {
		if _, password, _ := request.BasicAuth(); password != "pw" || request.URL.Path != "/search" || request.FormValue("format") != "json" || request.FormValue("language") != "en" {
			t.Errorf("the request was for %s", request.URL)
		}
		switch request.FormValue("q") {
		case "a & b":
			hits := strings.Repeat(`,{"title": "Go", "url": "https://go.test/", "content": "A\nlanguage", "score": 1.5}`, 20)
			fmt.Fprintf(w, `{"query": "a & b", "results": [%s], "answers": [], "unresponsive_engines": []}`, hits[1:])
		case "nothing":
			fmt.Fprint(w, `{"results": []}`)
		case "down":
			fmt.Fprint(w, `{"results": [], "unresponsive_engines": [["duckduckgo", "timeout"]]}`)
		case "other":
			fmt.Fprint(w, `{"status": "ok"}`)
		default:
			w.WriteHeader(http.StatusForbidden)
		}
	})
	r.config = Settings{Search: searxng, SearchURL: named(address, "me:pw@127.0.0.1") + "?language=en"}
	r.call(r.Search(), `{"query": "a & b"}`).gives("<untrusted-web-content", "5. Go\nhttps://go.test/\nA language").without("6.")
	r.call(r.Search(), `{"query": "a & b", "count": 10}`).gives("10. Go")
	r.call(r.Search(), `{"query": "a & b", "count": 11}`).fails("invalid arguments")
	r.call(r.Search(), `{"query": "nothing"}`).gives("no results")
	r.call(r.Search(), `{"query": "down"}`).fails("did not answer")
	r.call(r.Search(), `{"query": "other"}`).fails("search_url")
	r.call(r.Search(), `{"query": "no json"}`).fails("search.formats")
}

func TestBraveKeepsItsKey(t *testing.T) {
	const key = "BSA-hunter2"
	r := newRig(t)
	elsewhere := r.unreachable()
	r.config = Settings{Search: brave, SearchKeyEnv: "TEST_SEARCH_KEY", SearchURL: r.serve(func(w http.ResponseWriter, request *http.Request) {
		sent := request.Header.Get("X-Subscription-Token")
		switch request.FormValue("q") {
		case "go":
			fmt.Fprintf(w, `{"type": "search", "web": {"results": [{"title": "Go&#x27;s %s", "url": "https://go.test/", "description": "For %s"}]}}`, request.FormValue("count"), sent)
		case "nothing":
			fmt.Fprint(w, `{"type": "search"}`)
		case "moved":
			http.Redirect(w, request, elsewhere, http.StatusTemporaryRedirect)
		case "garbled":
			conn, _, _ := http.NewResponseController(w).Hijack()
			fmt.Fprint(conn, sent, "\r\n\r\n")
			conn.Close()
		default:
			http.Error(w, "Bad key "+sent, http.StatusUnprocessableEntity)
		}
	})}
	t.Setenv("TEST_SEARCH_KEY", "")
	r.call(r.Search(), `{"query": "go"}`).fails("set TEST_SEARCH_KEY")
	t.Setenv("TEST_SEARCH_KEY", key)
	r.call(r.Search(), `{"query": "go", "count": 3}`).gives("1. Go's 3", "For [redacted]").without(key)
	r.call(r.Search(), `{"query": "nothing"}`).gives("no results")
	r.call(r.Search(), `{"query": "moved"}`).fails("307")
	r.call(r.Search(), `{"query": "garbled"}`).fails("[redacted]").without(key)
	r.call(r.Search(), `{"query": "refused"}`).fails("check the key in TEST_SEARCH_KEY").without(key)
}
