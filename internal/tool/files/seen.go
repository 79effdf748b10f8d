package files

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"acpd/internal/tool/files/textfile"
	"acpd/toolbridge"
)

// seen remembers, by real path, what the model was sent of each file, so that
// overwriting never discards text that the model does not know.
type seen struct {
	mu    sync.Mutex
	files map[string]knowledge
}

// knowledge is about one version of a file.
type knowledge struct {
	version textfile.Version
	spans   []span
}

// span is a run of whole lines, and the call that read them. A span with no
// call is text that the model wrote itself.
type span struct {
	first, last int
	call        string
}

func (s *seen) record(file textfile.File, lines span) {
	version := file.Version()
	s.mu.Lock()
	defer s.mu.Unlock()
	known := s.files[file.Real]
	if known.version != version {
		known = knowledge{version: version}
	}
	known.spans = append(known.spans, lines)
	s.files[file.Real] = known
}

func (s *seen) recordAll(file textfile.File) {
	s.record(file, span{first: 1, last: countLines(file.Text)})
}

// check says why the file may hold text that the model does not know.
func (s *seen) check(file textfile.File, caller toolbridge.Caller) error {
	s.mu.Lock()
	known, ok := s.files[file.Real]
	spans := slices.Clone(known.spans)
	s.mu.Unlock()

	spans = slices.DeleteFunc(spans, func(s span) bool { return s.call != "" && !caller.Saw(s.call) })
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.first, b.first) })
	lines := 0 // known from the top without a gap
	for _, s := range spans {
		if s.first <= lines+1 {
			lines = max(lines, s.last)
		}
	}

	switch total := countLines(file.Text); {
	case total == 0:
		return nil
	case !ok:
		return fmt.Errorf("%s already exists, and you have not read it. Read it first, or edit only a part", file.Name)
	case known.version != file.Version():
		return fmt.Errorf("%s has changed since you read it. Read it again and keep those changes, or edit only a part", file.Name)
	case len(spans) == 0:
		return fmt.Errorf("you did not have the text of %s before you when you wrote this call. Read it, and write it in a later reply", file.Name)
	case slices.ContainsFunc(spans, func(s span) bool { return s.first == lines+1 }) && lines < total:
		return fmt.Errorf("line %d of %s is too long to be read whole, so the file cannot be replaced. Edit only a part, or use a shell command", lines+1, file.Name)
	case lines < total:
		return fmt.Errorf("you have seen only the first %d of the %d lines of %s in full. Read on from offset %d, or edit only a part",
			lines, total, file.Name, lines+1)
	}
	return nil
}
