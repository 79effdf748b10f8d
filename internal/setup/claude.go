package setup

import (
	"cmp"
	"encoding/json"
	"encoding/json/jsontext"
	jsonv2 "encoding/json/v2"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"acpd/event"
	"acpd/internal/config"
	"acpd/internal/rule"
)

// claudeSettings is the part of settings.json that acpd follows.
type claudeSettings struct {
	claudeRestrictions
	Permissions struct {
		claudePermissionRestrictions
		Allow                 []string    `json:"allow"`
		DisableAutoMode       disableFlag `json:"disableAutoMode"`
		DefaultMode           string      `json:"defaultMode"`
		AdditionalDirectories []string    `json:"additionalDirectories"`
	} `json:"permissions"`
	Hooks           hookTable                  `json:"hooks"`
	DisableAllHooks bool                       `json:"disableAllHooks"`
	Env             variables                  `json:"env"`
	EnabledPlugins  map[string]json.RawMessage `json:"enabledPlugins"`
	DisabledServers []string                   `json:"disabledMcpjsonServers"`
	// These count only in a managed file.
	ManagedServers      serverTable `json:"managedMcpServers"`
	ManagedInstructions string      `json:"claudeMd"`
}

// variables may be written as numbers and truth values too.
type variables map[string]json.RawMessage

func (v variables) text() map[string]string {
	texts := make(map[string]string, len(v))
	for name, value := range v {
		text := string(value)
		_ = json.Unmarshal(value, &text) // what is no string stays as it was written
		texts[name] = text
	}
	return texts
}

func parseClaudeSettings(path string, text []byte) (f settings, _ error) {
	file, err := decodeJSON[claudeSettings](path, text)
	if err = cmp.Or(err, checkPermissionKeys(path, text)); err != nil {
		return f, err
	}
	permissions := file.Permissions
	f = settings{env: file.Env.text(), enabled: map[string]bool{}, noServers: file.DisabledServers, noHooks: file.DisableAllHooks}
	f.extraDirs = slices.DeleteFunc(permissions.AdditionalDirectories, func(dir string) bool { return strings.TrimSpace(dir) == "" })
	for name, value := range file.EnabledPlugins { // a list of versions is valid too, but leaves the plugin off
		f.enabled[name] = string(value) == "true"
	}
	f.managedServers, f.instructions = file.ManagedServers.entries(), file.ManagedInstructions
	restricted, sandboxRules := convertRestrictions(file, getRuleRoot(path))
	f.restrictions = restricted
	f.restrictions.locks.forcedPlugins = listKeysWithValue(f.enabled, true)
	modes := []event.Mode{event.ModeDefault, event.ModeAcceptEdits, event.ModeAuto, event.ModePlan, event.ModeBypass}
	if i := slices.IndexFunc(modes, func(m event.Mode) bool { return strings.EqualFold(string(m), permissions.DefaultMode) }); i >= 0 {
		f.mode = modes[i]
	} else if strings.EqualFold(permissions.DefaultMode, "manual") {
		f.mode = event.ModeDefault
	} else if permissions.DefaultMode != "" {
		f.mode = event.ModeDefault
		f.unread = append(f.unread, Item{Kind: KindSettings, Name: "defaultMode", Skipped: fmt.Sprintf("acpd has no mode %.40q, and asks instead", permissions.DefaultMode)})
	}
	lists := config.Permissions{Allow: permissions.Allow, Ask: slices.Concat(permissions.Ask, file.Ask), Deny: slices.Concat(permissions.Deny, file.Deny, sandboxRules)}
	if err := f.addRules(path, text, lists, keepRule); err != nil {
		return f, err
	}
	return f, f.addHooks(path, text, file.Hooks)
}

// addRules parses another agent's rules, each of which translate turns into acpd's. One that would
// allow can be left out: Claude Code saves whole commands there, which even it cannot always read.
func (f *settings) addRules(path string, text []byte, lists config.Permissions, translate func(rule.Effect, string) []string) error {
	root := getRuleRoot(path)
	for i, list := range [][]string{lists.Deny, lists.Ask, lists.Allow} {
		effect := []rule.Effect{rule.Deny, rule.Ask, rule.Allow}[i]
		for _, written := range list {
			for _, translated := range translate(effect, written) {
				r, err := rule.Parse(effect, translated, path, root)
				if r.Foreign = true; err == nil {
					f.rules = append(f.rules, r)
				} else if effect == rule.Allow {
					f.unread = append(f.unread, Item{Kind: KindSettings, Name: "allow", Skipped: err.Error()})
				} else {
					return &config.Error{Path: path, Line: lineWith(text, written), Reason: err.Error()}
				}
			}
		}
	}
	return nil
}

// getRuleRoot returns where a rule's /path starts in the file at path: the directory that contains
// the agent's. For a managed file, which belongs to no project, it returns "" for the session's directory.
func getRuleRoot(path string) string {
	dir := filepath.Dir(path)
	if filepath.Base(path) == "managed-settings.json" || filepath.Base(dir) == "managed-settings.d" {
		return ""
	}
	return filepath.Dir(dir)
}

// ruleList keeps the rules of both lists if a key occurs twice, as it may after a manual merge.
type ruleList []string

// UnmarshalJSONFrom appends to list.
func (list *ruleList) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	var rules []string
	err := jsonv2.UnmarshalDecode(decoder, &rules)
	*list = append(*list, rules...)
	return err
}

// checkPermissionKeys returns an error for a key that hides ask or deny rules from acpd, such as "denied" or "permission".
func checkPermissionKeys(path string, text []byte) error {
	top, _ := decodeJSON[map[string]json.RawMessage](path, text) // the caller has decoded text
	for _, key := range slices.Sorted(maps.Keys(top)) {
		if !misspelledPermissions().MatchString(key) {
			continue
		}
		inner, _ := decodePart[map[string]json.RawMessage](top[key]) // any other type holds no rules
		for _, innerKey := range slices.Sorted(maps.Keys(inner)) {
			isExact := strings.EqualFold(key, "permissions") && (strings.EqualFold(innerKey, "deny") || strings.EqualFold(innerKey, "ask"))
			if rules, _ := decodePart[[]string](inner[innerKey]); !isExact && len(rules) > 0 && misspelledRestriction().MatchString(innerKey) {
				return &config.Error{Path: path, Line: lineWith(text, innerKey), Reason: fmt.Sprintf("the key %.80q must be permissions.deny or permissions.ask", key+"."+innerKey)}
			}
		}
	}
	return nil
}

var (
	misspelledPermissions = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)^\W*permis+i?ons?\W*$`) })
	misspelledRestriction = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)^\W*(den+(y|ied|ies)|dney|asks?|disallow(ed)?|block(ed)?|forbid(den)?)[_-]?(list|rules|tools)?\W*$`)
	})
)
