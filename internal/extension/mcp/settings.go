package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/net/http/httpguts"

	"acpd/internal/config"
	"acpd/internal/setup"
)

// settings are a server's, with its variables and paths filled in.
type settings struct {
	command, dir string
	args, env    []string

	url       *url.URL
	headers   http.Header
	oauth     config.OAuth
	loginName string
	hasScopes bool

	redactors redactors
}

// resolve works out the settings of a server for a session in dir. Its errors quote no value.
func (m Machine) resolve(ctx context.Context, spec setup.Server, dir string) (s settings, err error) {
	if flaw := spec.Flaw(); flaw != "" {
		return s, errors.New(flaw)
	}
	own := []string{"CLAUDE_PROJECT_DIR=" + dir}
	v := &variables{own: own, literal: spec.Scope == setup.Client, login: sync.OnceValue(func() []string { return m.Environ(ctx, dir) })}
	if spec.Transport() == config.Stdio {
		s.forProcess(spec, cmp.Or(spec.Dir, dir), v)
	} else {
		err = s.forRemote(spec, v)
	}
	s.redactors = v.values.newRedactors()
	return s, cmp.Or(v.err, err)
}

func (s *settings) forProcess(spec setup.Server, base string, v *variables) {
	s.command, s.dir = strings.TrimSpace(v.expand(spec.Command)), absolute(base, v.expand(spec.Cwd))
	if filepath.Base(s.command) != s.command && !strings.Contains(strings.Split(filepath.ToSlash(s.command), "/")[0], " ") {
		s.command = absolute(base, s.command)
	}
	for _, arg := range spec.Args {
		s.args = append(s.args, v.expand(arg))
	}
	v.values.addArguments(s.args)
	s.env = withVariables(v.login(), append(slices.Clone(v.own), "PWD="+s.dir)...)
	set := func(name, value string) {
		s.env = withVariables(s.env, name+"="+value)
		if !strings.HasPrefix(name, "CLAUDE_PLUGIN_") { // its folders, without which an error would make no sense
			v.values.add(name, value)
		}
	}
	for _, name := range spec.EnvVars {
		if value, ok := v.get(name); ok {
			set(name, value)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(spec.Env)) {
		set(name, v.expand(spec.Env[name]))
	}
}

func (s *settings) forRemote(spec setup.Server, v *variables) (err error) {
	s.headers = http.Header{}
	for _, headers := range []map[string]string{spec.HTTPHeaders, spec.Headers} {
		for _, name := range slices.Sorted(maps.Keys(headers)) {
			s.headers.Set(name, strings.TrimSpace(v.expand(headers[name])))
		}
	}
	for name, variable := range spec.EnvHTTPHeaders {
		if value, _ := v.get(variable); value != "" {
			s.headers.Set(name, value)
		}
	}
	if spec.BearerTokenEnvVar != "" {
		s.headers.Set("Authorization", "Bearer "+v.require(spec.BearerTokenEnvVar))
	}
	for name := range s.headers {
		if v.values.add(name, s.headers.Get(name)); !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(s.headers.Get(name)) {
			return errors.New("one of its headers has a character that HTTP does not allow")
		}
	}

	s.oauth, s.loginName = spec.OAuth, line(spec.Name, 100)
	s.oauth.ClientID, s.oauth.ClientSecret = v.expand(s.oauth.ClientID), v.expand(s.oauth.ClientSecret)
	s.oauth.ClientMetadataURL, s.hasScopes = v.expand(s.oauth.ClientMetadataURL), spec.Scopes != nil
	if spec.Scope == setup.Client { // whose name acpd knows only in this session
		s.loginName = "URL, with the URL from your editor's settings"
	}
	s.url, err = url.Parse(strings.TrimSpace(v.expand(spec.URL)))
	if err != nil || s.url.Host == "" || s.url.Scheme != "http" && s.url.Scheme != "https" {
		return errors.New("its url must be one that begins with http:// or https://")
	}
	v.values.addURL(s.url)
	return nil
}

// hasCredential reports whether a stored token would take the place of the user's own.
func (s settings) hasCredential() bool {
	return s.headers.Get("Authorization") != "" || s.url.User != nil
}

// absolute also takes a path under ~, as no shell has seen it.
func absolute(base, path string) string {
	if expanded, err := config.ExpandTilde(path); err == nil {
		path = expanded
	}
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(base, path)
}

// unset is the error for a variable that a server needs.
func unset(name string) error {
	return fmt.Errorf("it needs the variable %s, which is not set; set it where acpd starts, or in your shell's start-up files", line(name, 100))
}
