// Package gitconfig reads git's configuration, and says which programs a
// repository's own configuration would make a git command run. The git commands
// that it starts run none of those programs. It imports no other package of acpd.
package gitconfig

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// timeout bounds each git process, since an included file may be a named pipe.
const timeout = 5 * time.Second

// A Location selects a repository.
type Location struct {
	// Dir is the working directory of git.
	Dir string
	// GitDir is the value of --git-dir, or empty.
	GitDir string
}

// An Entry is one setting. The section and the name in Key are in lower case.
type Entry struct {
	Key, Value string
	// IsLocal marks a setting of the repository, or of a file that the repository includes.
	IsLocal bool
}

// Config holds the settings of all scopes, in ascending order of precedence.
type Config []Entry

// Read returns the configuration at location. It is empty if git is not installed or location.Dir does not exist.
func Read(location Location) (Config, error) {
	output, err := location.runGit("config", "--list", "--includes", "--show-scope", "-z")
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, os.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("git config failed in %s: %w", location.Dir, err)
	}
	var config Config
	for fields := strings.Split(output, "\x00"); len(fields) >= 2; fields = fields[2:] {
		key, value, hasValue := strings.Cut(fields[1], "\n")
		if !hasValue {
			value = "true"
		}
		config = append(config, Entry{Key: key, Value: value, IsLocal: !slices.Contains([]string{"system", "global", "command", "unknown"}, fields[0])})
	}
	return config, nil
}

func (l Location) runGit(args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	globals := []string{"--no-pager", "-c", "core.fsmonitor="}
	if l.GitDir != "" {
		globals = append(globals, "--git-dir="+l.GitDir)
	}
	cmd := exec.CommandContext(ctx, "git", append(globals, args...)...)
	cmd.Dir = l.Dir
	// GIT_CONFIG redirects only git config, and a sparse index can make ls-files fetch.
	cmd.Env = append(slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "GIT_CONFIG=") }), "GIT_ALLOW_PROTOCOL=none")
	output, err := cmd.Output()
	return string(output), cmp.Or(ctx.Err(), err)
}

// Get returns the effective value of key, or "".
func (c Config) Get(key string) string {
	for _, entry := range slices.Backward(c) {
		if entry.Key == key {
			return entry.Value
		}
	}
	return ""
}

// GetExcludesFile returns the path of the global ignore file for the work tree at top.
func (c Config) GetExcludesFile(top string) string {
	return c.getUserFile("core.excludesfile", "ignore", top)
}

// GetAttributesFile returns the path of the global attributes file for the work tree at top.
func (c Config) GetAttributesFile(top string) string {
	return c.getUserFile("core.attributesfile", "attributes", top)
}

func (c Config) getUserFile(key, defaultName, top string) string {
	home, _ := os.UserHomeDir()
	return resolvePath(top, cmp.Or(c.Get(key), filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git", defaultName)))
}

// resolvePath makes path absolute, expanding a leading ~/ as git does.
func resolvePath(dir, path string) string {
	if rest, isInHome := strings.CutPrefix(path, "~/"); isInHome {
		home, _ := os.UserHomeDir()
		return filepath.Join(home, rest)
	}
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// FormatParameters returns entries in the syntax of GIT_CONFIG_PARAMETERS.
func FormatParameters(entries []Entry) string {
	quote := func(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
	var parameters []string
	for _, entry := range entries {
		if strings.Contains(entry.Key, "=") { // this form needs git 2.31
			parameters = append(parameters, quote(entry.Key)+"="+quote(entry.Value))
		} else {
			parameters = append(parameters, quote(entry.Key+"="+entry.Value))
		}
	}
	return strings.Join(parameters, " ")
}
