package hooks

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"acpd/internal/setup"
	"acpd/internal/words"
)

// blockingCode is the exit code with which a hook says no.
const blockingCode = 2

// decision is a hook's say on what its event is about. The greatest wins.
type decision int

const (
	noOpinion decision = iota
	allow
	ask
	block
)

// answer is what one run of a hook has said.
type answer struct {
	hook hook
	// about is set for a call's events.
	about *view

	decision decision
	reason   string
	// halt, if set, tells the user why the turn ends.
	halt string
	// context is for the model, and message for the user.
	context, message string
	// input and output replace a call's.
	input  object
	output json.RawMessage
	// failure completes a sentence that begins with the hook's name.
	failure string
	// isIncomplete is true if the failure kept the hook from judging its input, as a timeout or a missing program does.
	isIncomplete bool
}

// applyFailurePolicy turns a failure into the decision that the hook's onFailure and event require.
func (a answer) applyFailurePolicy() answer {
	switch h := a.hook; {
	case a.failure == "" || a.decision == block || h.Async || h.OnFailure == setup.ContinueOnFailure:
	case h.OnFailure == setup.BlockOnFailure && heedsBlocks(h.Event) && h.Event != "Stop" && h.Event != "SubagentStop":
		a.decision, a.reason = block, "it "+a.failure+", and its onFailure is block"
	case a.isIncomplete && h.Event == "PreToolUse":
		a.decision, a.reason = ask, "it "+a.failure
	}
	return a
}

// isStartFailure reports whether exitCode and stderr show that a hook's program is missing, cannot be loaded or was killed.
func isStartFailure(exitCode int, stderr string) bool {
	const cannotExecuteCode = 126 // shells use the codes from here on, for 127 (not found) and for signals too
	// Interpreters and PowerShell report a missing script or module with exit code 1.
	messages := []string{
		"Cannot find module", "Cannot find package", "Module not found", "ModuleNotFoundError", "ImportError", "SyntaxError", "LoadError",
		"command not found", "is not recognized as", "could not determine executable",
	}
	return exitCode < 0 || exitCode >= cannotExecuteCode || slices.ContainsFunc(messages, func(message string) bool { return strings.Contains(stderr, message) })
}

// printed is the JSON that a hook may print, in Claude Code's forms and Grok Build's.
type printed struct {
	Continue                  bool
	StopReason, SystemMessage string
	Decision, Reason          string
	AdditionalContext         string
	HookSpecificOutput        struct {
		PermissionDecision, PermissionDecisionReason string
		AdditionalContext                            string
		UpdatedInput                                 object
		UpdatedToolOutput, UpdatedMCPToolOutput      json.RawMessage
		// Decision is PermissionRequest's.
		Decision struct {
			Behavior, Message string
			UpdatedInput      object
			Interrupt         bool
		}
	}
}

// interpret reads how a hook ended. Valid JSON counts whatever the exit code, but cannot take back a block.
func (h hook) interpret(code int, stdout []byte, stderr string) answer {
	a, isJSON := h.decode(stdout)
	// A profile's greeting may precede the JSON. Only what holds a call back counts then, as that text could be anyone's.
	last, endsInJSON := h.decode(stdout[bytes.LastIndex(stdout, []byte("\n{"))+1:])
	if !isJSON && (last.decision >= ask || last.halt != "") {
		if a.reason, a.halt, isJSON = last.reason, last.halt, true; last.decision != allow {
			a.decision = last.decision
		}
	}
	switch stderr = strings.TrimSpace(stderr); {
	case code == blockingCode:
		if a.decision != block {
			a.reason = ""
		}
		a.decision, a.reason, a.failure = block, cmp.Or(a.reason, stderr), ""
	case isJSON:
	case code != 0:
		a.failure = strings.TrimSuffix(fmt.Sprintf("failed with exit code %d: %s", code, tail(stderr)), ": ")
		a.isIncomplete = isStartFailure(code, stderr)
		if strings.Contains(stderr, "required file not found") || strings.Contains(stderr, "\r") || strings.Contains(stderr, "^M") || strings.Contains(stderr, `\r`) {
			a.failure += " (if its script was saved with Windows line ends, save it with Unix ones)"
		}
	case slices.Contains([]string{"SessionStart", "UserPromptSubmit"}, h.Event):
		a.context = strings.TrimSpace(string(stdout))
	case endsInJSON && (last.decision == allow || last.input != nil || last.output != nil || last.context+last.message != ""):
		a.failure = "printed text before its JSON, which therefore does not count"
	case h.Event == "PreToolUse" && (bytes.HasPrefix(bytes.TrimSpace(stdout), []byte(`{"`)) || !endsInJSON && bytes.Contains(stdout, []byte(`"permissionDecision"`))):
		a.failure, a.isIncomplete = "printed JSON that is not valid", true
	}
	return a
}

