package files

import (
	"fmt"
	"slices"
	"strings"

	"acpd/internal/tool/files/patch"
	"acpd/internal/tool/files/textfile"
)

// maxWasted bounds the searching for a file's hunks. Exact ones take one pass
// in all, but each inexact one first fails over the rest of the file.
const maxWasted = 1 << 30

// placed is a hunk, and the line where it starts.
type placed struct {
	patch.Hunk
	number, start int
	strictness    strictness
	// trail is all that was found on the way from the last change to this one.
	// It is empty if the end of the file placed the hunk.
	trail []probe
}

// placer gives each hunk the first place that fits after the hunk before it.
type placer struct {
	finder
	file textfile.File
	// No hunk may start before line floor.
	floor int
	trail []probe
}

// placeAll refuses to guess: it fails if a hunk would also fit somewhere else
// between its neighbours.
func (p *placer) placeAll(hunks []patch.Hunk) (all []placed, err error) {
	for i, hunk := range hunks {
		if p.wasted > maxWasted {
			return nil, fmt.Errorf("too many hunks differ from %s to search so large a file for them; copy its lines exactly, or split the patch", p.file.Name)
		}
		h := placed{Hunk: hunk, number: i + 1}
		if err := p.place(&h); err != nil {
			return nil, err
		}
		all = append(all, h)
	}
	limit := p.lineCount()
	for _, h := range slices.Backward(all) {
		if other, ok := p.rival(h, limit); ok {
			return nil, ambiguousHunk(p.file, h, other)
		}
		if len(h.trail) > 0 {
			limit = h.start
		}
	}
	return all, nil
}

func (p *placer) place(h *placed) error {
	from, anchor := p.floor, -1
	for _, text := range h.Anchors {
		line, found, ok := p.first(anchorProbes(text), max(from, anchor+1), p.lineCount())
		if ok {
			anchor, p.trail = line, append(p.trail, found)
			continue
		}
		// A model repeats the anchor for each hunk in one function. New lines alone need more than that.
		if _, _, passed := p.first(anchorProbes(text), 0, from); !passed || h.Old() == nil && text == h.Anchors[len(h.Anchors)-1] {
			return missedAnchor(p.file, h.number, text, passed)
		}
	}

	switch {
	case h.Old() != nil:
		// The context may take in the anchor.
		if from = max(from, anchor-max(leadingContext(h.Lines)-1, 0)); !p.match(h, from) {
			return p.missedHunk(*h, from)
		}
	case h.AtEnd || len(p.trail) == 0:
		h.start, p.trail = p.lineCount(), nil
		return nil
	default:
		h.start = max(from, anchor+1)
	}

	h.trail, p.floor = p.trail, h.start+len(h.Old())
	if h.Changes() { // the next hunk may repeat this one's last context
		p.trail, p.floor = nil, p.floor-trailingContext(h.Lines)
	}
	return nil
}

// match finds a hunk's old lines. It drops blank context at the end if that is
// not in the file, since it may be only spacing.
func (p *placer) match(h *placed, from int) bool {
	variants := []patch.Hunk{h.Hunk}
	short := h.Hunk
	for len(short.Lines) > 0 && short.Lines[len(short.Lines)-1] == (patch.Line{Mark: patch.Kept}) {
		short.Lines = short.Lines[:len(short.Lines)-1]
	}
	if len(short.Lines) < len(h.Lines) && short.Old() != nil {
		variants = append(variants, short)
	}
	try := func(atEnd bool) bool {
		for s := range strictnesses {
			for _, variant := range variants {
				old, from := variant.Old(), from
				if atEnd {
					from = max(from, p.lineCount()-len(old))
				}
				probe := wholeLines(s, old...)
				if start, ok := p.find(probe, from, p.lineCount()); ok {
					h.Hunk, h.start, h.strictness, p.trail = variant, start, s, append(p.trail, probe)
					return true
				}
			}
		}
		return false
	}
	return (h.AtEnd || h.OldUnended || h.NewUnended) && try(true) || try(false)
}

// rival follows a hunk's trail again, from just after its place up to line limit.
func (p *placer) rival(h placed, limit int) (line int, ok bool) {
	if !h.Changes() {
		return 0, false
	}
	if line = h.start + 1; h.Old() == nil {
		line = h.start
	}
	for _, probe := range h.trail {
		if line, ok = p.find(probe, line, limit+trailingContext(h.Lines)); !ok {
			break
		}
	}
	return line, ok
}

// anchorProbes end with one for a part of a line, as in "@@ class Base".
func anchorProbes(anchor string) (probes []probe) {
	for s := range strictnesses {
		probes = append(probes, wholeLines(s, anchor))
	}
	if part := strings.TrimSpace(butPunctuation.fold(anchor)); part != "" {
		probes = append(probes, probe{butPunctuation, part})
	}
	return probes
}

func leadingContext(lines []patch.Line) (n int) {
	for n < len(lines) && lines[n].Mark == patch.Kept {
		n++
	}
	return n
}

func trailingContext(lines []patch.Line) (n int) {
	for n < len(lines) && lines[len(lines)-1-n].Mark == patch.Kept {
		n++
	}
	return n
}
