package rule

import (
	"errors"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/idna"
)

// Fetch matches a URL with the WebFetch rules.
func (s Set) Fetch(effect Effect, address string) *Rule { return s.domain(effect, fetches, address) }

// Page matches a URL with the Browser rules.
func (s Set) Page(effect Effect, address string) *Rule { return s.domain(effect, pages, address) }

func (s Set) domain(effect Effect, about subject, address string) *Rule {
	host := hostOf(address)
	return s.find(effect, about, func(r *Rule) bool {
		return host != "" && (matchesHost(r.pattern, host) || slices.ContainsFunc(r.variants, func(variant string) bool { return matchesHost(variant, host) }))
	})
}

func (r *Rule) parseDomain() error {
	domain, ok := strings.CutPrefix(strings.ToLower(trimPattern(normalizeText(r.pattern))), "domain:")
	domain = trimPattern(domain)
	if !ok || domain == "" || strings.ContainsAny(domain, "/ @,;|\\{}\t") || strings.Count(domain, ":") == 1 {
		return errors.New("must name a host, and only one, without scheme, port or path, as in WebFetch(domain:example.com)")
	}
	r.pattern = canonical(strings.Trim(domain, "[]"))
	if parent, isSuffix := strings.CutPrefix(r.pattern, "."); r.Effect != Allow && isSuffix {
		r.variants = []string{parent, "*." + parent}
	} else if r.Effect != Allow {
		r.variants = []string{"www." + r.pattern, strings.TrimPrefix(r.pattern, "www.")}
		if parent, isGlued := strings.CutPrefix(r.pattern, "*"); isGlued { // *example.com and **.example.com
			r.variants = append(r.variants, "*."+strings.TrimLeft(parent, "*."))
		}
	}
	return nil
}

// matchesHost lets a leading "*." stand for any subdomain. Any other * stays between two dots.
func matchesHost(pattern, host string) bool {
	if pattern == "*" {
		return true
	}
	pattern, below := strings.CutPrefix(pattern, "*.")
	wanted, labels := strings.Split(pattern, "."), strings.Split(host, ".")
	extra := len(labels) - len(wanted)
	if extra < 0 || below != (extra > 0) {
		return false
	}
	for i, want := range wanted {
		if !wildcard(want, labels[extra+i]) {
			return false
		}
	}
	return true
}

func hostOf(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return canonical(u.Hostname())
}

func canonical(host string) string {
	ascii, _ := idna.Punycode.ToASCII(strings.ToLower(strings.TrimSuffix(host, "."))) // it converts what it can
	return ascii
}

// ForHost writes a tool's rule for the host of a URL, or returns "".
func ForHost(tool, address string) string {
	if host := hostOf(address); host != "" && !strings.Contains(host, "*") {
		return tool + "(domain:" + host + ")"
	}
	return ""
}

// MatchURL matches address against pattern, in which * stands for any text within the host or within the path.
// A pattern without a port, path or query matches any. Letter case and a trailing slash are ignored.
func MatchURL(pattern, address string) bool {
	parsed, err := url.Parse(strings.ToLower(strings.TrimSpace(address)))
	scheme, rest, hasScheme := strings.Cut(strings.ToLower(pattern), "://")
	if !hasScheme {
		scheme, rest = "*", scheme
	}
	if err != nil || !wildcard(scheme, parsed.Scheme) {
		return false
	}
	host, path, hasPath := strings.Cut(rest, "/")
	if !wildcard(host, parsed.Host) && !wildcard(strings.TrimSuffix(host, ":*"), canonical(parsed.Hostname())) {
		return false
	}
	actualPath := strings.TrimPrefix(parsed.Path, "/")
	if strings.Contains(path, "?") {
		actualPath += "?" + parsed.RawQuery
	}
	return !hasPath || wildcard(path, actualPath) || wildcard(strings.TrimSuffix(path, "/"), strings.TrimSuffix(actualPath, "/"))
}
