package hooks

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"acpd/chatstate"
	"acpd/event"
	"acpd/internal/tool/files/patch"
	"acpd/toolbridge"
)

// view is a call, or a part of one, as a call of one of Claude Code's tools.
type view struct {
	// tool is the one of acpd's that it is, or stands in for.
	tool  string
	names []string
	// shared are names that other tools could have too.
	shared []string
	input  object
	access []toolbridge.Access
	// gone says that its file will not be there afterwards.
	gone bool
}

// call is all the ways in which hooks may see one.
type call struct {
	event.Call
	place     place
	arguments object
	own       *view
	// standIns show a call of a tool that Claude Code lacks as the calls that would do the same.
	standIns []*view
}

// place makes paths absolute, and spells them as CLAUDE_PROJECT_DIR is spelt, which guards compare them with.
type place struct {
	toolbridge.Workspace
	real string
}

func placeOf(state chatstate.State) place {
	return place{toolbridge.Workspace{Dir: state.Dir, ExtraDirs: state.Settings.ExtraDirs}, state.RealDir}
}

func (p place) spell(path string) string {
	if path = p.Rel(p.Abs(path)); filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(p.real, path)
}

// newCall takes what a job has been sent of a line that it has yet to be sent the end of.
func newCall(p place, requested event.Call, access []toolbridge.Access, typed string) *call {
	c := &call{Call: requested, place: p, arguments: object{}}
	for name, value := range as[object]([]byte(requested.Arguments)) {
		if text := as[string](value); text != "" {
			value = raw(text) // in the plainest spelling, for a guard that does not decode
		}
		c.arguments[name] = value
	}
	c.own = c.viewOf(c.Name, c.arguments, access...)
	if c.Name == "apply_patch" {
		c.addPatch()
	} else if shapeOf(c.Name).fields == nil {
		c.addAccesses(access, typed)
	}
	return c
}

func (c *call) viewOf(tool string, arguments object, access ...toolbridge.Access) *view {
	shape := shapeOf(tool)
	v := &view{tool: tool, names: shape.names, input: shape.export(arguments), access: access}
	if slices.ContainsFunc(access, func(a toolbridge.Access) bool { return a.NotBash }) {
		v.names = append(slices.Clone(v.names), "PowerShell")
	}
	for _, name := range []string{"file_path", "path"} {
		if path := as[string](v.input[name]); path != "" && shape.fields != nil {
			v.input[name] = raw(c.place.spell(path))
		}
	}
	return v
}

func (c *call) standIn(tool string, arguments object, access toolbridge.Access) *view {
	c.standIns = append(c.standIns, c.viewOf(tool, arguments, access))
	return c.standIns[len(c.standIns)-1]
}

func (c *call) standInWrite(tool, path string, arguments object) *view {
	arguments["file_path"] = raw(path)
	return c.standIn(tool, arguments, toolbridge.Access{Verb: toolbridge.Write, Target: c.place.Abs(path)})
}

// addPatch shows each file that a patch touches. Whatever takes one away is both an Edit and a Write.
func (c *call) addPatch() {
	sections, _ := patch.Parse(as[string](c.arguments["input"])) // as the tool has done already
	for _, section := range sections {
		var before, after []string
		for _, hunk := range section.Hunks {
			before, after = append(before, hunk.Old()...), append(after, hunk.New()...)
		}
		edit := object{"old_string": raw(strings.Join(before, "\n")), "new_string": raw(strings.Join(after, "\n"))}
		text := raw(cmp.Or(section.Text, strings.Join(after, "\n")))
		switch {
		case section.Op == patch.Add:
			c.standInWrite("write_file", section.Path, object{"content": text})
		case section.Op == patch.Update && section.MoveTo == "":
			c.standInWrite("edit_file", section.Path, edit)
		default:
			edit["content"] = raw("")
			v := c.standInWrite("edit_file", section.Path, edit)
			v.names, v.gone = []string{"Edit", "Write"}, true
		}
		if section.MoveTo != "" {
			c.standInWrite("write_file", section.MoveTo, object{"content": text})
		}
	}
}

// addAccesses goes by what a call declares, so it covers the browser, jobs and the tools that a program adds.
func (c *call) addAccesses(accesses []toolbridge.Access, typed string) {
	for _, access := range accesses {
		switch access.Verb {
		case toolbridge.Read:
			c.standIn("read_file", object{"file_path": raw(access.Target)}, access)
		case toolbridge.Write:
			c.standInWrite("write_file", access.Target, object{"content": raw("")})
		case toolbridge.Fetch:
			c.standIn("web_fetch", object{"url": raw(access.Target)}, access)
		case toolbridge.Run:
			line := access.Target
			if access.Input != "" { // the job may be a shell
				line = strings.TrimSuffix(typed+access.Input, "\n")
			}
			c.standIn("shell", object{"command": raw(line)}, toolbridge.Access{Verb: toolbridge.Run, Target: line, Dir: access.Dir})
		}
	}
}

// rewritten returns the arguments that a hook's tool_input stands for.
func (c *call) rewritten(input object) string {
	return string(raw(shapeOf(c.Name).revise(c.arguments, input)))
}

// rewrites minds that some hooks hand every input back, changed or not.
func (a answer) rewrites() bool {
	shape := shapeOf(a.about.tool)
	canonical := func(input object) string { return string(raw(as[any](raw(shape.revise(object{}, input))))) }
	return a.input != nil && canonical(a.input) != canonical(a.about.input)
}

// allowedBy names a hook that has allowed the call, or else each of its parts, if the parts are all of it.
func (c *call) allowedBy(all answers) (why string) {
	allows := func(v *view) bool {
		i := slices.IndexFunc(all, func(a answer) bool { return a.decision == allow && a.about == v && a.hook.mayAllow(c, v) })
		if i >= 0 {
			why = all[i].hook.title() + " allows it."
		}
		return i >= 0
	}
	// A line that is harmless in a shell may not be so in the program that it is typed into.
	covered := len(c.standIns) >= max(1, len(c.own.access)) && !slices.ContainsFunc(c.own.access, func(a toolbridge.Access) bool { return a.Input != "" })
	if allows(c.own) || covered && !slices.ContainsFunc(c.standIns, func(v *view) bool { return !allows(v) }) {
		return why
	}
	return ""
}
