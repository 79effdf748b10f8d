package toolbridge

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"acpd/event"
	"acpd/internal/disk"
	"acpd/internal/rule"
	"acpd/internal/secrets"
)

// Workspace is where a session's tools work. All its paths are absolute.
type Workspace struct {
	// Dir is the session's directory.
	Dir string
	// ExtraDirs are further directories that count as the workspace.
	ExtraDirs []string
	// OutputDir holds output that was too long for a result. The model may
	// read it freely. It may not exist yet, and is deleted with the session.
	OutputDir string
	// Guarded are acpd's own files and folders. Editing them needs consent even inside the workspace.
	Guarded []string
	// Secrets are those among them that need consent even to be read.
	Secrets []string
	// Readable are folders elsewhere that the model may read freely, such as those of its skills.
	// Their links must have been followed: one that has become a link since opens nothing.
	Readable []string
	// Catalog knows the secrets to replace in output. It may be nil.
	Catalog *secrets.Catalog
	// IsTrusted lets git run the programs that a repository's configuration names.
	IsTrusted bool
	// Mode is the session's, as the call is planned.
	Mode   event.Mode
	Limits Limits
	Editor Editor
	Caller Caller

	rules rule.Set
}

// Under returns the workspace with the permission rules in force. Only the kernel has those to give.
func (w Workspace) Under(rules rule.Set) Workspace {
	w.rules = rules
	return w
}

// Forbidding returns the workspace with further ask and deny rules. It leaves out allow rules.
func (w Workspace) Forbidding(rules rule.Set) Workspace {
	w.rules = slices.Concat(w.rules, slices.DeleteFunc(slices.Clone(rules), func(r rule.Rule) bool { return r.Effect == rule.Allow }))
	return w
}

// Allows reports whether an allow rule names a skill or a subagent, as in Skill(deploy).
func (w Workspace) Allows(tool, name string) bool {
	return w.rules.Named(rule.Allow, tool, name) != nil
}

// Caller is the model's side of one call.
type Caller struct {
	// Call is the call's id.
	Call string
	// Saw reports whether the model had another call's result when it wrote
	// this one. It did not if both are in one reply, or if history was cut since.
	Saw func(call string) bool
}

// Editor reaches the text files of the user's editor, unsaved changes
// included. A function is nil if the editor does not offer it.
type Editor struct {
	ReadText  func(ctx context.Context, path string) (string, error)
	WriteText func(ctx context.Context, path, text string) error
}

// Abs resolves a path as a model writes it: absolute, under ~, or relative to Dir.
func (w Workspace) Abs(path string) string {
	if path == "~" || strings.HasPrefix(path, "~/") {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, path[1:])
		}
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(w.Dir, path)
}

// Rel shortens an absolute path for display, if it lies under Dir.
func (w Workspace) Rel(path string) string {
	if rel, ok := under(w.Dir, path); ok {
		return rel
	}
	return path
}

// Contains reports whether an absolute path leads into the workspace, once
// symbolic links are followed.
func (w Workspace) Contains(path string) bool { return leadsInto(path, w.roots()...) }

// HoldsOutput reports whether an absolute path leads into OutputDir.
func (w Workspace) HoldsOutput(path string) bool {
	return w.OutputDir != "" && leadsInto(path, w.OutputDir)
}

func (w Workspace) roots() []string { return append([]string{w.Dir}, w.ExtraDirs...) }

func leadsInto(path string, dirs ...string) bool {
	target, err := RealPath(path)
	return err == nil && slices.ContainsFunc(realPaths(dirs), func(dir string) bool { return disk.Within(dir, target) })
}

func under(dir, path string) (rel string, ok bool) {
	rel, err := filepath.Rel(dir, path)
	return rel, err == nil && filepath.IsLocal(rel)
}
