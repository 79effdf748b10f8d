package setup

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"acpd/internal/config"
	"acpd/internal/rule"
)

// site is a home and a repository, side by side.
type site struct {
	*Loader
	t         testing.TB
	root, dir string
}

// newSite takes files in txtar format, named from the folder that holds home and repo. $ROOT stands for that.
func newSite(t testing.TB, archive string) *site {
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"CLAUDE_CONFIG_DIR", "CODEX_HOME", "GROK_HOME", "ACPD_MODEL"} {
		t.Setenv(name, "")
	}
	t.Setenv("HOME", filepath.Join(root, "home"))
	t.Setenv("USERPROFILE", filepath.Join(root, "home"))
	data := filepath.Join(root, "home", ".acpd")
	s := &site{t: t, root: root, dir: filepath.Join(root, "repo"), Loader: &Loader{
		Home:   data,
		Own:    func() (*config.Config, error) { return config.Load(data) },
		Grants: func(dir string) config.Grants { return config.Grants{Home: data, ID: filepath.Base(dir)} },
		ListTools: func() []string {
			return []string{"shell", "read_file", "edit_file", "web_fetch", "web_search", "skill", "subagent", "browser_open"}
		},
		Reserved: func() []string { return []string{"plan"} },
	}}
	s.write("repo/.git/config", "token")
	for _, f := range txtar.Parse([]byte(archive)).Files {
		s.write(f.Name, string(f.Data))
	}
	return s
}

func (s *site) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *site) write(name, text string) {
	path := filepath.Join(s.root, name)
	s.check(os.MkdirAll(filepath.Dir(path), 0o700))
	s.check(os.WriteFile(path, []byte(strings.ReplaceAll(text, "$ROOT", filepath.ToSlash(s.root))), 0o600))
}

func (s *site) link(name, target string) {
	s.check(os.MkdirAll(filepath.Dir(filepath.Join(s.root, name)), 0o700))
	if err := os.Symlink(filepath.Join(s.root, target), filepath.Join(s.root, name)); err != nil {
		s.t.Skip("no symbolic links here:", err)
	}
}

func (s *site) library() *Library { return s.Library(s.dir) }

func (s *site) policy() *Policy {
	s.t.Helper()
	policy, err := s.Policy(s.dir)
	s.check(err)
	return policy
}

func (s *site) trust() { s.check(s.Answers(s.dir).Answer(s.t.Context(), s.library().Untrusted, true)) }

func (s *site) plain(text string) string {
	return strings.ReplaceAll(filepath.ToSlash(text), filepath.ToSlash(s.root)+"/", "")
}

// want compares lines, in which paths begin at the root.
func (s *site) want(got []string, want string) {
	s.t.Helper()
	if got := s.plain(strings.Join(got, "\n")); got != strings.TrimSpace(want) {
		s.t.Errorf("got\n%s\nwant\n%s", got, strings.TrimSpace(want))
	}
}

func (s *site) items(kinds ...Kind) (lines []string) {
	for _, item := range s.library().Items {
		if slices.Contains(kinds, item.Kind) {
			line := item.ID() + " " + item.Path
			if item.Faulty {
				line += " ! " + item.Skipped
			} else if item.Skipped != "" {
				line += " - " + item.Skipped
			}
			lines = append(lines, line)
		}
	}
	return lines
}

func (s *site) rules() []string {
	return each(s.policy().Rules, func(r rule.Rule) string { return fmt.Sprint(r.Effect, " ", r.Text) })
}

func (s *site) wishes() (lines []string) {
	for _, request := range s.library().Untrusted {
		lines = append(lines, request.Wishes...)
	}
	return lines
}

func each[T any](list []T, word func(T) string) (lines []string) {
	for _, item := range list {
		lines = append(lines, word(item))
	}
	return lines
}
