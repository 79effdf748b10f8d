package snapshot

import (
	"context"
	"os/exec"
	"path/filepath"
	"strings"

	"acpd/internal/disk"
)

const branchPrefix = "refs/heads/"

// Head is what a repository has checked out.
type Head struct {
	// Branch is empty if HEAD is detached.
	Branch string `json:"branch,omitempty"`
	// Commit is empty on a branch without commits.
	Commit string `json:"commit,omitempty"`
}

// ReadHead returns HEAD of the repository that contains dir, or the zero value
// if there is none. It starts git only for a repository that uses reftable.
func ReadHead(ctx context.Context, dir string) Head {
	repo := findRepository(dir)
	if repo == nil {
		return Head{}
	}
	text := strings.TrimSpace(readSmall(filepath.Join(repo.gitDir(), "HEAD")))
	branch, isSymbolic := strings.CutPrefix(text, "ref: "+branchPrefix)
	switch {
	case !isSymbolic:
		return Head{Commit: filterObjectID(text)}
	case branch == ".invalid": // the placeholder that reftable leaves in the file
		return Head{Branch: repo.queryRef(ctx, "symbolic-ref", "--quiet", "--short", "HEAD"), Commit: repo.queryRef(ctx, "rev-parse", "--quiet", "--verify", "HEAD")}
	case !filepath.IsLocal(branch):
		return Head{}
	}
	commit := strings.TrimSpace(repo.readCommonFile(branchPrefix, branch))
	if commit == "" {
		if preceding, _, found := strings.Cut(repo.readCommonFile("packed-refs"), " "+branchPrefix+branch+"\n"); found {
			commit = preceding[strings.LastIndexByte(preceding, '\n')+1:]
		}
	}
	return Head{Branch: branch, Commit: filterObjectID(commit)}
}

// filterObjectID returns text if it is hexadecimal, and otherwise "".
func filterObjectID(text string) string {
	if strings.Trim(text, "0123456789abcdef") != "" {
		return ""
	}
	return text
}

// queryRef returns the output of a git command that reads only references, and so runs no configured program.
func (r *repository) queryRef(ctx context.Context, args ...string) string {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir, cmd.Env = r.top, append(inherit(), "GIT_NO_LAZY_FETCH=1")
	output, _ := cmd.Output() // it fails if HEAD is detached or unborn
	return strings.TrimSpace(string(output))
}

// findRepository returns the innermost work tree that contains dir, without its settings, or nil.
func findRepository(dir string) *repository {
	for ; !disk.IsRepositoryTop(dir); dir = filepath.Dir(dir) {
		if dir == filepath.Dir(dir) {
			return nil
		}
	}
	return &repository{top: asFolder(dir)}
}
