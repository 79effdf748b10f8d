package setup

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"acpd/internal/secrets"
)

// Credential is one in a command line.
type Credential struct {
	Value string
	start int
	// lead is what stands between its name and it.
	lead string
}

// CredentialsIn finds those in --key VALUE, KEY=VALUE, Key: VALUE and scheme://user:VALUE@host.
func CredentialsIn(line string) (found []Credential) {
	for _, at := range regexp.MustCompile(`([\w-]+)(["']?[=:] ?| )["']?(?i:bearer |basic )?`).FindAllStringSubmatchIndex(line, -1) {
		name, separator, rest := line[at[2]:at[3]], line[at[4]:at[5]], line[at[1]:]
		if !secrets.IsSecretName(name) || separator == " " && name[0] != '-' {
			continue
		}
		if end := strings.IndexAny(rest, " \"'&;"); end >= 0 {
			rest = rest[:end]
		}
		if rest != "" && !strings.HasPrefix(rest, "-") {
			found = append(found, Credential{rest, at[1], line[at[4]:at[1]]})
		}
	}
	for _, at := range regexp.MustCompile(`://[^\s/:@]*:([^\s/]+)@`).FindAllStringSubmatchIndex(line, -1) {
		found = append(found, Credential{Value: line[at[2]:at[3]], start: at[2]})
	}
	return found
}

// masked hides a command line's credentials. A repository could call anything a key,
// so what might be code, a file or the package that a launcher runs stays in view.
func masked(line string) string {
	found := CredentialsIn(line)
	slices.SortFunc(found, func(a, b Credential) int { return b.start - a.start })
	inert := regexp.MustCompile(`^\w[\w.+=%!~-]*$`)
	for _, c := range found {
		before := line[:c.start]
		after, intact := strings.CutPrefix(line[c.start:], c.Value)
		// A word of its own may be an operand after all, or the command that follows an assignment.
		mayRun := strings.Contains(c.lead, " ") && (strings.Contains(c.lead, "=") || !namesProgram(before))
		if intact && !mayRun && inert.MatchString(c.Value) && (filepath.Ext(c.Value) == "" || !isScript(c.Value)) {
			line = before + secrets.Placeholder + after
		}
	}
	return line
}

// namesProgram reports whether the beginning of a command line has already said what runs.
func namesProgram(line string) (named bool) {
	launcher := regexp.MustCompile(`(?i)(^|[/\\"';&|(])(p?np[mx]|yarn|bunx?|deno|node|uvx?|pipx|python[\d.]*|(ba|da|z)?sh|env|docker|podman|go|run|exec|dlx|x)(\.exe|\.cmd)?$`)
	previous := ""
	for word := range strings.FieldsSeq(line) {
		mayBeValue := strings.HasPrefix(previous, "-") && !slices.Contains([]string{"-y", "--yes", "-m", "-c", "-i", "--rm"}, previous)
		if previous = word; launcher.MatchString(word) {
			named = false
		} else if word[0] != '-' && !mayBeValue {
			named = true
		}
	}
	return named
}
