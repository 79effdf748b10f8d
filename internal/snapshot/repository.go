package snapshot

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
)

// repository is what is read of one of the user's work trees. It may have no .git.
type repository struct {
	top            string // ends with a separator
	globalExcludes string // a path
	ignoreCase     string

	index   stamp
	tracked []string // sorted, as of index

	// disowns says that it ignores the whole workspace, under the rules with the digest askedUnder.
	disowns    bool
	askedUnder uint64
}

// repositories remembers the work trees in and around a workspace.
type repositories struct {
	mu    sync.Mutex
	byTop map[string]*repository
}

func (r *repositories) get(ctx context.Context, top string) (*repository, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.byTop[top] == nil {
		repo := readSettings(ctx, top)
		if err := ctx.Err(); err != nil {
			return nil, err
		} else if r.byTop == nil {
			r.byTop = map[string]*repository{}
		}
		r.byTop[top] = repo
	}
	return r.byTop[top], nil
}

// readSettings is the one use of git with the user's own settings, and git config runs none of them.
func readSettings(ctx context.Context, top string) *repository {
	home, _ := os.UserHomeDir()
	repo := &repository{
		top:            top,
		globalExcludes: filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git", "ignore"),
		ignoreCase:     "false",
	}
	cmd := exec.CommandContext(ctx, "git", "config", "-z", "--path", "--get-regexp", `^core\.(excludesfile|ignorecase)$`)
	cmd.Dir = top
	cmd.Env = inherit("HOME", "USERPROFILE", "HOMEDRIVE", "HOMEPATH", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM")
	out, _ := cmd.Output() // it fails if neither is set
	for setting := range strings.SplitSeq(string(out), "\x00") {
		switch key, value, _ := strings.Cut(setting, "\n"); key {
		case "core.excludesfile":
			repo.globalExcludes = resolve(top, value)
		case "core.ignorecase":
			repo.ignoreCase = value
		}
	}
	return repo
}

// gitDir follows the file that stands for .git in a submodule or a linked work tree.
func (r *repository) gitDir() string {
	if target, ok := strings.CutPrefix(readSmall(r.top+".git"), "gitdir:"); ok {
		return resolve(r.top, target)
	}
	return r.top + ".git"
}

// readCommonFile reads a file of the git directory that all linked work trees share.
func (r *repository) readCommonFile(names ...string) string {
	dir := r.gitDir()
	common := resolve(dir, readSmall(filepath.Join(dir, "commondir")))
	return readSmall(filepath.Join(common, filepath.Join(names...)))
}

// excludes joins the global rules and the repository's, which win as they come later.
func (r *repository) excludes() string {
	return readSmall(r.globalExcludes) + "\n" + r.readCommonFile("info", "exclude") + "\n"
}

// usesSHA256 reads extensions.objectFormat, which git takes only from the repository's own config file.
func (r *repository) usesSHA256() bool {
	return regexp.MustCompile(`(?im)^\s*objectformat\s*=\s*"?sha256\b`).MatchString(r.readCommonFile("config"))
}

// trackedFiles reads the user's index from within the private repository. An
// index that cannot be read alone, such as a split one, counts as empty.
func (r *repository) trackedFiles(ctx context.Context, g git) []string {
	now, err := lstat(filepath.Join(r.gitDir(), "index"))
	if err != nil {
		return nil
	}
	if now != r.index {
		if tracked := r.listIndex(ctx, g); ctx.Err() == nil {
			r.index, r.tracked = now, tracked
		}
	}
	return r.tracked
}

// listIndex returns the lines of git ls-files with options, which runs in the private repository g.
func (r *repository) listIndex(ctx context.Context, g git, options ...string) []string {
	if r.usesSHA256() {
		var err error
		if g, err = g.createSHA256Repository(); err != nil {
			return nil
		}
	}
	cmd := g.commandIn(ctx, r.top, append([]string{"ls-files", "-z"}, options...)...)
	cmd.Env = append(cmd.Env, "GIT_INDEX_FILE="+filepath.Join(r.gitDir(), "index"))
	output, _ := cmd.Output()
	return strings.FieldsFunc(string(output), func(r rune) bool { return r == 0 })
}

func resolve(from, to string) string {
	if to = strings.TrimSpace(to); filepath.IsAbs(to) {
		return to
	}
	return filepath.Join(from, to)
}

// readSmall takes anything but a readable, regular file of a sane size to be empty.
func readSmall(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > 4<<20 {
		return ""
	}
	data, _ := os.ReadFile(path)
	return strings.TrimPrefix(string(data), "\uFEFF")
}
