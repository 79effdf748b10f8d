package setup

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"acpd/internal/config"
)

// Item is one thing that was found, for the user to see.
type Item struct {
	Kind Kind   `json:"kind"`
	Name string `json:"name"`
	// Path is the file that it is from.
	Path  string `json:"path"`
	Scope Scope  `json:"scope"`
	// Detail says what it is or does. It holds no value of a variable or header.
	Detail string `json:"detail,omitempty"`
	// Skipped says why it was not loaded. It is empty if it was.
	Skipped string `json:"skipped,omitempty"`
	// Faulty says that the user may well be counting on what was skipped, and should be told.
	Faulty bool `json:"faulty,omitempty"`
}

// ID is how an item is enabled and disabled.
func (i Item) ID() string { return string(i.Kind) + ":" + i.Name }

// Brief is the detail for a list: whole if it says what would run, and else its beginning.
func (i Item) Brief() string {
	if i.Kind == KindHook || i.Kind == KindServer || i.Kind == KindSettings {
		return i.Detail
	}
	return clip(i.Detail, 100)
}

// Warning tells the user that a faulty item was skipped.
func (i Item) Warning() string {
	return fmt.Sprintf("The %s %s (%s) is skipped: %s.", i.Kind, i.Name, i.Path, i.Skipped)
}

// Kind is a sort of item.
type Kind string

// The kinds.
const (
	KindRule     Kind = "rule"
	KindSkill    Kind = "skill"
	KindCommand  Kind = "command"
	KindAgent    Kind = "agent"
	KindHook     Kind = "hook"
	KindServer   Kind = "server"
	KindPlugin   Kind = "plugin"
	KindSettings Kind = "settings" // which cannot be disabled
)

// Kinds returns them all, in the order in which they are shown.
func Kinds() []Kind {
	return []Kind{KindSettings, KindRule, KindSkill, KindCommand, KindAgent, KindHook, KindServer, KindPlugin}
}

// The usual reasons for skipping.
const (
	Disabled           = "it is disabled in this project"
	DisabledEverywhere = "it is disabled in config.toml"
	Untrusted          = "the folder is not trusted; use /trust or --trust"
)

func (o Origin) item(kind Kind, name, detail string) Item {
	return Item{Kind: kind, Name: name, Path: o.Path, Scope: o.Scope, Detail: detail}
}

// switchedOff says why, if the user has disabled an item.
func (s *scan) switchedOff(item Item) string {
	if len(s.answers.Disabled)+len(s.own.Setup.Disabled) == 0 || item.Scope == Managed {
		return ""
	}
	id := item.ID()
	names := func(listed string) bool { return strings.EqualFold(strings.TrimSpace(listed), id) }
	if slices.ContainsFunc(s.own.Setup.Disabled, names) {
		return DisabledEverywhere
	} else if slices.ContainsFunc(s.answers.Disabled, names) {
		return Disabled
	}
	return ""
}

// take lists an item, and reports whether it is to be loaded: unless it is disabled, or has a reason to be skipped.
func (s *scan) take(item Item) bool {
	if off := s.switchedOff(item); off != "" {
		item.Skipped, item.Faulty = off, false
	}
	s.library.Items = append(s.library.Items, item)
	return item.Skipped == ""
}

func (s *scan) skip(item Item, why string) {
	item.Skipped = why
	s.take(item)
}

// reject lists an item that is broken.
func (s *scan) reject(item Item, err error) {
	item.Skipped, item.Faulty = err.Error(), true
	if at, ok := errors.AsType[*config.Error](err); ok && at.Path == item.Path {
		item.Skipped = "line " + strconv.Itoa(at.Line) + ": " + at.Reason
	} else if failure, ok := errors.AsType[*fs.PathError](err); ok && failure.Path == item.Path {
		item.Skipped = failure.Err.Error()
	}
	s.take(item)
}
