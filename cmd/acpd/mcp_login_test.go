package main

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"acpd/internal/testkit"
)

// authority is a hosted MCP server with its authorisation server. Each refresh token works once.
type authority struct {
	url string

	mu                               sync.Mutex
	challenge, access, refresh       string
	issued, refreshes, registrations int
	lifetime                         int
	// scopes are those that the last login asked for, and clientID is its client.
	scopes   []string
	clientID string
	// toolScopes holds the scope that a call of each tool needs. The scope "admin" is never granted.
	toolScopes map[string]string
}

func newAuthority(t *testing.T) *authority {
	a, mux, server := &authority{lifetime: 3600}, http.NewServeMux(), streamable("basic")
	a.url = serveHTTP(t, mux)
	answer := func(pattern string, handle func(*http.Request) (status int, body map[string]any)) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			a.mu.Lock()
			defer a.mu.Unlock()
			status, body := handle(r)
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(status)
			_ = json.NewEncoder(w).Encode(body)
		})
	}
	mux.HandleFunc("/mcp", func(w http.ResponseWriter, r *http.Request) {
		a.mu.Lock()
		valid := a.access != "" && r.Header.Get("Authorization") == "Bearer "+a.access
		a.mu.Unlock()
		if scope := a.findMissingScope(r); valid && scope != "" {
			w.Header().Set("WWW-Authenticate", `Bearer error="insufficient_scope", scope="`+scope+`"`)
			w.WriteHeader(http.StatusForbidden)
			return
		}
		if valid {
			server.ServeHTTP(w, r)
			return
		}
		w.Header().Set("WWW-Authenticate", `Bearer resource_metadata="`+a.url+`/about", scope="read"`)
		w.WriteHeader(http.StatusUnauthorized)
	})
	answer("/about", func(*http.Request) (int, map[string]any) {
		return http.StatusOK, map[string]any{"resource": a.url + "/mcp", "authorization_servers": []string{a.url + "/id"}}
	})
	answer("/.well-known/oauth-authorization-server/id", func(*http.Request) (int, map[string]any) {
		return http.StatusOK, map[string]any{
			"issuer": a.url + "/id", "authorization_endpoint": a.url + "/id/ask", "token_endpoint": a.url + "/id/token",
			"registration_endpoint": a.url + "/id/register", "code_challenge_methods_supported": []string{"S256"},
			"client_id_metadata_document_supported": true,
		}
	})
	answer("/id/register", func(*http.Request) (int, map[string]any) {
		a.registrations++
		return http.StatusCreated, map[string]any{"client_id": "known", "token_endpoint_auth_method": "none"}
	})
	mux.HandleFunc("/id/ask", func(w http.ResponseWriter, r *http.Request) {
		a.change(func() {
			a.challenge, a.scopes, a.clientID = r.FormValue("code_challenge"), strings.Fields(r.FormValue("scope")), r.FormValue("client_id")
		})
		back := url.Values{"state": {r.FormValue("state")}, "code": {"the-code"}}
		if id := r.FormValue("client_id"); id != "known" && id != a.getMetadataURL() {
			back = url.Values{"state": {r.FormValue("state")}, "error": {"access_denied"}}
		}
		http.Redirect(w, r, r.FormValue("redirect_uri")+"?"+back.Encode(), http.StatusFound)
	})
	answer("/id/token", a.token)
	return a
}

// getMetadataURL is only compared: neither acpd nor this server fetches it.
func (a *authority) getMetadataURL() string {
	return strings.Replace(a.url, "http:", "https:", 1) + "/client.json"
}

func (a *authority) findMissingScope(r *http.Request) string {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	var request struct{ Params struct{ Name string } }
	_ = json.Unmarshal(body, &request) // a GET has no body
	a.mu.Lock()
	defer a.mu.Unlock()
	if scope := a.toolScopes[request.Params.Name]; scope == "admin" || !slices.Contains(a.scopes, scope) {
		return scope
	}
	return ""
}

