package setup

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"acpd/internal/config"
)

func (s *scan) serverRequest(server Server) config.Request {
	wish := fmt.Sprintf("use the MCP server %s: %s", server.Name, server.summary(true))
	passed := slices.Concat(server.EnvVars, slices.Collect(maps.Values(server.EnvHTTPHeaders)), []string{server.BearerTokenEnvVar})
	for name, value := range server.Env {
		passed = append(passed, name+variablesIn(value))
	}
	for _, headers := range []map[string]string{server.Headers, server.HTTPHeaders} {
		for name, value := range headers {
			passed = append(passed, name+variablesIn(value))
		}
	}
	for _, value := range []string{server.URL, server.OAuth.ClientID, server.OAuth.ClientSecret, server.OAuth.ClientMetadataURL} {
		passed = append(passed, strings.TrimPrefix(variablesIn(value), " from "))
	}
	slices.Sort(passed)
	if passed = slices.DeleteFunc(passed, func(name string) bool { return name == "" }); len(passed) > 0 {
		wish += ", with " + strings.Join(passed, ", ")
	}
	server.Enabled = nil // which is true here, whether or not the file says so
	scripts := s.scripts(server.Origin, server.Dir, server.Cwd, append([]string{server.Command}, server.Args...))
	r := config.Request{Path: server.Path}
	r.Add(wish, "server", server.Name, server.Server, s.fingerprints(scripts))
	return r
}

// variablesIn names those of the user's that a value would pass on.
func variablesIn(value string) (names string) {
	for _, part := range strings.Split(value, "${")[1:] {
		part = strings.TrimPrefix(part, "env:")
		names += " from $" + clip(part[:strings.IndexAny(part+"}", ":}")], maxName)
	}
	return names
}

// summary leaves out the arguments of the user's own server, where people put passwords.
func (s Server) summary(withArguments bool) string {
	if s.Transport() != config.Stdio {
		return withoutSecrets(s.URL)
	} else if !withArguments && len(s.Args) > 0 {
		return s.Command + " …"
	}
	return masked(strings.Join(append([]string{s.Command}, s.Args...), " "))
}

// withoutSecrets keeps a URL's scheme and host. The rest may hold a token.
func withoutSecrets(address string) string {
	scheme, rest, _ := strings.Cut(address, "://")
	host := rest[:strings.IndexAny(rest+"/", "/?#")]
	if rest == "" { // it is all a variable
		return clip(address, maxName)
	}
	return scheme + "://" + host[strings.LastIndex(host, "@")+1:]
}
