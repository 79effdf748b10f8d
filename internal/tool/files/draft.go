package files

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"acpd/event"
	"acpd/internal/tool/files/patch"
	"acpd/internal/tool/files/textfile"
	"acpd/internal/words"
	"acpd/toolbridge"
)

// maxDrafted bounds the text that a patch's sections work on, all of which is held at once.
const maxDrafted = 4 * textfile.MaxSize

// draft is a patch worked out in memory. Each section sees the files as those
// before it would leave them.
type draft struct {
	*session
	ws        toolbridge.Workspace
	files     map[string]*drafted // by real path
	originals []textfile.File     // as they were opened
	size      int
	changes   []textfile.Change
	// report has a line for each section, and notes a paragraph for each surprise.
	report, notes []string
}

type drafted struct {
	textfile.File
	// unseen says why the model may not know the text that is here, or was until it was deleted.
	unseen error
}

func (s *session) draftPatch(ctx context.Context, ws toolbridge.Workspace, sections []patch.Section) (*draft, error) {
	d := &draft{session: s, ws: ws, files: map[string]*drafted{}}
	for _, section := range sections {
		file, err := d.open(ctx, section.Path)
		switch {
		case err != nil:
		case section.Op == patch.Add:
			err = d.add(file, section.Text)
		case !file.Exists:
			err = missingFile(ws, section.Path)
		case section.Op == patch.Delete:
			err = d.remove(file)
		default:
			err = d.update(ctx, file, section)
		}
		if err != nil {
			return nil, withNote(err, file.File)
		}
	}
	return d, nil
}

func (d *draft) open(ctx context.Context, path string) (*drafted, error) {
	opened, err := d.store.Open(ctx, d.ws, path)
	if err != nil {
		return &drafted{}, err
	}
	file := d.files[opened.Real]
	if file == nil {
		file = &drafted{opened, d.seen.check(opened, d.ws.Caller)}
		for _, other := range d.files {
			if opened.SameFile(other.File) { // a change to one would undo a change to the other
				return file, fmt.Errorf("%s and %s are one file under two names; use one name, or a shell command", other.Name, file.Name)
			}
		}
		d.originals = append(d.originals, opened)
		d.files[file.Real], d.notes = file, append(d.notes, file.Note)
	}
	file.Path, file.Name = opened.Path, opened.Name // this section may name a link to it
	if d.size += max(len(opened.Text), len(file.Text)); d.size > maxDrafted {
		return file, fmt.Errorf("the patch works on over %d MiB of text; split it, and give each file one section", maxDrafted>>20)
	}
	return file, nil
}

func (d *draft) record(file *drafted, change textfile.Change) {
	if file.File = change.After; !change.Empty() {
		d.changes = append(d.changes, change)
	}
}

func (d *draft) add(file *drafted, text string) error {
	if err := mayOverwrite(file.File, text, file.unseen); err != nil {
		return err
	}
	p, err := proposeContent(file.File, text)
	if err == nil {
		err = checkContent(p.Change)
	}
	if err != nil {
		return err
	}
	d.record(file, p.Change)
	file.unseen, d.report = nil, append(d.report, p.report)
	return nil
}

// remove needs no reading first, because its diff holds all the text.
func (d *draft) remove(file *drafted) error {
	change, err := file.Remove()
	if err != nil {
		return err
	}
	d.record(file, change)
	d.report = append(d.report, fmt.Sprintf("Deleted %s (%s).", file.Name, words.Count(countLines(change.Before.Text), "line")))
	return nil
}

func (d *draft) update(ctx context.Context, file *drafted, section patch.Section) error {
	replacements, notes, err := applyHunks(file.File, resolvePlaceholders(d.ws, section.Hunks, file.Text))
	if err != nil {
		return err
	}
	if section.MoveTo != "" {
		if file, err = d.move(ctx, file, section.MoveTo); err != nil || replacements == nil {
			return err
		}
	}
	change, err := file.Replace(replacements)
	if err == nil {
		err = checkContent(change)
	}
	if err != nil {
		return err
	}
	d.record(file, change)
	report := fmt.Sprintf("The hunks for %s leave it as it was.", file.Name)
	if !change.Empty() {
		report = fmt.Sprintf("Edited %s at line %d.", file.Name, change.Lines()[0])
		if len(replacements) > 1 {
			report = fmt.Sprintf("Edited %s in %d places, the first at line %d.", file.Name, len(replacements), change.Lines()[0])
		}
	}
	d.report, d.notes = append(d.report, report), append(d.notes, notes...)
	return nil
}

func (d *draft) move(ctx context.Context, from *drafted, path string) (*drafted, error) {
	name := from.Name
	to, err := d.open(ctx, path)
	switch {
	case err != nil:
	case to == from:
		err = fmt.Errorf("%s and %s lead to the same file; use a shell command", name, to.Name)
	case to.unseen != nil:
		err = fmt.Errorf("moving %s would replace another file: %w", name, to.unseen)
	case to.Exists:
		err = d.remove(to)
	}
	if err != nil {
		return nil, err
	}
	change, err := from.MoveTo(to.File)
	if err != nil {
		return nil, err
	}
	d.record(to, change)
	to.unseen, *from = from.unseen, drafted{File: from.Absent()}
	d.report = append(d.report, fmt.Sprintf("Moved %s to %s.", name, to.Name))
	return to, nil
}

func (d *draft) checkUnchanged() error {
	for _, file := range d.originals {
		if err := file.CheckUnchanged(); err != nil {
			return err
		}
	}
	return nil
}

func (d *draft) save(ctx context.Context) (event.Result, error) {
	made, err := d.store.SaveAll(ctx, d.changes)
	if err != nil && len(made) == 0 {
		return event.Result{}, err
	}
	if err != nil {
		result := event.Failure(err.Error())
		result.Diffs = diffsOf(made)
		return result, nil
	}
	for _, file := range d.files {
		if file.Exists && file.unseen == nil {
			d.seen.recordAll(file.File) // which is out of date at once if the editor reformatted it
		}
	}
	var locations []event.Location
	for _, change := range made {
		if locations = append(locations, change.Locations()...); change.Reformatted {
			d.notes = append(d.notes, change.After.Name+": "+reformattedNote)
		}
	}
	result := textResult(slices.Insert(d.notes, 0, strings.Join(d.report, "\n"))...)
	result.Diffs, result.Locations = diffsOf(made), locations
	return result, nil
}

func diffsOf(changes []textfile.Change) (diffs []event.Diff) {
	for _, change := range changes {
		diffs = append(diffs, change.Diffs()...)
	}
	return diffs
}
