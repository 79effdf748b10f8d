package testkit

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Site is a place for acpd to run that shares nothing with the person testing.
type Site struct {
	// Root holds the other directories. No symbolic link leads to it.
	Root string
	// Work is the workspace, Home the user's home, and Data is ACPD_HOME.
	Work, Home, Data string
	// Env is the whole environment. A later entry beats an earlier one.
	Env []string

	t testing.TB
}

// NewSite makes a site whose default model is model, or that has none if model
// is nil. A data race in any process with the site's Env fails the test.
func NewSite(t testing.TB, model *Model) *Site {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	check(t, err)
	s := &Site{Root: root, Work: filepath.Join(root, "work"), Home: filepath.Join(root, "home"), Data: filepath.Join(root, "data"), t: t}
	for _, dir := range []string{s.Work, s.Home, s.Data} {
		check(t, os.Mkdir(dir, 0o700))
	}

	s.Env = []string{
		"HOME=" + s.Home, "USERPROFILE=" + s.Home, "ACPD_HOME=" + s.Data,
		"LC_ALL=C", "GIT_CONFIG_NOSYSTEM=1",
		// The race detector would otherwise sleep for a second at every exit.
		`GORACE=atexit_sleep_ms=0 log_path="` + filepath.Join(root, "race") + `"`,
	}
	for _, name := range []string{"PATH", "TMPDIR", "PATHEXT", "SystemRoot", "ProgramFiles", "TEMP"} {
		if value, ok := os.LookupEnv(name); ok {
			s.Env = append(s.Env, name+"="+value)
		}
	}
	s.Env = append(s.Env, NoLocalServers(t)...)
	if model != nil {
		s.Env = append(s.Env, model.Env()...)
	}
	t.Cleanup(s.reportRaces)
	return s
}

// NoLocalServers returns variables that point the local connections at a server
// with nothing on it. acpd would otherwise find those of the person testing.
func NoLocalServers(t testing.TB) (env []string) {
	nothing := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(nothing.Close)
	for _, name := range []string{"OLLAMA", "LLAMACPP", "VLLM", "LMSTUDIO"} {
		env = append(env, name+"_BASE_URL="+nothing.URL)
	}
	return env
}

// For returns the same site for a subtest.
func (s *Site) For(t testing.TB) *Site {
	same := *s
	same.t = t
	return &same
}

// Command prepares to run acpd in the workspace.
func (s *Site) Command(args ...string) *exec.Cmd {
	s.t.Helper()
	cmd := exec.Command(Binary(s.t), args...)
	cmd.Dir, cmd.Env = s.Work, s.Env
	return cmd
}

// Path resolves a name that may be relative to the workspace.
func (s *Site) Path(name string) string {
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(s.Work, name)
}

// WriteFile creates a file, and the directories above it.
func (s *Site) WriteFile(name, content string) {
	s.t.Helper()
	path := s.Path(name)
	check(s.t, os.MkdirAll(filepath.Dir(path), 0o755))
	check(s.t, os.WriteFile(path, []byte(content), 0o644))
}

func (s *Site) reportRaces() {
	reports, _ := filepath.Glob(filepath.Join(s.Root, "race.*"))
	for _, path := range reports {
		report, _ := os.ReadFile(path)
		s.t.Errorf("acpd has a data race:\n%s", report)
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
