package testkit

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os/exec"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

const commandsUpdate = "available_commands_update"

// act performs a command that sets acpd going.
func (p *player) act(verb, args string) {
	first, rest := cutWord(args)
	session := p.names.session
	if p.process == nil {
		p.t.Fatalf("%s needs a process; connect first", verb)
	}
	switch verb {
	case "wait":
	case "model":
		p.model.Script(args)
	case "release":
		p.model.Release()
	case "new", "load", "resume", "close", "delete", "list":
		p.requestSession(verb, args)
	case "prompt", "immediate":
		p.prompts++
		p.request(strconv.Itoa(p.prompts), "session/prompt", object{"sessionId": session, "prompt": p.blocks(args)})
		if verb == "immediate" {
			p.Response(strconv.Itoa(p.prompts))
		}
	case "cancel":
		p.Notify("session/cancel", object{"sessionId": session})
	case "mode":
		p.Request("session/set_mode", object{"sessionId": session, "modeId": args})
	case "set":
		p.Request("session/set_config_option", object{"sessionId": session, "configId": first, "value": rest})
	case "answer":
		p.answer(args)
	case "request":
		p.Request(first, p.json(rest))
	case "notify":
		p.Notify(first, p.json(rest))
		p.ping()
	case "raw":
		p.Send(args)
		p.ping()
	case "padded":
		p.referee.sent(rest)
		p.write(rest + strings.Repeat(" ", p.number(first)<<20) + "\n")
		p.ping()
	default:
		p.t.Fatalf("there is no command %q", verb)
	}
}

// control performs any other command, and reports whether verb names one.
func (p *player) control(verb, args string) (output string, ok bool) {
	switch verb {
	case "env":
		p.site.Env = append(p.site.Env, args)
	case "start":
		p.start()
	case "connect":
		p.connect(args)
	case "process":
		p.process = p.processes[p.number(args)-1]
	case "session":
		p.names.session = p.names.sessions[p.number(args)-1]
	case "kill":
		p.Kill()
		p.model.AwaitIdle()
		output = p.unshown()
	case "hangup":
		p.HangUp()
		output = p.unshown() + p.printer.plain(warnings(p.Stderr()))
	case "await":
		output = p.await(p.names.normalise(args))
	case "reload":
		output = p.reload()
	case "commands":
		output = p.nextCommands()
	case "buffer":
		name, quoted := cutWord(args)
		text, err := unquote(quoted)
		check(p.t, err)
		p.Type(p.site.Path(name), text)
	case "sh":
		output = p.printer.plain(p.shell(args))
	case "secret":
		p.secrets = append(p.secrets, args)
	case "verbose":
		p.printer.verbose = true
	default:
		return "", false
	}
	return output, true
}

func (p *player) start() {
	p.process = &process{Client: p.site.Start()}
	p.processes = append(p.processes, p.process)
}

func (p *player) connect(editor string) {
	params, known := getInitializeParams(editor)
	if !known {
		p.t.Fatalf("there is no editor %q", editor)
	}
	p.start()
	if response := p.quietly("initialize", params); response.Error != nil {
		p.t.Fatalf("initialize failed: %s", response.Error.Message)
	}
}

func (p *player) requestSession(verb, overrides string) (id string) {
	params := object{}
	if verb != "new" && verb != "list" {
		params["sessionId"] = p.names.session
	}
	if verb == "new" || verb == "load" || verb == "resume" {
		params["cwd"], params["mcpServers"] = p.site.Work, []object{}
	}
	if overrides != "" {
		var given object
		check(p.t, json.Unmarshal([]byte(overrides), &given))
		maps.Copy(params, given)
	}
	if verb == "load" { // an editor starts from a blank page
		delete(p.screens, at[string](params, "sessionId"))
	}
	return p.Request("session/"+verb, params)
}

// reload loads the session, and shows only what the live one did not.
func (p *player) reload() string {
	p.note()
	live := merge(p.screens[p.names.session])
	p.Response(p.requestSession("load", ""))
	p.note()
	var added []Message
	for _, m := range merge(p.visible(len(p.Received))) {
		if len(live) > 0 && reflect.DeepEqual(m, live[0]) {
			live = live[1:]
		} else {
			added = append(added, m)
		}
	}
	p.shown = len(p.Received)
	if len(live) > 0 {
		p.t.Errorf("the replay parts from the live session at %s", encode(live[0].Update()))
	}
	return p.printer.messages(added)
}

func (p *player) nextCommands() string {
	earlier := p.commandsShown
	p.commandsShown++
	return p.printer.messages([]Message{p.Await("a list of commands", func(m Message) bool {
		if m.updateKind() == commandsUpdate {
			earlier--
		}
		return earlier < 0
	})})
}

func (p *player) answer(choice string) {
	if len(p.questions) == 0 {
		p.t.Fatal("no question is open")
	}
	var result any = object{"outcome": object{"outcome": "selected", "optionId": choice}}
	if strings.HasPrefix(choice, "{") {
		result = p.json(choice)
	}
	p.Respond(p.questions[0], result)
	p.questions = p.questions[1:]
}

// ping returns once acpd has dealt with the lines before it, and proves that it survived them.
func (p *player) ping() { p.quietly("_testkit/ping", object{}) }

func (p *player) shell(command string) string {
	ctx, cancel := context.WithTimeout(p.t.Context(), patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, "bash", "-e", "-c", command)
	cmd.Dir, cmd.Env, cmd.WaitDelay = p.site.Work, p.site.Env, patience
	output, err := cmd.CombinedOutput()
	if err != nil {
		p.t.Fatalf("%s: %v\n%s", command, err, output)
	}
	return string(output)
}

func (p *player) blocks(prompt string) any {
	if strings.HasPrefix(prompt, "[") {
		return p.json(prompt)
	}
	text, err := unquote(prompt)
	check(p.t, err)
	return []object{{"type": "text", "text": text}}
}

func (p *player) json(text string) (value any) {
	check(p.t, json.Unmarshal([]byte(text), &value))
	return value
}

func (p *player) number(text string) int {
	n, err := strconv.Atoi(text)
	check(p.t, err)
	return n
}

// warnings picks from a log what a user would have to worry about.
func warnings(log string) (picked string) {
	for line := range strings.Lines(log) {
		var entry struct{ Level, Message string }
		if json.Unmarshal([]byte(line), &entry) != nil {
			picked += line
		} else if !slices.Contains([]string{"trace", "debug", "info"}, entry.Level) {
			picked += fmt.Sprintf("%s: %s\n", entry.Level, entry.Message)
		}
	}
	return picked
}
