package setup

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"acpd/internal/config"
)

// hookTable maps an event to its groups. Those of an unknown event may have any shape.
type hookTable map[string]json.RawMessage

type hookGroup struct {
	Matcher string      `json:"matcher"`
	Hooks   []hookEntry `json:"hooks"`
	// A hook may also stand in a group's place.
	hookEntry
}

type hookEntry struct {
	Type           string            `json:"type"`
	Command        string            `json:"command"`
	Args           []string          `json:"args"`
	Env            variables         `json:"env"`
	URL            string            `json:"url"`
	Headers        map[string]string `json:"headers"`
	AllowedEnvVars []string          `json:"allowedEnvVars"`
	If             string            `json:"if"`
	Timeout        json.Number       `json:"timeout"`
	Async          bool              `json:"async"`
	AsyncRewake    bool              `json:"asyncRewake"`
	OnFailure      string            `json:"onFailure"`
}

// parseHooksFile takes the events under "hooks" or, without that key, at the top.
func parseHooksFile(path string, text []byte) (f settings, _ error) {
	table, err := decodeJSON[hookTable](path, text)
	if err != nil {
		return f, err
	}
	return f, f.addHooks(path, text, table)
}

func (f *settings) addHooks(path string, text []byte, table hookTable) error {
	for _, key := range slices.Sorted(maps.Keys(table)) {
		var err error
		plain := strings.NewReplacer("_", "", "-", "").Replace(key)
		if i := slices.IndexFunc(Events(), func(event string) bool { return strings.EqualFold(event, plain) }); i >= 0 {
			err = f.addEvent(Events()[i], table[key])
		} else if strings.EqualFold(key, "hooks") {
			var inner hookTable
			if inner, err = decodePart[hookTable](table[key]); err == nil {
				if err := f.addHooks(path, text, inner); err != nil {
					return err
				}
			}
		} else if table[key][0] == '[' {
			f.unread = append(f.unread, Item{Kind: KindHook, Name: clip(key, maxName), Skipped: "acpd has no such event"})
		}
		if err != nil {
			return &config.Error{Path: path, Line: lineWith(text, key), Reason: key + ": " + err.Error()}
		}
	}
	return nil
}

func (f *settings) addEvent(event string, data json.RawMessage) error {
	groups, err := decodePart[oneOrMany[hookGroup]](data)
	for groupIndex, group := range groups {
		if _, bad := Matches(group.Matcher, ""); bad != nil {
			return fmt.Errorf("the matcher %.80q is no regular expression that Go can read; that rules out (?!…) and (?=…), so list the tools, as in Bash|Edit", group.Matcher)
		}
		if group.Hooks == nil {
			group.Hooks = []hookEntry{group.hookEntry}
		}
		for hookIndex, entry := range group.Hooks {
			position := fmt.Sprintf("%s:%d:%d", strings.ToLower(event), groupIndex, hookIndex)
			err = cmp.Or(err, f.addHook(Hook{Event: event, Matcher: group.Matcher, position: position}, entry))
		}
	}
	return err
}

func (f *settings) addHook(h Hook, entry hookEntry) error {
	seconds, _ := entry.Timeout.Float64() // 0 if it is missing
	h.If, h.Async, h.Timeout = entry.If, entry.Async || entry.AsyncRewake, time.Duration(min(max(seconds, 0), 86_400)*float64(time.Second))
	if strings.EqualFold(entry.OnFailure, string(ContinueOnFailure)) {
		h.OnFailure = ContinueOnFailure
	} else if entry.OnFailure != "" { // Claude Code reads any other value as block
		h.OnFailure = BlockOnFailure
	}
	switch kind := strings.ToLower(entry.Type); {
	case kind == "http" || kind == "" && entry.URL != "":
		if u, err := url.Parse(entry.URL); err != nil || u.Scheme != "http" && u.Scheme != "https" {
			return errors.New("a hook's url must begin with http:// or https://")
		}
		h.URL, h.Headers, h.AllowedEnvVars = entry.URL, entry.Headers, entry.AllowedEnvVars
	case kind != "command" && kind != "":
		if h.Unavailable = fmt.Sprintf("acpd runs no hooks of the type %.40q", entry.Type); !h.isGuard() {
			f.unread = append(f.unread, Item{Kind: KindHook, Name: h.Event, Skipped: h.Unavailable, Faulty: true})
			return nil
		}
	case strings.TrimSpace(entry.Command) == "":
		return errors.New("a hook needs a command")
	default:
		h.Command, h.Args, h.Env = entry.Command, entry.Args, entry.Env.text()
	}
	f.hooks = append(f.hooks, h)
	return nil
}

// placeHooks returns copies that know their file.
func (s *scan) placeHooks(file Origin, root string, parsed []Hook) (hooks []Hook) {
	for _, h := range parsed {
		h.Origin, h.Dir = file, cmp.Or(root, s.roots[0])
		hooks = append(hooks, h)
	}
	return hooks
}

// describe names a hook by its event and a few digits that follow from what it does.
func (h Hook) describe() Item {
	sum := sha256.Sum256([]byte(h.Matcher + "\x00" + h.Command + h.URL + strings.Join(h.Args, "\x00")))
	detail := h.action()
	if h.Matcher != "" {
		detail = "for " + h.Matcher + ", " + detail
	}
	return h.item(KindHook, h.qualify(fmt.Sprintf("%s-%x", h.Event, sum[:3])), detail)
}

func (h Hook) moment() string {
	if h.Matcher == "" {
		return h.Event
	}
	return h.Event + " for " + h.Matcher
}

// variables names those that a hook is given, or may send: one such as BASH_ENV changes what a command does.
func (h Hook) variables() string {
	if names := append(slices.Sorted(maps.Keys(h.Env)), h.AllowedEnvVars...); len(names) > 0 {
		return ", with " + strings.Join(names, ", ")
	}
	return ""
}

func (h Hook) action() string {
	if h.Command+h.URL == "" {
		return "fail, because " + h.Unavailable
	} else if h.URL != "" {
		return "post to " + withoutSecrets(h.URL)
	}
	return "run " + strings.Join(append([]string{h.Command}, h.Args...), " ")
}
