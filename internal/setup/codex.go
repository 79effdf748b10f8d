package setup

import (
	"encoding/json"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v4"

	"acpd/internal/config"
	"acpd/internal/rule"
)

// codexSettings are the keys that only Codex's config.toml has.
type codexSettings struct {
	Features codexFeatures `toml:"features"`
	Hooks    struct {
		State map[string]struct {
			Enabled *bool `toml:"enabled"`
		} `toml:"state"`
	} `toml:"hooks"`
	Skills struct {
		Config []skillSelector `toml:"config"`
	} `toml:"skills"`
	FallbackRuleNames []string `toml:"project_doc_fallback_filenames"`
}

type codexFeatures struct {
	Hooks       *bool `toml:"hooks" json:"hooks"`
	LegacyHooks *bool `toml:"codex_hooks" json:"codex_hooks"`
}

func (f codexFeatures) disablesHooks() bool {
	return isFalse(f.Hooks) || f.Hooks == nil && isFalse(f.LegacyHooks)
}

// isFalse reports whether an optional key is present and false.
func isFalse(value *bool) bool { return value != nil && !*value }

// addTo adds the keys to f.
func (c codexSettings) addTo(f *settings) {
	f.restrictions.disablesCodexHooks = c.Features.disablesHooks()
	for key, state := range c.Hooks.State {
		if isFalse(state.Enabled) {
			f.restrictions.disabledHookKeys = append(f.restrictions.disabledHookKeys, key)
		}
	}
	for _, selector := range c.Skills.Config {
		if isFalse(selector.Enabled) {
			f.restrictions.disabledSkills = append(f.restrictions.disabledSkills, selector)
		}
	}
	f.fallbackRuleNames = c.FallbackRuleNames
}

// maxPrefixRules bounds the rules that the alternatives of one pattern expand to.
const maxPrefixRules = 4096

// addPrefixRule adds the Bash rules for one of Codex's prefix rules to lists. Each element
// of pattern holds the alternatives for one word. It returns false if pattern is empty or too large.
func addPrefixRule(lists *config.Permissions, decision string, pattern [][]string) bool {
	prefixes := []string{""}
	for _, alternatives := range pattern {
		var longer []string
		for _, prefix := range prefixes {
			for _, word := range alternatives {
				longer = append(longer, prefix+word+" ")
			}
		}
		if prefixes = longer; len(prefixes) == 0 || len(prefixes) > maxPrefixRules {
			return false
		}
	}
	list := &lists.Ask
	if decision == "forbidden" {
		list = &lists.Deny
	}
	for _, prefix := range prefixes {
		*list = append(*list, "Bash("+prefix+"*)")
	}
	return len(pattern) > 0
}

var (
	starlarkComment     = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^[ \t]*#.*$`) })
	prefixRuleCall      = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^[ \t]*prefix_rule\s*\(`) })
	restrictingDecision = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\bdecision\s*=\s*["'](forbidden|prompt[\w-]*)["']`) })
	// literalPattern matches a list whose elements are strings or lists of strings.
	literalPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?:^\s*|\bpattern\s*=\s*)(\[(?:[\s,]|#.*|` + starlarkString + `|\[(?:[\s,]|` + starlarkString + `)*\])*\])\s*[,)]`)
	})
)

const starlarkString = `"(?:[^"\\]|\\.)*"|'[^']*'`

// parseCodexRules reads the forbidden and prompt rules of a .rules file. It does not evaluate Starlark, so a pattern must be a literal.
func parseCodexRules(path string, text []byte) (f settings, _ error) {
	text = starlarkComment().ReplaceAll(text, nil)
	var lists config.Permissions
	starts := append(prefixRuleCall().FindAllIndex(text, -1), []int{len(text)})
	for i, start := range starts[:len(starts)-1] {
		arguments := text[start[1]:starts[i+1][0]]
		decision := restrictingDecision().FindSubmatch(arguments)
		if decision != nil && !addPrefixRule(&lists, string(decision[1]), parseLiteralPattern(arguments)) {
			return f, &config.Error{Path: path, Line: lineAt(text, start[1]), Reason: "the pattern of this prefix_rule must be a literal list of strings"}
		}
	}
	return f, f.addRules(path, text, lists, keepRule)
}

// parseLiteralPattern returns the alternatives for each word, or nil if arguments have no literal pattern.
func parseLiteralPattern(arguments []byte) (pattern [][]string) {
	match := literalPattern().FindSubmatch(arguments)
	var words []yaml.Node // a literal list is also a YAML flow sequence
	if match == nil || yaml.Unmarshal(match[1], &words) != nil {
		return nil
	}
	for _, word := range words {
		alternatives := []string{word.Value}
		if word.Kind == yaml.SequenceNode && word.Decode(&alternatives) != nil {
			return nil
		}
		pattern = append(pattern, alternatives)
	}
	return pattern
}

func keepRule(_ rule.Effect, text string) []string { return []string{text} }

// listFallbackRuleNames returns the names that file may add. A project may name only
// Markdown files, because it could otherwise have a file such as .env sent to the model.
func listFallbackRuleNames(file Origin, names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return file.Scope == Project && !strings.EqualFold(filepath.Ext(name), ".md") })
}

// convertTable decodes TOML into a Shape that is declared for JSON.
func convertTable[Shape any](path string, text []byte) (shape Shape, _ error) {
	values, err := decodeTOML[table](path, text)
	if err != nil {
		return shape, err
	}
	data, err := json.Marshal(values)
	if err == nil {
		shape, err = decodePart[Shape](data)
	}
	if err != nil {
		return shape, &config.Error{Path: path, Line: 1, Reason: err.Error()}
	}
	return shape, nil
}

// listKeysWithValue returns the sorted keys of values that map to value.
func listKeysWithValue[V comparable](values map[string]V, value V) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(values)), func(key string) bool { return values[key] != value })
}
