package toolbridge

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"acpd/event"
	"acpd/internal/cmdline"
	"acpd/internal/gitconfig"
	"acpd/internal/rule"
	"acpd/internal/secrets"
)

// A GitGuard restricts the git commands of one admitted command line.
type GitGuard struct {
	// Overrides disable programs that an untrusted repository names.
	Overrides []gitconfig.Entry
	// Attributes, if not empty, must replace the global attributes file. It
	// marks protected files as binary, so that git prints none of their lines, even into a pipe.
	Attributes string
	// IsWithheld, if not nil, reports whether the diff of a file must be removed from the output.
	// It takes a slash-separated path as git prints it, without a prefix such as "a/".
	IsWithheld func(path string) bool
}

// NewGitGuard inspects the repositories in which command runs git.
func (w Workspace) NewGitGuard(command Access) (guard GitGuard) {
	script := cmdline.Parse(command.Target, cmp.Or(command.Dir, w.Dir))
	var locations []gitconfig.Location
	var namedFiles []string // which the gate has judged
	printsContents := false
	for _, c := range script.Commands {
		for _, call := range c.Git {
			if location := (gitconfig.Location{Dir: call.Dir, GitDir: call.GitDir}); !slices.Contains(locations, location) {
				locations = append(locations, location)
			}
			if call.PrintsContents() {
				printsContents, namedFiles = true, append(namedFiles, realPaths(c.Operands)...)
			}
		}
	}
	g := w.gate()
	var dirs []string
	for _, location := range locations {
		repository, _ := gitconfig.Open(location) // the gate has asked about a failure
		if !w.IsTrusted && w.Mode != event.ModeBypass {
			guard.Overrides = append(guard.Overrides, repository.ListOverrides()...)
		}
		dirs = append(dirs, realPaths([]string{cmp.Or(repository.Top, location.Dir), location.Dir})...)
		// A patch in which a text file is binary cannot be applied, so the gate judges the files of a saved patch instead.
		if printsContents && !script.MaySavePatch() {
			guard.Attributes += g.formatGitAttributes(repository, namedFiles)
		}
	}
	if len(dirs) > 0 {
		guard.IsWithheld = func(path string) bool {
			paths := make([]string, len(dirs))
			for i, dir := range dirs {
				paths[i] = filepath.Join(dir, path)
			}
			isNamed := slices.ContainsFunc(paths, func(path string) bool { return slices.Contains(namedFiles, path) })
			return !isNamed && (slices.ContainsFunc(paths, g.isReadRestricted) || !slices.ContainsFunc(paths, func(path string) bool {
				return !g.isCredentialWithheld(path)
			}))
		}
	}
	return guard
}

// formatGitAttributes returns the user's global attributes, followed by lines that mark the protected files of repository as binary.
func (g gate) formatGitAttributes(repository gitconfig.Repository, namedFiles []string) string {
	top := cmp.Or(repository.Top, repository.Dir)
	var text strings.Builder
	text.WriteString(secrets.ReadFile(repository.Config.GetAttributesFile(top)) + "\n")
	writeLines := func(patterns, exceptions []string) {
		for _, pattern := range patterns {
			text.WriteString(formatGitPattern(pattern) + " -diff\n")
		}
		for _, pattern := range exceptions {
			text.WriteString(formatGitPattern(pattern) + " !diff\n")
		}
	}
	listExactPatterns := func(paths []string) (patterns []string) {
		for _, path := range paths {
			if relative, isInside := under(top, path); isInside && relative != "." && !strings.Contains(relative, "\n") {
				patterns = append(patterns, "/"+rule.EscapeGitPattern(filepath.ToSlash(relative)))
			}
		}
		return patterns
	}
	if g.Mode != event.ModeBypass {
		writeLines(secrets.ListGitPatterns())
		writeLines(nil, listExactPatterns(slices.DeleteFunc(g.Catalog.FindFiles(realPaths(g.roots()), top), g.isCredentialWithheld)))
	}
	for _, each := range append(repository.Submodules, repository) {
		writeLines(g.paths.ListGitPatterns(cmp.Or(each.Top, top)))
	}
	writeLines(nil, listExactPatterns(namedFiles))
	return text.String()
}

// formatGitPattern makes pattern match a lower-case letter in either case, and escapes its spaces.
func formatGitPattern(pattern string) string {
	var result strings.Builder
	isInClass, isEscaped := false, false
	for _, r := range pattern {
		switch {
		case r == ' ' || r == '\t':
			result.WriteString("?")
		case 'a' <= r && r <= 'z' && !isInClass && !isEscaped:
			result.WriteString("[" + string(r) + string(r-'a'+'A') + "]")
		default:
			result.WriteRune(r)
		}
		isInClass = isInClass && r != ']' || r == '[' && !isEscaped
		isEscaped = r == '\\' && !isEscaped
	}
	return result.String()
}