func (a *authority) token(r *http.Request) (int, map[string]any) {
	proof := sha256.Sum256([]byte(r.FormValue("code_verifier")))
	switch kind := r.FormValue("grant_type"); {
	case r.FormValue("resource") != a.url+"/mcp":
		return http.StatusBadRequest, map[string]any{"error": "invalid_target"}
	case kind == "authorization_code" && r.FormValue("code") == "the-code" && base64.RawURLEncoding.EncodeToString(proof[:]) == a.challenge:
	case kind == "refresh_token" && r.FormValue("refresh_token") == a.refresh:
		a.refreshes++
	default:
		return http.StatusBadRequest, map[string]any{"error": "invalid_grant"}
	}
	a.issued++
	a.access, a.refresh = fmt.Sprint("access-secret-", a.issued), fmt.Sprint("refresh-secret-", a.issued)
	return http.StatusOK, map[string]any{"token_type": "Bearer", "access_token": a.access, "refresh_token": a.refresh, "expires_in": a.lifetime}
}

func (a *authority) change(apply func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	apply()
}

// logIn plays the browser, after a page that does not know the state has tried to. It returns all that acpd printed.
func logIn(t *testing.T, site *testkit.Site, name string) string {
	t.Helper()
	var printed, complaints strings.Builder
	cmd := site.Command("mcp", "login", name)
	cmd.Env, cmd.Stderr = append(cmd.Env, "BROWSER=true"), &complaints
	stdout, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	for lines := bufio.NewScanner(io.TeeReader(stdout, &printed)); lines.Scan(); {
		if page, err := url.Parse(lines.Text()); err == nil && page.Host != "" {
			for _, address := range []string{page.Query().Get("redirect_uri") + "?code=forged&state=guess", page.String()} {
				response, err := http.Get(address)
				if err != nil {
					t.Fatal(err)
				}
				response.Body.Close()
			}
		}
	}
	return fmt.Sprintf("%s%sexit %d", &printed, &complaints, codeOf(cmd.Wait()))
}

func output(site *testkit.Site, args ...string) string {
	out, _ := site.Command(args...).CombinedOutput()
	return string(out)
}

func TestMCPLogin(t *testing.T) {
	t.Parallel()
	a := newAuthority(t)
	site, model := newMCPSite(t, fmt.Sprintf("[mcp_servers.hosted]\nurl = '%s/mcp'\n", a.url))
	site.Env = append(site.Env, "ACPD_LOG=trace")
	s := openMCPSession(site, model)
	wantText(t, s.use("mcp__hosted__look", "{}"), "run acpd mcp login hosted")

	// A session that is open gets the login, and renews a token that is refused.
	wantText(t, logIn(t, site, "hosted"), "Logged in.", "exit 0")
	wantText(t, s.use("mcp__hosted__look", "{}"), "This is look")
	a.change(func() { a.access = "" })
	wantText(t, s.use("mcp__hosted__echo", `{"once":1}`), `{"once":1}`)

	// Of several processes, one makes the refresh.
	a.change(func() { a.access = "" })
	var processes sync.WaitGroup
	for range 4 {
		processes.Go(func() { wantText(t, output(site, "mcp", "list"), "ready, 4 tools") })
	}
	processes.Wait()
	if a.change(func() { a.access, a.refresh = "", "" }); a.refreshes != 2 || a.registrations != 1 {
		t.Errorf("there were %d refreshes and %d registrations, want 2 and 1", a.refreshes, a.registrations)
	}
	wantText(t, s.use("mcp__hosted__look", "{}"), "run acpd mcp login hosted")
	if s.HangUp(); strings.Contains(fmt.Sprint(s.Received, s.Stderr(), string(s.latest().Body)), "-secret-") {
		t.Error("a token has got out")
	}

	files, _ := filepath.Glob(filepath.Join(site.Data, "keys", "*.token"))
	if info, err := os.Stat(append(files, "")[0]); err != nil || len(files) != 1 || info.Mode().Perm() != 0o600 {
		t.Errorf("the tokens are in %v: %v, %v", files, info, err)
	}
	wantText(t, output(site, "mcp", "logout", "hosted"), "Logged out.")
	wantText(t, output(site, "mcp", "logout", "hosted"), "No token was stored.")
}

