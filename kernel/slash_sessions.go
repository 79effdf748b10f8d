package kernel

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"acpd/actor"
	"acpd/internal/escape"
	"acpd/persist"
	"acpd/toolbridge"
)

// mostShown is how many sessions a slash command lists.
const mostShown = 20

// place is the session in which a command was typed.
type place struct {
	persist.Summary
	session actor.Session
}

// sessionCommands bring to any editor the operations on stored sessions. Each
// works from the store, so it answers at once, even during a turn.
func (s *Service) sessionCommands() []actor.SlashCommand {
	command := func(name, hint, description string, run func(context.Context, place, string) (string, error)) actor.SlashCommand {
		return actor.SlashCommand{Name: name, Hint: hint, Description: description, Kind: actor.Immediate,
			Run: func(ctx context.Context, session actor.Session, arguments string) (string, error) {
				state, err := session.State(ctx)
				if err != nil {
					return "", err
				}
				return run(ctx, place{state.Summary, session}, arguments)
			}}
	}
	return []actor.SlashCommand{
		command("fork", "[session] [N]", "Copy this session, or another, up to now or to just before its Nth prompt", s.slashFork),
		command("export", "[markdown | file] [--force]", "Write this session to a file, as JSONL or Markdown", s.slashExport),
		command("import", "file", "Store an exported session in this project", s.slashImport),
		command("replay", "file | id", "Show an exported or stored session, and run nothing of it", s.slashReplay),
		command("sessions", "[search text | show id | delete id]", "List or search this project's sessions, or show or delete one", s.slashSessions),
		command("projects", "[add | rename name | pin | unpin | delete project]", "List the projects, change this one, or delete another", s.slashProjects),
	}
}

func (s *Service) slashFork(_ context.Context, here place, arguments string) (_ string, err error) {
	id, words, at := here.ID, strings.Fields(arguments), Branch{}
	if last := len(words) - 1; last >= 0 {
		if n, err := strconv.Atoi(words[last]); err == nil && n < 1 {
			return "", invalid("prompts count from 1")
		} else if err == nil {
			at.BeforePrompt, words = n, words[:last]
		}
	}
	if len(words) > 1 {
		return "", invalid("give a prompt's number, another session's id, both or neither")
	} else if len(words) == 1 {
		if id, err = s.FindSession(words[0]); errors.Is(err, ErrNotFound) {
			return "", invalid("%.64q is neither a prompt's number nor a session; see /sessions", words[0])
		} else if err != nil {
			return "", err
		}
	}
	fork, err := s.Fork(id, at)
	return fmt.Sprintf("Forked as **%s**. Open it from your editor's list of sessions, or with `acpd -p --resume %s`. This session goes on as it was.\n",
		escape.Markdown(fork.Title), fork.ID), err
}

func (s *Service) slashExport(ctx context.Context, here place, arguments string) (string, error) {
	path, after := strings.CutSuffix(arguments, "--force")
	path, before := strings.CutPrefix(path, "--force")
	path = strings.Trim(strings.TrimSpace(path), `"'`)
	format, notAFormat := ChooseFormat(path, "")
	if notAFormat != nil {
		format, _ = ChooseFormat("", path)
	} else {
		path = "acpd-" + here.ID + map[Format]string{JSONL: ".jsonl", Markdown: ".md", PlainText: ".txt"}[format]
	}
	path = toolbridge.Workspace{Dir: here.Dir}.Abs(path)
	_, err := s.ExportFile(ctx, here.ID, format, path, before || after)
	return fmt.Sprintf("Exported to %s. It holds all that the session read and ran, so look it over before you share or commit it.\n", escape.Markdown(path)), err
}

func (s *Service) slashSessions(ctx context.Context, here place, arguments string) (string, error) {
	var hits []Hit
	var warnings []string
	var err error
	switch verb, rest, _ := strings.Cut(arguments, " "); {
	case strings.EqualFold(verb, "delete"):
		return s.slashDeleteSession(ctx, here, strings.TrimSpace(rest))
	case strings.EqualFold(verb, "show"):
		return s.slashShow(ctx, here, strings.TrimSpace(rest))
	case strings.EqualFold(verb, "search"):
		hits, warnings, err = s.Search(ctx, here.Dir, rest, mostShown+1)
	case arguments != "" && !strings.EqualFold(arguments, "list"):
		hits, warnings, err = s.Search(ctx, here.Dir, arguments, mostShown+1)
	default:
		var page []persist.Summary
		page, _, err = s.ListSessions(here.Dir, "")
		for _, summary := range page {
			hits = append(hits, Hit{Summary: summary})
		}
	}
	var out strings.Builder
	for _, hit := range hits[:min(len(hits), mostShown)] {
		when := hit.Updated.Local().Format("2006-01-02 15:04")
		if hit.ID == here.ID {
			when = "this session"
		}
		fmt.Fprintf(&out, "- `%s` %s (%s)\n", hit.ID, escape.Markdown(cmp.Or(hit.Title, "Untitled")), when)
		for _, snippet := range hit.Snippets {
			fmt.Fprintf(&out, "  - %s: %s\n", snippet.In, escape.Markdown(snippet.Text))
		}
	}
	if len(hits) == 0 {
		out.WriteString("No session of this project holds that text.\n")
	} else if len(hits) > mostShown {
		out.WriteString("\nThere are more; `acpd sessions` shows them.\n")
	}
	for _, warning := range warnings {
		fmt.Fprintf(&out, "\nacpd %s\n", escape.Markdown(warning))
	}
	return out.String(), err
}

func (s *Service) slashProjects(ctx context.Context, here place, arguments string) (string, error) {
	verb, name, _ := strings.Cut(arguments, " ")
	var err error
	switch verb = strings.ToLower(verb); {
	case verb == "delete":
		return s.slashDeleteProject(ctx, here, strings.TrimSpace(name))
	case verb == "rename":
		_, err = s.AddProject(here.Dir, ProjectChange{Name: &name})
	case name == "" && (verb == "pin" || verb == "unpin"):
		_, err = s.AddProject(here.Dir, ProjectChange{Pinned: new(verb == "pin")})
	case name == "" && verb == "add":
		_, err = s.AddProject(here.Dir, ProjectChange{})
	case name != "" || verb != "" && verb != "list":
		err = invalid("choose from add, rename NAME, pin and unpin, which act on this project, and delete PROJECT")
	}
	if err != nil {
		return "", err
	}
	projects, err := s.Projects()
	var out strings.Builder
	for _, p := range projects {
		fmt.Fprintf(&out, "- **%s** in %s: %s\n", escape.Markdown(p.Name), escape.Markdown(p.Dir), p.Describe())
	}
	return cmp.Or(out.String(), "There are no projects yet.\n"), err
}
