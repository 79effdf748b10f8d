package connection

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"sync"
	"time"

	"acpd/internal/config"
	"acpd/sampler"
)

const (
	// localFirstTokenTimeout lets a local server load a model and read a long prompt on a CPU.
	localFirstTokenTimeout = 30 * time.Minute
	// xaiTimeout is the minimum that xAI recommends for its reasoning models.
	xaiTimeout = 15 * time.Minute
)

// link is one revision of a connection, and all that is kept for it.
type link struct {
	config.Connection
	manager  *Manager
	revision func() string

	clientMu sync.Mutex
	client   *http.Client
	caTime   time.Time // of the ca_file that client was built with

	// commandTurn is held while api_key_command runs.
	commandTurn chan struct{}

	mu         sync.Mutex
	commandKey string
	commandRan time.Time
	refusedKey string
	probe      probe
	// responsesChecks holds, by model id, whether the server has the Responses API.
	responsesChecks map[string]responsesCheck

	cacheLoad sync.Once
}

// complete reports whether the connection has a URL, and a key if it needs one.
func (l *link) complete() bool { return l.BaseURL != "" && l.keySource() != KeyMissing }

func (l *link) fault(cause, remedy string) *config.Fault {
	return config.FaultOf(l.Name, cause, remedy)
}

// route returns a route with no model yet, and no key.
func (l *link) route() (route sampler.Route, err error) {
	route = sampler.Route{
		Connection:        l.Name,
		Revision:          l.revision(),
		Provider:          l.Provider,
		Dialect:           l.Dialect,
		BaseURL:           l.BaseURL,
		KeyHeader:         l.APIKeyHeader,
		FirstTokenTimeout: seconds(l.FirstTokenTimeoutSeconds),
		StallTimeout:      seconds(l.StallTimeoutSeconds),
		OneHourCache:      l.OneHourCache,
	}
	if l.Local && route.FirstTokenTimeout == 0 {
		route.FirstTokenTimeout = localFirstTokenTimeout
	}
	if l.Provider == "xai" {
		route.FirstTokenTimeout, route.StallTimeout = cmp.Or(route.FirstTokenTimeout, xaiTimeout), cmp.Or(route.StallTimeout, xaiTimeout)
	}
	if len(l.ExtraBody) > 0 {
		body, _ := json.Marshal(l.ExtraBody) // which was checked when it was loaded
		_ = json.Unmarshal(body, &route.ExtraBody)
	}
	if _, err := l.URL(); err != nil {
		return route, err
	}
	if route.Headers, err = l.expand("header", l.Headers); err != nil {
		return route, err
	}
	if route.Query, err = l.expand("query parameter", l.Query); err != nil {
		return route, err
	}
	if route.Client, err = l.httpClient(); err != nil {
		return route, l.fault("cannot use its ca_file: "+err.Error(), "point ca_file at a readable PEM file with the authority's certificate, or remove it")
	}
	return route, nil
}

func (l *link) expand(what string, values map[string]string) (expanded map[string]string, err error) {
	if len(values) > 0 {
		expanded = map[string]string{}
	}
	for name, value := range values {
		if expanded[name], err = config.Expand(value); err != nil {
			return nil, l.fault(fmt.Sprintf("cannot fill in its %s %q: %v", what, name, err), "set that variable, or change the "+what+" in config.toml")
		}
	}
	return expanded, nil
}

// httpClient builds another client when the ca_file has been renewed.
func (l *link) httpClient() (*http.Client, error) {
	var caTime time.Time
	if l.CAFile != "" {
		info, err := os.Stat(l.CAFile)
		if err != nil {
			return nil, err
		}
		caTime = info.ModTime()
	}
	l.clientMu.Lock()
	defer l.clientMu.Unlock()
	if l.client != nil && caTime.Equal(l.caTime) {
		return l.client, nil
	}
	client := sampler.NewClient()
	if l.manager.Dial != nil {
		client.Transport.(*http.Transport).DialContext = l.manager.Dial
	}
	if l.CAFile != "" {
		roots, err := trusting(l.CAFile)
		if err != nil {
			return nil, err
		}
		client.Transport.(*http.Transport).TLSClientConfig = &tls.Config{RootCAs: roots}
	}
	if l.client != nil {
		l.client.CloseIdleConnections()
	}
	l.client, l.caTime = client, caTime
	return client, nil
}

// trusting returns the system's authorities and those in a file.
func trusting(path string) (*x509.CertPool, error) {
	pem, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	if !roots.AppendCertsFromPEM(config.Text(pem)) {
		return nil, fmt.Errorf("%s holds no certificate in PEM form, which begins with BEGIN CERTIFICATE", path)
	}
	return roots, nil
}

func (l *link) closeIdle() {
	l.clientMu.Lock()
	defer l.clientMu.Unlock()
	if l.client != nil {
		l.client.CloseIdleConnections()
	}
}

func seconds(n uint32) time.Duration { return time.Duration(n) * time.Second }
