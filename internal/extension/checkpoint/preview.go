package checkpoint

// Request says what to take back. With neither Prompt nor Undo, it is the changes that are under review.
type Request struct {
	// Prompt, from 1, goes back to just before that prompt.
	Prompt int
	Scope  Scope
	// Undo goes back to just before a rewind or an undo: 1 is the latest.
	Undo int
	// Paths narrow a review to some files or directories.
	Paths []string
	// Include selects files whose unattributed changes are reverted too, as naming a file in Paths does.
	Include []string
	// Force overwrites the files that are in conflict, and reverts all unattributed changes.
	Force bool
}

// Scope is what goes back to before a prompt.
type Scope string

// The scopes. The zero value is both.
const (
	Both         Scope = "both"
	Conversation Scope = "conversation"
	Files        Scope = "files"
)

// Preview says what a request would do or, once it is applied, what it did.
type Preview struct {
	// Token stands for this very outcome. It is stale once a file that would be written, or the conversation, has changed.
	Token string `json:"token,omitempty"`
	Title string `json:"title"`
	// Conversation says that it goes back, and DroppedPrompts how many prompts leave it.
	Conversation   bool `json:"conversation"`
	DroppedPrompts int  `json:"droppedPrompts"`
	// PromptText is that of the prompt gone back to, for the user to send again.
	PromptText string `json:"promptText,omitempty"`
	Files      []File `json:"files"`
	// Gaps say what is not covered.
	Gaps []string `json:"gaps"`

	forceLater string
	unseen     []string // the gaps that name paths, which the result repeats
}

// File is one path in a [Preview] or a [Review].
type File struct {
	// Path is absolute. Name is for people: short, and with a slash at the end of a directory's.
	Path string `json:"path"`
	Name string `json:"name"`
	// Action is empty for a file that is left alone.
	Action Action `json:"action,omitempty"`
	Status Status `json:"status,omitempty"`
	Reason string `json:"reason,omitempty"`
	// During names the commands that were running when it changed. Somebody else may have changed it then.
	During []string `json:"during,omitempty"`
	// Diff is in the unified format. It is left out once there has been too much.
	Diff string `json:"diff,omitempty"`
}

// Action is what happens to a file.
type Action string

// The actions.
const (
	Create Action = "create"
	Modify Action = "modify"
	Delete Action = "delete"
)

// Status says how a file gets there.
type Status string

// The statuses.
const (
	Clean    Status = "clean"    // it is as the agent left it
	Merged   Status = "merged"   // the user's own edits stay
	Conflict Status = "conflict" // they could not
	NotKept  Status = "not_kept" // what it would need is not there
	Skipped  Status = "skipped"  // writing it failed
	// Unattributed is a change during a command that the command is not known to have made.
	Unattributed Status = "unattributed"
	// OtherBranch is a change that was made on another branch, and that the working tree lacks.
	OtherBranch Status = "other_branch"
)
