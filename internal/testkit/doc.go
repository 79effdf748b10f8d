// Package testkit tests acpd from the outside. A [Site] runs the real binary,
// a [Model] plays the provider and a [Client] the editor. Both are referees
// too: any message that breaks their protocol fails the test. Where ACP's
// schema is at hand (see package need), the client also validates against it.
//
// # Wire scripts
//
// [RunScript] drives all three from a text file, and records what happened in
// the same file:
//
//	connect vscode
//	new
//	< session/new: configOptions=[…] mode=default sessionId=$SESSION1
//	prompt Say hello.
//	< session_info_update title="Say hello."
//	> user "$ENVIRONMENT\n\nSay hello."
//	model thought An easy one.
//	      text Hello.
//	< thought "An easy one."
//	< agent "Hello."
//	< #1 session/prompt: stopReason=end_turn
//
// You write the commands. The other lines are output, which the test compares,
// or rewrites if asked to:
//
//	go test ./cmd/acpd -run Wire -update
//
// A line with < is what acpd sent the client, one with > is what it sent the
// model, and one with | is anything else. Of a model request, only what it adds
// to the one before is shown, and if it changes what that held, the line says
// PREFIX RESET. Every dialect is shown alike, and after a change of dialect
// the whole request is. Chunks are merged, parallel calls are sorted, and fs
// requests, which race with updates, come first. A request for a summary
// stands apart, as "summarise", and a subagent's is marked. Replies go to
// requests as those come, so only Go tests can run subagents in parallel.
//
// After the script come files, in txtar format, named relative to the workspace.
//
// # Time
//
// No script sleeps. After a command, acpd runs until it needs the script: it
// has answered everything, or it waits for the model's reply or for permission.
// Where it would not come to such a stop, as when a reply or a shell command
// hangs, the next command must be await.
//
//	await [TEXT]  show the output up to the message that completes TEXT, if any
//	wait          run to the next stop
//
// # Processes
//
//	env NAME=VALUE  set a variable for the processes that start after this
//	start           start acpd, beside any that runs already
//	connect EDITOR  start it and initialize, as zed (0.226), zed-latest, neovim
//	                or vscode; as unknown, which offers nothing; as bare, which
//	                only shows option names; as full, which adds forms and plan
//	                updates; or as nested, which adds subagents
//	process N       switch to the Nth that was started
//	kill            kill -9
//	hangup          close stdin, wait for the exit, and show warnings in the log
//
// # The client
//
//	new, load, resume, close, delete, list [PARAMS]
//	                     send that request; PARAMS override the usual ones
//	reload               load, fail unless the replay holds all that was shown
//	                     live, and show what else it holds
//	session N            switch to the Nth that was created
//	prompt TEXT|BLOCKS   send a prompt; their ids count up from 1
//	immediate TEXT       the same, for a command that answers during a turn
//	cancel               send session/cancel, and wait for the prompts' answers
//	mode ID              send session/set_mode
//	set OPTION VALUE     send session/set_config_option
//	answer OPTION|RESULT answer the oldest permission request or form
//	buffer FILE TEXT     type into a file without saving it
//	commands             show the next list of slash commands; as one comes on
//	                     a timer, they are hidden otherwise
//	request METHOD PARAMS, notify METHOD PARAMS
//	raw LINE             send anything
//	padded MIB LINE      send it with that many mebibytes of spaces
//	verbose              abbreviate nothing from here on
//
// # The model, and the world
//
//	model STEP     reply; further steps are indented; see [ParseReplies]
//	release        let a reply past its hang step
//	sh COMMAND     run bash in the workspace; it must succeed
//	secret TEXT    at the end, TEXT must be in no message, log or stored file
//
// # Variables
//
// These are expanded in commands and files, and restored in output: $WORK,
// $ACPD_HOME, $ROOT (which holds both), $MODEL_URL, and $SESSION1 and so on.
// $SESSION is the current one. Output also has $SYSTEM for the system prompt,
// $SUBAGENT for what a subagent's adds to that,
// $SCHEMA for a tool's, $MACHINE for the system, shell and date, $ENVIRONMENT
// for the usual note about those, $RECAP for the one that precedes a summary,
// and $TIME, $WAIT, $ID and $N for what differs from run to run.
package testkit
