package files

import (
	"context"
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"acpd/event"
	"acpd/internal/tool/files/patch"
	"acpd/toolbridge"
)

//go:embed patch.md
var patchDescription string

const (
	maxSections = 1000
	// maxTitled is how many sections a title spells out.
	maxTitled = 5
)

type patchArgs struct {
	Input string `json:"input" jsonschema_description:"The whole patch."`
}

func (s *session) planPatch(ws toolbridge.Workspace, args patchArgs) (toolbridge.Action, error) {
	sections, err := patch.Parse(args.Input)
	if err != nil {
		return toolbridge.Action{}, unapplied(err)
	}
	if len(sections) > maxSections {
		return toolbridge.Action{}, fmt.Errorf("the patch has %d sections, and the limit is %d; split it", len(sections), maxSections)
	}
	if sections, err = resolveSections(ws, sections); err != nil {
		return toolbridge.Action{}, unapplied(err)
	}

	var paths []string
	action := toolbridge.Action{
		Title: patchTitle(ws, sections), Kind: event.KindEdit, StoredText: new(joinAddedText(sections)),
		Preview: func(ctx context.Context) ([]event.Diff, error) {
			d, err := s.draftPatch(ctx, ws, sections)
			if err != nil {
				return nil, unapplied(err)
			}
			return diffsOf(d.changes), nil
		},
		Run: func(ctx context.Context, _ func(string)) (event.Result, error) {
			return s.runLocked(ctx, paths, func() (event.Result, error) {
				d, err := s.draftPatch(ctx, ws, sections)
				if err == nil {
					err = d.checkUnchanged()
				}
				if err != nil {
					return event.Result{}, unapplied(err)
				}
				return d.save(ctx)
			})
		},
	}
	for _, section := range sections {
		for _, path := range []string{section.Path, section.MoveTo} {
			if access := (toolbridge.Access{Verb: toolbridge.Write, Target: path}); path != "" && !slices.Contains(action.Access, access) {
				action.Access, action.Locations = append(action.Access, access), append(action.Locations, event.Location{Path: path})
				paths = append(paths, path)
			}
		}
	}
	return action, nil
}

// joinAddedText returns the text that sections would store.
func joinAddedText(sections []patch.Section) string {
	var text strings.Builder
	for _, section := range sections {
		text.WriteString(section.Text)
		for _, hunk := range section.Hunks {
			for _, line := range hunk.Lines {
				if line.Mark == patch.Added {
					text.WriteString(line.Text + "\n")
				}
			}
		}
	}
	return text.String()
}

// resolvePlaceholders returns hunks with the secrets of fileText in their anchors, context and removed lines.
func resolvePlaceholders(ws toolbridge.Workspace, hunks []patch.Hunk, fileText string) (resolved []patch.Hunk) {
	for _, hunk := range hunks {
		anchors, lines := hunk.Anchors, hunk.Lines
		hunk.Anchors, hunk.Lines = nil, nil
		for _, anchor := range anchors {
			hunk.Anchors = append(hunk.Anchors, ws.Catalog.ResolvePlaceholders(anchor, fileText))
		}
		for _, line := range lines {
			if line.Mark != patch.Added {
				line.Text = ws.Catalog.ResolvePlaceholders(line.Text, fileText)
			}
			for text := range strings.SplitSeq(line.Text, "\n") { // a private key has several lines
				hunk.Lines = append(hunk.Lines, patch.Line{Mark: line.Mark, Text: text})
			}
		}
		resolved = append(resolved, hunk)
	}
	return resolved
}

// unapplied keeps a model from believing that the sections before a failure took effect.
func unapplied(why error) error {
	return fmt.Errorf("%w\n\nNo file was changed. To try again, send the whole patch", why)
}

// resolveSections makes paths absolute. It also takes a Delete before an Add of
// the same file for the rewrite that it is, so the file keeps its mode and line endings.
func resolveSections(ws toolbridge.Workspace, sections []patch.Section) (resolved []patch.Section, err error) {
	for _, section := range sections {
		for _, path := range []string{section.Path, section.MoveTo} {
			if strings.HasSuffix(path, "/") {
				return nil, fmt.Errorf("%s ends with a slash, so it names a folder; a patch takes only files", path)
			}
		}
		if section.Path = ws.Abs(section.Path); section.MoveTo != "" {
			section.MoveTo = ws.Abs(section.MoveTo)
		}
		if section.MoveTo == section.Path {
			section.MoveTo = ""
		}
		if last := len(resolved) - 1; last >= 0 && section.Op == patch.Add && resolved[last].Op == patch.Delete && resolved[last].Path == section.Path {
			resolved = resolved[:last]
		}
		resolved = append(resolved, section)
	}
	return resolved, nil
}

func patchTitle(ws toolbridge.Workspace, sections []patch.Section) string {
	verbs := map[patch.Op]string{patch.Add: "write ", patch.Update: "edit ", patch.Delete: "delete "}
	var parts []string
	for _, section := range sections {
		part := verbs[section.Op] + ws.Rel(section.Path)
		if section.MoveTo != "" {
			part = "move " + ws.Rel(section.Path) + " to " + ws.Rel(section.MoveTo)
		}
		if !slices.Contains(parts, part) {
			parts = append(parts, part)
		}
	}
	if len(parts) > maxTitled {
		parts = append(parts[:maxTitled], fmt.Sprintf("and %d more", len(parts)-maxTitled))
	}
	title := strings.Join(parts, ", ")
	return strings.ToUpper(title[:1]) + title[1:]
}
