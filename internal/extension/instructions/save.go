package instructions

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"

	"acpd/event"
	"acpd/internal/setup"
	"acpd/internal/tool/files/textfile"
	"acpd/toolbridge"
)

//go:embed save.md
var saveDescription string

type saveArguments struct {
	Rule       string `json:"rule" jsonschema:"maxLength=4000" jsonschema_description:"One instruction that is clear without this conversation."`
	Everywhere bool   `json:"everywhere,omitempty" jsonschema_description:"For all the user's projects."`
	Paths      string `json:"paths,omitempty" jsonschema:"maxLength=200" jsonschema_description:"A glob such as src/**/*.ts, if it holds only for those files."`
}

// Save is the tool save_rule. Home is acpd's.
func Save(home string, library func() *setup.Library) toolbridge.Tool {
	var store textfile.Store
	return toolbridge.New("save_rule", strings.TrimSpace(saveDescription), func(ws toolbridge.Workspace, args saveArguments) (toolbridge.Action, error) {
		if args.Rule = strings.TrimSpace(args.Rule); args.Rule == "" {
			return toolbridge.Action{}, errors.New("rule is empty")
		} else if !doublestar.ValidatePattern(args.Paths) {
			return toolbridge.Action{}, errors.New("paths is no valid glob")
		}
		path := args.file(home, library())
		prepare := func(ctx context.Context) (textfile.Change, error) {
			file, err := store.Open(ctx, ws, path)
			if err != nil {
				return textfile.Change{}, err
			}
			return args.appendTo(file)
		}
		return toolbridge.Action{
			Title: "Save a rule in " + ws.Rel(path), Kind: event.KindEdit, Locations: []event.Location{{Path: path}},
			Access: []toolbridge.Access{{Verb: toolbridge.Write, Target: path}},
			Preview: func(ctx context.Context) ([]event.Diff, error) {
				change, err := prepare(ctx)
				return change.Diffs(), err
			},
			Run: func(ctx context.Context, _ func(string)) (event.Result, error) {
				change, err := prepare(ctx)
				if err == nil {
					change, err = store.Save(ctx, change)
				}
				return event.Result{Content: []event.Content{event.Text("The rule is saved in " + ws.Rel(path) + ".")}, Diffs: change.Diffs()}, err
			},
		}, nil
	}).Deferred()
}

// file is the one in which the project keeps its rules already, so that other agents follow this one too.
func (a saveArguments) file(home string, library *setup.Library) string {
	if a.Paths != "" {
		name := strings.Join(strings.FieldsFunc(strings.ToLower(a.Paths), func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) }), "-")
		if !a.Everywhere {
			home = filepath.Join(library.Root, ".acpd")
		}
		return filepath.Join(home, "rules", strings.TrimSuffix("for-"+name, "-")+".md")
	}
	if a.Everywhere {
		return filepath.Join(home, "AGENTS.md")
	}
	for _, r := range library.Rules {
		if name := strings.ToLower(filepath.Base(r.Path)); filepath.Dir(r.Path) == library.Root && (strings.HasPrefix(name, "agents.") || name == "claude.md") {
			return r.Path
		}
	}
	return filepath.Join(library.Root, "AGENTS.md")
}

func (a saveArguments) appendTo(file textfile.File) (textfile.Change, error) {
	item := "- " + strings.ReplaceAll(a.Rule, "\n", "\n  ") + "\n"
	lines := strings.Split(strings.TrimRight(file.Text, "\n"), "\n")
	switch front := fmt.Sprintf("---\npaths: [%q]\n---\n\n", a.Paths); {
	case strings.Contains("\n"+file.Text+"\n", "\n"+item):
		return textfile.Change{}, fmt.Errorf("%s has that rule already", file.Name)
	case a.Paths != "" && file.Text == "":
		item = front + item
	case a.Paths != "" && !strings.HasPrefix(file.Text, front):
		return textfile.Change{}, fmt.Errorf("%s is about other paths; write a file of your own beside it", file.Name)
	case file.Text != "" && !strings.HasPrefix(lines[len(lines)-1], "- ") && !strings.HasSuffix(file.Text, "\n\n"):
		item = "\n" + item
	}
	if file.Text != "" && !strings.HasSuffix(file.Text, "\n") {
		item = "\n" + item
	}
	if !file.Exists {
		return file.Rewrite(item)
	}
	return file.Replace([]textfile.Replacement{{Start: len(file.Text), End: len(file.Text), New: item}})
}
