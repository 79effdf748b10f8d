package rule

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"
)

var (
	// leadingVariable matches $NAME, ${NAME}, %NAME% and $env:NAME as a path's first segment.
	// A bare $name must be in upper case, because web frameworks have files such as $id.tsx.
	leadingVariable = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^/*(?:\$(?i:env):(\w+)|\$\{(\w+)\}|%(\w+)%|\$([A-Z][A-Z0-9_]+|home))(/|$)`)
	})
	leadingUser  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^~([\w.-]+)/`) })
	leadingDrive = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^/*([A-Za-z]):(/|$)`) })
	// gluedDoubleStar matches the ** of src/**.key, which a glob treats as a single *.
	gluedDoubleStar = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\*\*([^/*])`) })
	argumentPrefix  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:file_)?path ?: ?`) })
)

// listPathVariants returns the patterns that an ask or deny rule with pattern may mean, besides pattern itself.
func listPathVariants(pattern string) (variants []string, _ error) {
	switch {
	case strings.ContainsFunc(pattern, unicode.IsControl):
		return nil, errors.New(`contains a control character; write a path with / or with \\`)
	case strings.HasPrefix(pattern, `\\`) && strings.Count(pattern, `\`) > 2:
		return nil, errors.New("names a network share; map it to a drive, as in //z/private/**")
	}
	patterns := []string{trimPattern(normalizeText(pattern))}
	if !strings.Contains(pattern, "{") {
		patterns = splitList(patterns[0], map[bool]string{true: "|", false: ","}[strings.Contains(pattern, "|")])
	}
	patterns = addVariants(patterns, func(p string) string { return trimPattern(argumentPrefix().ReplaceAllString(p, "")) })
	if !strings.Contains(pattern, `/\`) { // a backslash after a slash is an escape, not a separator
		patterns = addVariants(patterns, strings.NewReplacer(`\\`, "/", `\`, "/").Replace)
	}
	patterns = addVariants(patterns, strings.NewReplacer("file://", "/", ", ", ",", " /", "/", "/ ", "/", ":*", "*", " *", "*").Replace)
	patterns = addVariants(patterns, func(p string) string { return gluedDoubleStar().ReplaceAllString(p, "**/*$1") })
	for _, p := range patterns {
		expanded, err := expandPrefix(p)
		if err != nil {
			return nil, err
		}
		variants = append(variants, expanded...)
	}
	variants = slices.DeleteFunc(variants, func(p string) bool { return p == "" || !doublestar.ValidatePattern(p) })
	if len(variants) == 0 {
		return nil, errInvalidPath
	}
	variants = addVariants(variants, func(p string) string { // app/[id]/page.tsx is a file's name
		if strings.Contains(p, `\`) {
			return p
		}
		return strings.NewReplacer("[", `\[`, "]", `\]`).Replace(p)
	})
	return slices.DeleteFunc(variants, func(p string) bool { return p == pattern }), nil
}

// expandPrefix rewrites a leading variable, ~user or drive letter in the syntax of rules.
func expandPrefix(pattern string) ([]string, error) {
	if match := leadingVariable().FindStringSubmatch(pattern); match != nil {
		name, rest := cmp.Or(match[1:5]...), pattern[len(match[0]):]
		switch strings.ToUpper(name) {
		case "HOME", "USERPROFILE":
			return []string{"~/" + rest}, nil
		case "PWD", "CD", "CWD", "CLAUDE_PROJECT_DIR", "ACPD_PROJECT_DIR", "WORKSPACEFOLDER":
			return []string{"./" + rest, "/" + rest}, nil
		}
		directory := os.Getenv(name)
		if !filepath.IsAbs(directory) {
			return nil, fmt.Errorf("starts with the variable %s, which is not set to an absolute path; write the path itself", name)
		}
		return []string{formatAbsolutePattern(directory) + "/" + rest}, nil
	}
	if match := leadingUser().FindStringSubmatch(pattern); match != nil {
		account, err := user.Lookup(match[1])
		if err != nil {
			return nil, fmt.Errorf("starts with the home directory of the unknown user %q; use ~/ for your own", match[1])
		}
		return []string{formatAbsolutePattern(account.HomeDir) + "/" + pattern[len(match[0]):]}, nil
	}
	if match := leadingDrive().FindStringSubmatch(pattern); match != nil {
		drivePath := strings.ToLower(match[1]) + "/" + pattern[len(match[0]):]
		return []string{"//" + drivePath, "//mnt/" + drivePath}, nil // the second is its mount point in WSL
	}
	return []string{pattern}, nil
}

// formatAbsolutePattern returns the pattern that matches exactly the absolute path file.
func formatAbsolutePattern(file string) string {
	name := "/" + filepath.ToSlash(file)
	if drive, rest, _ := strings.Cut(name, ":"); runtime.GOOS == "windows" {
		name = "/" + strings.ToLower(drive) + rest
	}
	return escapeGlob(name)
}

func escapeGlob(name string) string {
	return strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`).Replace(name)
}

// listPatterns returns all patterns of a path rule in the session directory sessionDir. An ask or deny
// rule with one leading slash also starts at the file system's root and, in a user's file, at sessionDir.
func (r *Rule) listPatterns(sessionDir string) []string {
	patterns := slices.Concat([]string{r.pattern}, r.variants)
	if r.Effect == Allow {
		return patterns
	}
	home, _ := os.UserHomeDir() // without one, no root equals it
	for _, pattern := range slices.Clone(patterns) {
		if !strings.HasPrefix(pattern, "/") || strings.HasPrefix(pattern, "//") {
			continue
		}
		if r.root != "" && (r.root == home || !isWithin(r.root, sessionDir)) {
			patterns = append(patterns, formatAbsolutePattern(sessionDir)+pattern)
		}
		if mayBeAbsolute(pattern, cmp.Or(r.root, sessionDir), sessionDir) {
			patterns = append(patterns, "/"+pattern)
		}
	}
	return patterns
}

// mayBeAbsolute returns false if pattern, read from the file system's root, would match every directory,
// the system's programs, or a directory that every command needs while root has one of that name too.
func mayBeAbsolute(pattern, root, sessionDir string) bool {
	fixed, _ := doublestar.SplitPattern(strings.TrimSuffix(pattern, "/") + "/*")
	if slices.Contains([]string{"/", "/bin", "/sbin", "/lib", "/lib64"}, fixed) {
		return false
	}
	if !slices.Contains([]string{"/tmp", "/dev", "/usr", "/var"}, fixed) && !isWithin(filepath.FromSlash(fixed), sessionDir) {
		return true
	}
	_, rootErr := os.Stat(filepath.Join(root, fixed))
	_, sessionErr := os.Stat(filepath.Join(sessionDir, fixed))
	return rootErr != nil && sessionErr != nil
}

func isWithin(directory, file string) bool {
	relative, err := filepath.Rel(directory, file)
	return err == nil && filepath.IsLocal(relative)
}