func TestMCPLoginGoesByTheURL(t *testing.T) {
	t.Parallel()
	a := newAuthority(t)
	a.change(func() { a.lifetime = 5 }) // so that it is due at once
	site, _ := newMCPSite(t, "")
	wantText(t, output(site, "mcp", "add", "stranger", a.url+"/mcp", "--client-id", "unknown"), "Added")
	wantText(t, logIn(t, site, "stranger"), "the login was refused: access_denied", "exit 1")
	wantText(t, output(site, "mcp", "remove", "stranger")+output(site, "mcp", "add", "s", a.url+"/mcp", "--client-id", "known"), "Removed", "Added")
	wantText(t, logIn(t, site, "s"), "Logged in.")
	a.change(func() { a.lifetime = 3600 })
	wantText(t, output(site, "mcp", "list"), "ready")
	if a.change(func() {}); a.refreshes != 1 || a.registrations != 0 {
		t.Errorf("there were %d refreshes and %d registrations, want 1 and 0", a.refreshes, a.registrations)
	}

	other := serveHTTP(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if w.WriteHeader(http.StatusUnauthorized); r.Header.Get("Authorization") != "" {
			t.Error("a namesake got the token")
		}
	}))
	wantText(t, output(site, "mcp", "remove", "s")+output(site, "mcp", "add", "s", other)+output(site, "mcp", "list"), "needs a login")
	wantText(t, output(site, "mcp", "logout", a.url+"/mcp"), "Logged out.")
}

func TestMCPLoginAddsChallengedScopes(t *testing.T) {
	t.Parallel()
	a := newAuthority(t)
	a.change(func() { a.toolScopes = map[string]string{"echo": "write", "look": "list", "fail": "admin"} })
	site, model := newMCPSite(t, fmt.Sprintf("[mcp_servers.hosted]\nurl = '%s/mcp'\n", a.url))
	wantText(t, logIn(t, site, "hosted"), "Logged in.")
	s := openMCPSession(site, model)
	for tool, scope := range map[string]string{"echo": "write", "look": "list", "fail": "admin"} {
		wantText(t, s.use("mcp__hosted__"+tool, "{}"), "needs the scope "+scope+"; run acpd mcp login hosted")
		wantText(t, logIn(t, site, "hosted"), "Logged in.")
	}
	wantText(t, s.use("mcp__hosted__echo", `{"a":1}`), `{"a":1}`)
	wantText(t, s.use("mcp__hosted__look", "{}"), "This is look")
	wantText(t, s.use("mcp__hosted__fail", "{}"), "needs the scope admin, which the last login asked for and was not granted")
	a.change(func() {
		if expected := []string{"admin", "list", "read", "write"}; !slices.Equal(slices.Sorted(slices.Values(a.scopes)), expected) || a.refreshes != 0 {
			t.Errorf("got scopes %v and %d refreshes, expected %v and 0", a.scopes, a.refreshes, expected)
		}
	})
}

func TestMCPLoginUsesClientMetadataURL(t *testing.T) {
	t.Parallel()
	a := newAuthority(t)
	site, _ := newMCPSite(t, "")
	wantText(t, output(site, "mcp", "add", "plain", a.url+"/mcp", "--client-metadata-url", a.url+"/client.json"), "Added")
	wantText(t, logIn(t, site, "plain"), "HTTPS", "exit 1")
	wantText(t, output(site, "mcp", "add", "s", a.url+"/mcp", "--client-metadata-url", a.getMetadataURL()), "Added")
	wantText(t, logIn(t, site, "s"), "Logged in.")
	a.change(func() {
		if a.clientID != a.getMetadataURL() || a.registrations != 0 {
			t.Errorf("got client_id %q and %d registrations, expected the metadata URL and 0", a.clientID, a.registrations)
		}
	})
}
