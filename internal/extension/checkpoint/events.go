package checkpoint

import (
	"encoding/json"

	"acpd/event"
	"acpd/internal/extension/checkpoint/restore"
	"acpd/internal/extension/checkpoint/vault"
)

// The types of event. In all of them a path is relative to the session's directory if it lies there.
const (
	typeOpened   = "checkpoint_opened"
	typeClosed   = "checkpoint_closed"
	typeKept     = "changes_kept"
	typeRestore  = "restore_started"
	typeRestored = "restore_ended"
	typeExternal = "external_changes"
)

// opened comes before a call runs, and holds enough to settle it after a crash.
type opened struct {
	Call string `json:"call"`
	// Command says that the call could change any path.
	Command bool `json:"command,omitempty"`
	// Interval says that this is no call, but the time between two while a job ran.
	Interval bool `json:"interval,omitempty"`
	// Title is the start of that command.
	Title     string     `json:"title,omitempty"`
	Snapshots []baseline `json:"snapshots,omitempty"`
	// Files are the paths that the call named. Only Before is set.
	Files []vault.Change `json:"files,omitempty"`
	Heads []gitHead      `json:"heads,omitempty"`
	// Gap says why something that it changes may go unrecorded.
	Gap string `json:"gap,omitempty"`
}

type baseline struct {
	Dir vault.Path `json:"dir"`
	ID  string     `json:"id"`
}

// closed says what a call changed.
type closed struct {
	Call    string         `json:"call"`
	Changes []vault.Change `json:"changes,omitempty"`
	Gap     string         `json:"gap,omitempty"`
	// OnlyCopies are the paths that may hold all that is left of something that was not recorded.
	OnlyCopies []vault.Path `json:"only_copies,omitempty"`
	// Shared are the paths that another session changed too, while the call ran.
	Shared []vault.Path `json:"shared,omitempty"`
	// IsAttributed is true if Unattributed was computed for a command. Version 0.1 did not store it.
	IsAttributed bool `json:"attributed,omitempty"`
	// Unattributed are the paths that changed without evidence that the call changed them.
	Unattributed []vault.Path `json:"unattributed,omitempty"`
	// Sensitive are the paths whose contents no diff shows, besides those of credential files.
	Sensitive []vault.Path `json:"sensitive,omitempty"`
	// Heads is set if the call moved HEAD.
	Heads []gitHead `json:"heads,omitempty"`
	blindSpots
	// Uncertain says that it was settled after a crash, so the changes may include the user's.
	Uncertain bool `json:"uncertain,omitempty"`
}

// kept takes the changes so far to some paths out of review.
type kept struct {
	Paths []vault.Path `json:"paths"`
}

// externalChanges lists the changes to the agent's files that it did not make, and that the model has been told of.
type externalChanges struct {
	Changes []vault.Change `json:"changes"`
}

// restoreStarted is committed before the first write, with the [event.Rewound] if there is one.
type restoreStarted struct {
	ID           string `json:"id"`
	Title        string `json:"title"`
	Conversation bool   `json:"conversation,omitempty"`
	// Undo is how many restores it takes back.
	Undo  int       `json:"undo,omitempty"`
	Steps []step    `json:"steps,omitempty"`
	Heads []gitHead `json:"heads,omitempty"`
}

type step struct {
	vault.Change
	// Flips names the calls whose change to the path it takes back, or brings back.
	Flips []string `json:"flips,omitempty"`
}

type restoreEnded struct {
	ID      string            `json:"id"`
	Skipped []restore.Skipped `json:"skipped,omitempty"`
}

func custom[T opened | closed | kept | externalChanges | restoreStarted | restoreEnded](kind string, body T) event.Custom {
	data, _ := json.Marshal(body) // none of those can fail
	return event.Custom{Kind: kind, Data: data}
}

// decode skips what does not fit, as only a transcript that was edited can hold that.
func decode[T any](data json.RawMessage, use func(T)) {
	var body T
	if json.Unmarshal(data, &body) == nil {
		use(body)
	}
}
