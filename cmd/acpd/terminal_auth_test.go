package main

import (
	"strings"
	"testing"

	"acpd/internal/testkit"
)

func TestTerminalAuthHasTheAgentsHomeAndURL(t *testing.T) {
	t.Parallel()
	for baseURL, isOffered := range map[string]bool{
		"http://127.0.0.1:1/v1":              true,
		"http://user:token@127.0.0.1:1/v1":   false,
		"http://127.0.0.1:1/v1?apikey=token": false,
	} {
		site := testkit.NewSite(t, nil)
		site.Env = append(site.Env, "OPENAI_BASE_URL="+baseURL)
		result := jsonOf(site.Start().Call("initialize", params{"protocolVersion": 1, "clientCapabilities": params{"_meta": params{"terminal-auth": true}}}).Result)
		for _, text := range []string{"terminal-auth", jsonOf(baseURL), jsonOf(site.Data)} {
			if strings.Contains(result, text) != isOffered {
				t.Errorf("with %s, the presence of %s should be %v in %s", baseURL, text, isOffered, result)
			}
		}
	}
}
