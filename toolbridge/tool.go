// Package toolbridge turns typed Go functions into tools that a model can
// call, and decides which calls need the user's consent.
//
// A call has two halves. First the tool plans it: from the arguments alone it
// says how the call looks and what it would read, write or run. The gate
// judges that declaration, so no list of dangerous tools exists. Only then
// does the call run.
package toolbridge

import (
	"context"
	"encoding/json"

	"acpd/event"
)

// Tool is something that a model can call. Make one with [New].
type Tool struct {
	name, description string
	// schema is worked out when it is first needed, which for a deferred tool may be never.
	schema   func() json.RawMessage
	deferred bool
	plan     func(ws Workspace, arguments string) (Action, error)
	family   *family
	aliases  Aliases
}

// New makes a tool from a function that plans its calls. The schema comes
// from Args: a field without omitempty is required, and the jsonschema and
// jsonschema_description tags add limits and descriptions. Arguments that do
// not fit the schema never reach plan.
//
// Nothing has been allowed yet when plan runs, so it must not read or change
// files. Its errors, like all of a tool's, go to the model: say how to recover.
func New[Args any](name, description string, plan func(Workspace, Args) (Action, error)) Tool {
	return Tool{
		name:        name,
		description: description,
		schema:      func() json.RawMessage { return schemaFor[Args]().text },
		plan: func(ws Workspace, arguments string) (Action, error) {
			args, err := schemaFor[Args]().decode(arguments)
			if err != nil {
				return Action{}, err
			}
			return plan(ws, args)
		},
	}
}

// Described makes a tool whose schema is another program's, which checks the arguments itself.
func Described(spec event.ToolSpec, plan func(ws Workspace, arguments string) (Action, error)) Tool {
	return Tool{name: spec.Name, description: spec.Description, schema: func() json.RawMessage { return spec.Schema }, plan: plan}
}

// Deferred returns the tool as one that a model must look up with tool_search,
// so that its description costs nothing until then.
func (t Tool) Deferred() Tool {
	t.deferred = true
	return t
}

// IsDeferred reports whether the tool is.
func (t Tool) IsDeferred() bool { return t.deferred }

// Direct undoes [Tool.Deferred].
func (t Tool) Direct() Tool {
	t.deferred = false
	return t
}

// Spec describes the tool to a model.
func (t Tool) Spec() event.ToolSpec {
	return event.ToolSpec{Name: t.name, Description: t.description, Schema: t.schema()}
}

// Name is what a model calls the tool.
func (t Tool) Name() string { return t.name }

// Plan checks the arguments that a model wrote, and plans the call.
func (t Tool) Plan(ws Workspace, arguments string) (Action, error) {
	action, err := t.plan(ws, arguments)
	action.aliases = t.aliases
	return action, err
}

// Action is one planned call.
type Action struct {
	event.Display
	// Access lists all that the call would touch.
	Access []Access
	// Caveat is what a user who is asked should know besides the title, such as "outside the sandbox".
	Caveat string
	// Requested says that the user has asked for just these edits, so that in the workspace they need no consent.
	Requested bool
	// StoredText, if set, is the only text of the arguments that the call would store.
	StoredText *string
	// Preview, if set, works out the changes without making them, for the
	// user to see when asked. It may read what Access names.
	Preview func(ctx context.Context) ([]event.Diff, error)
	// Run does the work, and returns promptly once ctx ends. Files may have
	// changed since Preview. It may pass a bounded amount of valid UTF-8 to
	// show, from one goroutine at a time, for the user to watch.
	Run func(ctx context.Context, show func(output string)) (event.Result, error)

	aliases Aliases // of its tool
}

// ReadOnly reports whether the call only reads.
// A call that declares nothing is not taken to be harmless.
func (a Action) ReadOnly() bool {
	for _, access := range a.Access {
		if access.Verb != Read {
			return false
		}
	}
	return len(a.Access) > 0
}

// Overlaps reports whether the call may run beside others that do.
func (a Action) Overlaps() bool {
	return a.ReadOnly() || len(a.Access) == 1 && a.Access[0].Verb == Delegate
}

// Access is one thing that a call would do.
type Access struct {
	Verb Verb
	// Target is an absolute path for Read and Write, a command line for Run
	// and a URL for Fetch and Operate.
	Target string
	// Name is that of the skill or the kind of subagent, which a rule such as Skill(deploy) matches.
	Name string
	// InBrowser says that a Fetch is a visit in the browser.
	InBrowser bool
	// The rest is for Run. Dir is where the command starts.
	Dir string
	// Confined says that a sandbox keeps it from the network, and from writing
	// anywhere but the workspace, temporary files and build caches.
	Confined bool
	// Lift is what it asks to be spared of a sandbox that would otherwise confine it.
	Lift Lift
	// Input is what is typed into it, if it is running already.
	Input string
	// NotBash says that the command is in another shell's syntax, so that no rule can allow a part of it.
	NotBash bool
}

// Lift is a part of a sandbox.
type Lift string

// The parts that can be lifted.
const (
	LiftNetwork Lift = "network"
	LiftAll     Lift = "off"
)

// Verb is a kind of access.
type Verb string

// The kinds of access.
const (
	Read  Verb = "read"
	Write Verb = "write"
	Run   Verb = "run"
	Fetch Verb = "fetch"
	// Operate is clicking or typing on a web page.
	Operate Verb = "operate"
	// Attend is to what the session itself holds, such as its tasks or a job's output. It needs no consent.
	Attend Verb = "attend"
	// Consult is asking another program, which says that this changes nothing. Its target is the tool's name.
	Consult Verb = "consult"
	// Delegate is starting a subagent. It needs no consent, as each of the subagent's calls meets the gate.
	Delegate Verb = "delegate"
)
