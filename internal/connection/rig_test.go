package connection

import (
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"acpd/internal/config"
	"acpd/internal/proc"
	"acpd/sampler"
)

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == proc.SupervisorArg {
		os.Exit(proc.Supervise(os.Args[2:]))
	}
	os.Exit(m.Run())
}

// rig is a manager, and a server that stands in for every provider under /NAME.
type rig struct {
	*Manager
	t   *testing.T
	url string

	mu        sync.Mutex
	documents map[string]string // by path and query
	key       string            // the only one that is taken, if set
	hang      bool
}

// newRig takes config.toml, in which $URL is the server's, and variables.
func newRig(t *testing.T, file string, environment ...string) *rig {
	r := &rig{t: t, documents: map[string]string{}}
	server := httptest.NewServer(r)
	t.Cleanup(server.Close)
	r.url = server.URL

	t.Setenv("ACPD_MODEL", "")
	for _, variable := range (&config.Config{}).SecretVariables() {
		name := strings.TrimSuffix(variable, "_API_KEY")
		t.Setenv(variable, "")
		t.Setenv(name+"_BASE_URL", r.url+"/"+strings.ToLower(name)+"/v1")
	}
	for _, pair := range environment {
		name, value, _ := strings.Cut(pair, "=")
		t.Setenv(name, value)
	}
	r.Manager = New(t.Context(), Options{Home: t.TempDir(), Supervisor: proc.Self()})
	t.Cleanup(r.Close)
	r.write(file)
	return r
}

func (r *rig) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	r.mu.Lock()
	document, key, hang := r.documents[request.URL.RequestURI()], r.key, r.hang
	r.mu.Unlock()
	switch {
	case hang:
		<-request.Context().Done()
	case key != "" && request.Header.Get("Authorization") != "Bearer "+key:
		http.Error(w, `{"error":{"message":"Incorrect API key"}}`, http.StatusUnauthorized)
	case document == "":
		http.NotFound(w, request)
	default:
		fmt.Fprint(w, document)
	}
}

func (r *rig) change(do func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	do()
}

func (r *rig) serve(path, document string) { r.change(func() { r.documents[path] = document }) }

func (r *rig) write(file string) {
	r.t.Helper()
	r.check(os.WriteFile(config.File(r.options.Home), []byte(strings.ReplaceAll(file, "$URL", r.url)), 0o600))
}

func (r *rig) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) route(model string) sampler.Route {
	r.t.Helper()
	route, err := r.Route(r.t.Context(), model)
	r.check(err)
	return route
}

// age makes what a connection has learnt an hour older.
func (r *rig) age(name string) {
	r.background.Wait()
	l, err := r.named(name)
	r.check(err)
	l.probe.ended, l.commandRan = l.probe.ended.Add(-time.Hour), l.commandRan.Add(-time.Hour)
	l.probe.slow = false // which a busy machine may have set
}

func (r *rig) want(got any, part string) {
	r.t.Helper()
	if text := fmt.Sprint(got); !strings.Contains(text, part) {
		r.t.Errorf("got %s\nwant %s in it", cmp.Or(text, "nothing"), part)
	}
}

func describe(r sampler.Route) string {
	return fmt.Sprintf("window=%d in=%d out=%d textOnly=%v patches=%v price=%v levels=%v.", r.Window, r.MaxInput, r.MaxOutput, r.TextOnly, r.Patches, formatPrice(r.Price), r.ThoughtLevels)
}

// formatPrice returns input/output/cache read/cache write for each tier.
func formatPrice(p *sampler.Price) string {
	if p == nil {
		return "unknown"
	}
	text := fmt.Sprintf("%.4g/%.4g/%.4g/%.4g", p.Input, p.Output, p.CacheRead, p.CacheWrite)
	if tier := p.LongPrompt; tier != nil {
		text += fmt.Sprintf(",>%d:%s", tier.AboveInputTokens, formatPrice(&tier.Price))
	}
	return text
}
