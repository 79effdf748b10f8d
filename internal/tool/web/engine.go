package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"

	"acpd/internal/secrets"
	"acpd/internal/tool/webpage"
)

const (
	searxng = "searxng"
	brave   = "brave"

	braveURL = "https://api.search.brave.com/res/v1/web/search"
)

// engine is a configured search engine.
type engine struct {
	name        string
	keyVariable string
	// endpoint can be shown. The login and query of search_url are kept apart from it.
	endpoint *url.URL
	login    *url.Userinfo
	query    string
}

func (s Settings) engine() (engine, error) {
	address := s.SearchURL
	switch {
	case s.Search == brave:
		address = cmp.Or(address, braveURL)
	case s.Search != searxng:
		return engine{}, errors.New(`no known search engine is configured; set [web] search to "searxng" or "brave" in config.toml`)
	}
	invalid := errors.New("[web] search_url in config.toml must be the engine's full http or https URL")
	u, err := url.Parse(address)
	if err != nil {
		return engine{}, invalid
	}
	e := engine{name: s.Search, keyVariable: s.SearchKeyEnv, login: u.User, query: u.RawQuery}
	if e.endpoint, err = webpage.ParseURL((&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}).String()); err != nil {
		return engine{}, invalid
	}
	if e.name == searxng && !strings.HasSuffix(e.endpoint.Path, "/search") {
		e.endpoint = e.endpoint.JoinPath("search")
	}
	return e, nil
}

func (e engine) request(ctx context.Context, query string, count int) (*http.Request, secret, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, e.endpoint.String(), nil)
	if err != nil {
		return nil, "", err
	}
	request.Header.Set("Accept", "application/json")
	request.Header.Set("User-Agent", userAgent)
	if e.login != nil {
		password, _ := e.login.Password()
		request.SetBasicAuth(e.login.Username(), password)
	}
	values, _ := url.ParseQuery(e.query)
	values.Set("q", query)
	var key string
	if e.name == brave {
		if key = strings.TrimSpace(os.Getenv(e.keyVariable)); key == "" {
			return nil, "", fmt.Errorf("there is no key for Brave; the user should set %s where acpd starts", e.keyVariable)
		}
		request.Header.Set("X-Subscription-Token", key)
		values.Set("count", strconv.Itoa(count))
		values.Set("text_decorations", "false")
	} else {
		values.Set("format", "json")
	}
	request.URL.RawQuery = values.Encode()
	return request, secret(key), nil
}

// advice stands in for the body of an error, which may quote the key.
func (e engine) advice(status int) string {
	switch {
	case status == http.StatusTooManyRequests || status >= 500:
		return "try again later"
	case e.name == searxng && status == http.StatusForbidden:
		return "the user should add json to search.formats in SearXNG's settings.yml"
	case e.name == brave && status/100 == 4 && status != http.StatusNotFound:
		return "try a shorter query, or have the user check the key in " + e.keyVariable
	}
	return "the user should check [web] search_url"
}

// secret is a key, which a server may echo.
type secret string

func (s secret) hide(text string) string {
	return secrets.NewRedactor(string(s)).Redact(text)
}
