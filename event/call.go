package event

// Call is a model's request to run a tool.
type Call struct {
	// ID is unique in the session, which the provider's own ids are not.
	ID string `json:"id"`
	// WireID is the id that the provider gave the call, if any.
	WireID string `json:"wire_id,omitempty"`
	Name   string `json:"name"`
	// Arguments is the text that the model wrote. It need not be valid JSON.
	Arguments string `json:"arguments"`
	// Cut says that the output limit ended the reply inside this call.
	Cut bool `json:"cut,omitempty"`
}

// CallStreaming announces a slow or large call while the model still writes
// its arguments. It is repeated once if Path arrives later.
//
// The call exists only once the [Replied] of Message lists it. After a
// [ReplyDropped] or a [TurnEnded] it never will: it gets no [CallEnded], and its id is not reused.
type CallStreaming struct {
	Message string `json:"message"`
	Call    string `json:"call"`
	Name    string `json:"name"`
	// Path is the file that the call names, as the model wrote it. It may be relative.
	Path string `json:"path,omitempty"`
}

// CallProposed shows the user what a call is about to do.
type CallProposed struct {
	Call string `json:"call"`
	Display
	// Arguments, if set, have replaced those that the model wrote.
	Arguments string `json:"arguments,omitempty"`
	// Ruling is missing for a call that never reached the gate.
	Ruling Ruling `json:"ruling,omitzero"`
}

// AsidePrefix begins the id of a call that is acpd's own question, which no reply announces.
const AsidePrefix = "command_"

// Ruling is what the permission gate decided, and why.
type Ruling struct {
	Outcome Outcome `json:"outcome"`
	Why     string  `json:"why"`
}

// Outcome is a kind of ruling.
type Outcome string

// The outcomes.
const (
	Allowed Outcome = "allowed"
	Asked   Outcome = "asked"
	Denied  Outcome = "denied"
)

// Display is how a call looks in an editor.
type Display struct {
	// Title must stand alone: some editors show nothing else.
	Title     string     `json:"title"`
	Kind      ToolKind   `json:"kind"`
	Locations []Location `json:"locations,omitempty"`
	Diffs     []Diff     `json:"diffs,omitempty"`
	// Document is Markdown for the user to read before they answer, such as a plan.
	Document string `json:"document,omitempty"`
	// Dir is where a command runs. It is set only for [KindExecute].
	Dir string `json:"dir,omitempty"`
}

// ToolKind picks a call's icon and layout.
type ToolKind string

// The kinds of call.
const (
	KindRead    ToolKind = "read"
	KindEdit    ToolKind = "edit"
	KindSearch  ToolKind = "search"
	KindExecute ToolKind = "execute"
	KindFetch   ToolKind = "fetch"
	KindOther   ToolKind = "other"
)

// Location is a place in a file, which an editor can follow.
type Location struct {
	Path string `json:"path"`
	// Line counts from 1; 0 means the whole file.
	Line int `json:"line,omitempty"`
}

// Diff is a file's text before and after a change. A call's diffs apply in
// order, and a move is a deletion and a creation.
type Diff struct {
	Path    string `json:"path"`
	Old     Blob   `json:"old,omitzero"`
	New     Blob   `json:"new,omitzero"`
	Created bool   `json:"created,omitempty"`
	Deleted bool   `json:"deleted,omitempty"`
	// OldOffset and NewOffset count the file's lines before Old and New, if those are a region of it.
	OldOffset int `json:"old_offset,omitempty"`
	NewOffset int `json:"new_offset,omitempty"`
	// Truncated says that Old or New ends with a line in brackets, which stands for what is too long to show.
	Truncated bool `json:"truncated,omitempty"`
}

// CallStarted says that a call was allowed. From here on it may have had effects.
type CallStarted struct {
	Call string `json:"call"`
}

// CallEnded is the outcome of a call. Every call gets exactly one.
type CallEnded struct {
	Call string `json:"call"`
	Result
	// Refused says that the gate or the user kept the call from running.
	Refused bool `json:"refused,omitempty"`
}

// Result is what came of a call.
type Result struct {
	// Content is what the model is told.
	Content []Content `json:"content,omitempty"`
	Failed  bool      `json:"failed,omitempty"`
	// Locations and Diffs, if set, replace those that were proposed.
	Locations []Location `json:"locations,omitempty"`
	Diffs     []Diff     `json:"diffs,omitempty"`
	// Exit is how a command ended.
	Exit *Exit `json:"exit,omitempty"`
}

// Failure returns a failed result that tells the model why.
func Failure(why string) Result {
	return Result{Content: []Content{Text(why)}, Failed: true}
}

// Exit is a command's exit code, or else the signal that ended it.
type Exit struct {
	Code   int    `json:"code"`
	Signal string `json:"signal,omitempty"`
}

func (CallStreaming) Type() string { return "call_streaming" }
func (CallProposed) Type() string  { return "call_proposed" }
func (CallStarted) Type() string   { return "call_started" }
func (CallEnded) Type() string     { return "call_ended" }
