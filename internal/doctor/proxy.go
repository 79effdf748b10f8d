package doctor

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"os"
	"strings"
)

const proxyRemedy = "write it as http://user:password@host:port, with any / ? # % or space in the password percent-encoded"

// checkProxies finds the values that net/http would ignore or misread in silence. It quotes none.
func checkProxies(context.Context) (findings []Finding) {
	for _, name := range []string{"HTTPS_PROXY", "HTTP_PROXY"} {
		value := cmp.Or(os.Getenv(name), os.Getenv(strings.ToLower(name)))
		if value == "" {
			continue
		}
		if !strings.Contains(value, "://") {
			value = "http://" + value
		}
		if proxy, err := url.Parse(value); err != nil || misread(proxy) {
			findings = append(findings, warning(name, "not a proxy's address", proxyRemedy))
		}
	}
	return findings
}

// misread reports whether part of the credentials has been taken for the host.
func misread(proxy *url.URL) bool {
	return proxy.Host == "" || strings.Contains(proxy.Path+proxy.RawQuery+proxy.Fragment, "@")
}

// proxyFor returns the proxy that requests to an address go through, or nil.
func proxyFor(address string) *url.URL {
	target, err := url.Parse(address)
	if err != nil {
		return nil
	}
	proxy, _ := http.ProxyFromEnvironment(&http.Request{URL: target}) // the request itself reports it
	return proxy
}
