package hooks

import (
	"cmp"
	"fmt"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"acpd/internal/setup"
)

// hook is one that is set up, with the variables that the settings give to all.
type hook struct {
	setup.Hook
	sharedEnv map[string]string
}

// key is the same for hooks that would do the same, of which only one runs.
func (h hook) key() string {
	root := ""
	if h.Plugin != nil {
		root = h.Plugin.Root
	}
	return fmt.Sprintf("%s %q %q %q %q %q %q %q %t %q", h.Event, h.program(h.Dir).Command, h.Args, h.Env, h.URL, h.Headers, h.Dir, root, h.Async, h.OnFailure)
}

// String names the hook by its script or its host. The rest of a command or a URL may hold a secret.
func (h hook) String() string {
	name := "the " + h.Event + " hook " + h.shortName()
	if h.Plugin != nil {
		name += " of the plugin " + h.Plugin.Name
	}
	return name
}

func (h hook) shortName() string {
	if h.Command+h.URL == "" {
		return "in " + filepath.Base(h.Path)
	} else if h.Command == "" {
		address, _ := url.Parse(h.URL)
		return "at " + cmp.Or(address, &url.URL{Host: "an invalid URL"}).Host
	}
	words := strings.Fields(strings.NewReplacer(`"`, "", "'", "", `\`, "/", ";", " ").Replace(h.Command + " " + strings.Join(h.Args, " ")))
	words = append(slices.DeleteFunc(words, func(word string) bool { return strings.Contains(word, "=") || strings.Contains(word, "://") }), "sh")
	scripts := []string{".sh", ".bash", ".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".ps1", ".cmd"}
	script := slices.IndexFunc(words, func(word string) bool { return slices.Contains(scripts, path.Ext(word)) })
	return fmt.Sprintf("%.60s", path.Base(words[max(script, 0)]))
}

func (h hook) title() string { return "T" + h.String()[1:] }

// matching returns the first of some names that the matcher takes. An event with no names has no matchers.
func (h hook) matching(names ...string) (name string, ok bool) {
	for _, name := range names {
		if ok, _ := setup.Matches(h.Matcher, name); ok { // its syntax has been checked
			return name, true
		}
	}
	return "", len(names) == 0
}

// comesFrom reports whether the hook's file lies in another agent's folder.
func (h hook) comesFrom(folder string) bool {
	place := strings.TrimPrefix(h.Path, h.Dir) // as a project may itself lie in such a folder
	return strings.Contains(filepath.ToSlash(place), "/"+folder+"/")
}

func (h hook) timeout() time.Duration {
	switch {
	case h.Event == "SessionEnd": // for which a closing editor waits
		return min(cmp.Or(h.Timeout, 1500*time.Millisecond), time.Minute)
	case h.Timeout > 0:
		return h.Timeout
	case h.Async, h.Event == "PostToolUse", h.Event == "Stop", h.Event == "SubagentStop": // which often run tests
		return 10 * time.Minute
	}
	return time.Minute
}