func (h hook) decode(stdout []byte) (a answer, isJSON bool) {
	stdout = bytes.TrimSpace(bytes.TrimPrefix(stdout, []byte("\uFEFF")))
	if a.hook = h; !bytes.HasPrefix(stdout, []byte("{")) || !json.Valid(stdout) {
		return a, false
	}
	p := printed{Continue: true}
	err := json.Unmarshal(stdout, &p) // which goes on past a field of the wrong type, so that a refusal still counts
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		// Keys match in any letter case, so the message has one spelling for all. The object's own type is right, so Field is set.
		field := strings.ToUpper(wrong.Field[:1]) + wrong.Field[1:]
		a.failure = fmt.Sprintf("printed a JSON %s as %s, which cannot be one", wrong.Value, field)
	}
	own := p.HookSpecificOutput
	a.reason = cmp.Or(own.Decision.Message, own.PermissionDecisionReason, p.Reason)
	a.context, a.message = cmp.Or(own.AdditionalContext, p.AdditionalContext), p.SystemMessage
	if a.input = own.UpdatedInput; own.Decision.UpdatedInput != nil {
		a.input = own.Decision.UpdatedInput
	}
	if a.output = own.UpdatedToolOutput; a.output == nil {
		a.output = own.UpdatedMCPToolOutput
	}
	if !p.Continue || own.Decision.Interrupt {
		a.halt = sentence(h.title()+" ended the turn", cmp.Or(p.StopReason, a.reason))
	}

	if strings.EqualFold(p.Decision, "allow") { // which is Grok's way to say "not blocked"
		p.Decision = ""
	}
	for _, word := range []string{own.Decision.Behavior, own.PermissionDecision, p.Decision} {
		said, known := map[string]decision{
			"": noOpinion, "defer": noOpinion, "allow": allow, "approve": allow, "ask": ask, "deny": block, "block": block,
		}[strings.ToLower(word)]
		if a.decision = max(a.decision, said); !known {
			a.failure = fmt.Sprintf("printed the unknown decision %.40q", word)
		}
	}
	a.isIncomplete = a.failure != "" && a.decision == noOpinion
	if a.decision == allow && (a.failure != "" || h.comesFrom(grokFolder)) {
		a.decision = noOpinion
	}
	return a, true
}

// answers are in the order of their hooks.
type answers []answer

// halt returns the first reason to end the turn, if there is one.
func (all answers) halt() (why string) {
	for _, a := range all {
		why = cmp.Or(why, a.halt)
	}
	return why
}

// blocks puts each answer that blocks into a sentence: its hook, what it did, and why.
func (all answers) blocks(did string) string {
	var lines []string
	for _, a := range all {
		if a.decision == block {
			lines = append(lines, sentence(a.hook.title()+" "+did, a.reason))
		}
	}
	return strings.Join(slices.Compact(lines), "\n")
}

func sentence(what, why string) string {
	if why = strings.TrimSpace(why); why == "" {
		return what + "."
	}
	return what + ": " + why
}

// tail keeps the end of an error's text, which is where a stack trace says what happened.
func tail(text string) string {
	const most = 300
	if len(text) > most {
		return "…" + strings.ToValidUTF8(text[len(text)-most:], "")
	}
	return text
}

// brief puts a hook's words on one short line.
func brief(text string) string {
	const most = 300
	return words.Clip(strings.Join(strings.Fields(text), " "), most)
}
