package permissions

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"acpd/actor"
	"acpd/event"
	"acpd/internal/config"
	"acpd/internal/escape"
	"acpd/internal/setup"
)

// maxNamed is how many of a file's wishes a warning repeats. A question lists them all.
const maxNamed = 5

// settleTrust asks one question about all that is new, says what stays skipped, and returns the library as it then is.
func (k *keeper) settleTrust(ctx context.Context) (*setup.Library, error) {
	library := k.Reload()
	for trusted := true; trusted; library = k.Reload() { // what has been let in may ask for more, as a linked folder can
		var unasked []config.Request
		for _, request := range library.Untrusted {
			if k.first(request.Digest()) && !request.Declined {
				unasked = append(unasked, request)
			}
		}
		if unasked == nil {
			break
		}
		var err error
		if trusted, err = k.askTrust(ctx, unasked); err != nil {
			for _, request := range unasked { // a cancel is no answer
				delete(k.told, request.Digest())
			}
			return nil, err
		}
	}
	var warnings []string
	for _, file := range byFile(library.Untrusted) {
		if n := len(file.Wishes); n > maxNamed {
			file.Wishes = append(file.Wishes[:maxNamed], fmt.Sprintf("and %d more, which acpd inspect lists", n-maxNamed))
		}
		warnings = append(warnings, fmt.Sprintf("%s is not trusted, so acpd will not: %s. To trust it, use /trust or --trust.", file.Path, strings.Join(file.Wishes, "; ")))
	}
	return library, k.warn(ctx, warnings...)
}

// beforeLookup adds no command. It puts the question before one is looked up in the project's files, which precedes its turn.
func (k *keeper) beforeLookup(ctx context.Context, wanted string) []actor.SlashCommand {
	if wanted != "" {
		_, _ = k.settleTrust(ctx) // what stops this stops the turn too
	}
	return nil
}

// watchTrust notices a file that has changed during the turn, before a call misses its guard or a request its connection.
func (k *keeper) watchTrust(ctx context.Context, _ actor.Moment) (v actor.Verdict, err error) {
	project, broken := k.Seen()
	if broken != nil {
		return v, nil // which each call says
	}
	k.stepping.Lock()
	defer k.stepping.Unlock()
	if slices.ContainsFunc(project.Untrusted, func(r config.Request) bool { return !k.told[r.Digest()] }) {
		_, err = k.settleTrust(ctx)
	}
	now, _ := k.Seen() // which is a later one after a question, also one that a subagent beside this has asked
	return actor.Verdict{Reread: project.Untrusted != nil && now != project}, err
}

// byFile joins the requests that come from one file.
func byFile(requests []config.Request) (files []config.Request) {
	for _, request := range requests {
		i := slices.IndexFunc(files, func(file config.Request) bool { return file.Path == request.Path })
		if i < 0 {
			i, files = len(files), append(files, config.Request{Path: request.Path})
		}
		files[i].Wishes = append(files[i].Wishes, request.Wishes...)
	}
	return files
}

// askTrust remembers a yes or a no, but not a question that nobody answered.
func (k *keeper) askTrust(ctx context.Context, requests []config.Request) (trusted bool, _ error) {
	files := byFile(requests)
	var wishes []string
	for _, file := range files {
		wishes = append(wishes, oneLine(file.Path))
		for _, wish := range file.Wishes {
			wishes = append(wishes, "  "+oneLine(wish))
		}
	}
	q := actor.Question{Choices: []actor.Choice{{ID: "trust", Label: "Trust", Allows: true}, {ID: "decline", Label: "Do not trust"}},
		Title:    "Trust " + files[0].Path + "?",
		Kind:     event.KindOther,
		Document: "This project's files would have acpd:\n\n" + escape.CodeBlock("", strings.Join(wishes, "\n"))}
	if len(files) > 1 {
		q.Title = fmt.Sprintf("Trust %d files of this project, such as %s?", len(files), files[0].Path)
	}
	answer, err := k.Ask.Confirm(ctx, k.Log, q, func() error { return k.Answers().Answer(ctx, requests, true) })
	if err == nil && answer.Choice == "decline" {
		err = k.Answers().Answer(ctx, requests, false)
	}
	return answer.Allowed && err == nil, err
}

// oneLine keeps a wish from posing as several, or from pushing its end out of sight.
func oneLine(text string) string {
	return escape.Controls(strings.Join(strings.Fields(strings.ReplaceAll(text, "\n", " ⏎ ")), " "))
}

func (k *keeper) trustCommand(ctx context.Context, _ actor.Session, arguments string) (string, error) {
	defer k.Reload()
	if strings.EqualFold(arguments, "revoke") {
		clear(k.told)
		return "This project's own files are no longer trusted.", k.Answers().Distrust(ctx)
	} else if arguments != "" {
		return "", &actor.Invalid{Reason: "write /trust, or /trust revoke"}
	}
	requests := k.Reload().Untrusted
	if len(requests) == 0 {
		_, err := k.Project()
		return "Nothing in this project's files waits for your trust.", err
	}
	if trusted, err := k.askTrust(ctx, requests); !trusted {
		return "This project's files are not trusted.", err
	}
	return "This project's files are trusted.", nil
}
