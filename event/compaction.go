package event

import "fmt"

// Cause is why a session is compacted.
type Cause string

// The causes.
const (
	CauseThreshold Cause = "threshold" // the window is nearly full
	CauseOverflow  Cause = "overflow"  // the provider said that a request does not fit
	CauseCommand   Cause = "command"   // the user asked
)

// CompactionStarted says that the model's view is about to be made smaller.
// A [Compacted] or a [CompactionFailed] follows.
type CompactionStarted struct {
	ID    string `json:"id"`
	Cause Cause  `json:"cause"`
}

// Compacted makes the model's view smaller. The log and the user's view keep everything.
type Compacted struct {
	CompactionStarted

	// Shortened are results that lose their middle. Their whole texts are in the folder SavedIn.
	Shortened []Shortened `json:"shortened,omitempty"`
	SavedIn   string      `json:"saved_in,omitempty"`

	// Summary, if set, replaces any earlier one, and the messages that began
	// before the event numbered Before. An open turn's prompt stays.
	Summary string `json:"summary,omitempty"`
	Before  uint64 `json:"before,omitempty"`
	// Kept is what follows the summary word for word, such as the edited paths.
	Kept []string `json:"kept,omitempty"`

	// DroppedReasoning lists, by the number of their [Replied] event, the messages
	// that lose their signed reasoning, because it is bound to the history that has changed.
	DroppedReasoning []uint64 `json:"dropped_reasoning,omitempty"`

	// Was is how many tokens the view held before.
	Was   int   `json:"was"`
	Meter Meter `json:"meter"`
}

// Explain words the event for the user.
func (c Compacted) Explain() string {
	what := "Summarised the earlier conversation"
	if c.Summary == "" {
		what = "Shortened long tool results"
	}
	return fmt.Sprintf("%s: the context went from about %d tokens to %d.", what, c.Was, c.Meter.Used)
}

// Shortened says how many bytes a call's result keeps at each end. It keeps no image.
type Shortened struct {
	Call string `json:"call"`
	Keep int    `json:"keep"`
}

// CompactionFailed ends a compaction that changed nothing.
type CompactionFailed struct {
	CompactionStarted
	// Error is empty if the compaction was stopped.
	Error string `json:"error,omitempty"`
}

// Explain words the event for the user.
func (c CompactionFailed) Explain() string {
	if c.Error == "" {
		return "Compaction was stopped, and the history is as it was."
	}
	return "Compaction failed, and the history is as it was: " + c.Error
}

func (CompactionStarted) Type() string { return "compaction_started" }
func (Compacted) Type() string         { return "compacted" }
func (CompactionFailed) Type() string  { return "compaction_failed" }
