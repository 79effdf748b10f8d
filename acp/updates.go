package acp

import (
	"encoding/json"

	"acpd/event"
)

// notification is a whole session/update message.
type notification struct {
	JSONRPC string       `json:"jsonrpc"`
	Method  string       `json:"method"`
	Params  updateParams `json:"params"`
}

type updateParams struct {
	SessionID string       `json:"sessionId"`
	Update    update       `json:"update"`
	Meta      progressMeta `json:"_meta,omitzero"`
}

// update is one of the types below.
type update interface{ isUpdate() }

type chunkUpdate struct {
	Kind      string       `json:"sessionUpdate"`
	MessageID string       `json:"messageId"`
	Content   contentBlock `json:"content"`
}

// toolCall announces or changes a call. Without Kind it is part of a permission request.
type toolCall struct {
	Kind       string `json:"sessionUpdate,omitempty"`
	ToolCallID string `json:"toolCallId"`
	// Status is never left out: VS Code would show the call as completed.
	Status    string            `json:"status"`
	Title     string            `json:"title,omitempty"`
	Name      string            `json:"name,omitempty"`
	ToolKind  event.ToolKind    `json:"kind,omitempty"`
	Content   []toolCallContent `json:"content,omitempty"`
	Locations []event.Location  `json:"locations,omitempty"`
	RawInput  json.RawMessage   `json:"rawInput,omitempty"`
	Meta      terminalMeta      `json:"_meta,omitzero"`
}

type toolCallContent struct {
	Type       string       `json:"type"`
	Content    contentBlock `json:"content,omitzero"`
	Path       string       `json:"path,omitempty"`
	OldText    *string      `json:"oldText,omitempty"`
	NewText    *string      `json:"newText,omitempty"`
	TerminalID string       `json:"terminalId,omitempty"`
	SessionID  string       `json:"sessionId,omitempty"`
	Meta       diffMeta     `json:"_meta,omitzero"`
}

// diffMeta locates a diff that holds a region of its file; see [event.Diff].
type diffMeta struct {
	OldOffset int  `json:"oldOffset,omitempty"`
	NewOffset int  `json:"newOffset,omitempty"`
	Truncated bool `json:"truncated,omitempty"`
}

// terminalMeta is Zed's extension for the output of commands that the agent runs itself.
type terminalMeta struct {
	Info   terminalInfo   `json:"terminal_info,omitzero"`
	Output terminalOutput `json:"terminal_output,omitzero"`
	Exit   terminalExit   `json:"terminal_exit,omitzero"`
}

type terminalInfo struct {
	TerminalID string `json:"terminal_id"`
	Cwd        string `json:"cwd"`
}

type terminalOutput struct {
	TerminalID string `json:"terminal_id"`
	Data       string `json:"data"`
}

type terminalExit struct {
	TerminalID string  `json:"terminal_id"`
	ExitCode   *int    `json:"exit_code"`
	Signal     *string `json:"signal"`
}

type noticeUpdate struct {
	Kind     string `json:"sessionUpdate"`
	Severity string `json:"severity"`
	Title    string `json:"title"`
}

type titleUpdate struct {
	Kind  string `json:"sessionUpdate"`
	Title string `json:"title"`
}

type usageUpdate struct {
	Kind string `json:"sessionUpdate"`
	Used int    `json:"used"`
	Size int    `json:"size"`
	Cost cost   `json:"cost,omitzero"`
}

type cost struct {
	Amount   float64 `json:"amount"`
	Currency string  `json:"currency"`
}

type compactionUpdate struct {
	Kind         string         `json:"sessionUpdate"`
	CompactionID string         `json:"compactionId"`
	Status       string         `json:"status"`
	Summary      []contentBlock `json:"summary,omitempty"`
	Error        string         `json:"error,omitempty"`
}

type modeUpdate struct {
	Kind          string     `json:"sessionUpdate"`
	CurrentModeID event.Mode `json:"currentModeId"`
}

type optionsUpdate struct {
	Kind          string         `json:"sessionUpdate"`
	ConfigOptions []configOption `json:"configOptions"`
}

type commandsUpdate struct {
	Kind              string             `json:"sessionUpdate"`
	AvailableCommands []availableCommand `json:"availableCommands"`
}

type availableCommand struct {
	Name        string       `json:"name"`
	Description string       `json:"description"`
	Input       commandInput `json:"input,omitzero"`
}

type commandInput struct {
	Hint string `json:"hint"`
}

func (chunkUpdate) isUpdate()      {}
func (toolCall) isUpdate()         {}
func (noticeUpdate) isUpdate()     {}
func (titleUpdate) isUpdate()      {}
func (usageUpdate) isUpdate()      {}
func (compactionUpdate) isUpdate() {}
func (modeUpdate) isUpdate()       {}
func (optionsUpdate) isUpdate()    {}
func (commandsUpdate) isUpdate()   {}
