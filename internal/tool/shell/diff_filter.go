package shell

import (
	"bytes"
	"io"
	"slices"
	"strconv"
	"strings"

	"acpd/internal/secrets"
)

const (
	diffHeaderPrefix = "diff --"
	withheldDiffNote = "[The diff of this file is withheld, as reading it needs the user's consent or is denied.]\n"
	// maxBufferedLine bounds the part of a line that a diffFilter examines.
	maxBufferedLine = 16 << 10
)

// A diffFilter removes the diffs of protected files from git's output. It
// covers what the attributes file cannot: --text, and a repository's own diff attribute.
type diffFilter struct {
	output     io.Writer
	isWithheld func(path string) bool

	line []byte // the buffered start of the current line
	// isDecided is set once the current line is known to be kept or dropped, and isDropped says which.
	isDecided, isDropped bool
	isInWithheldDiff     bool
}

func (f *diffFilter) Write(data []byte) (int, error) {
	var kept []byte
	for part := range bytes.Lines(data) {
		isComplete := part[len(part)-1] == '\n'
		switch {
		case !f.isDecided:
			if f.line = append(f.line, part...); isComplete || len(f.line) > maxBufferedLine || !f.needsCompleteLine() {
				kept = append(kept, f.decideLine()...)
			}
		case !f.isDropped:
			kept = append(kept, part...)
		}
		f.isDecided = f.isDecided && !isComplete
	}
	_, err := f.output.Write(kept)
	return len(data), err
}

// Flush writes a last line that has no newline.
func (f *diffFilter) Flush() error {
	if len(f.line) == 0 {
		return nil
	}
	_, err := f.output.Write(f.decideLine())
	return err
}

// needsCompleteLine is false for a line that cannot be part of a withheld diff, so that a prompt is not delayed.
func (f *diffFilter) needsCompleteLine() bool {
	start := f.line
	for bytes.HasPrefix(start, []byte("\x1b[")) { // colour
		_, start, _ = bytes.Cut(start, []byte("m"))
	}
	start = start[:min(len(start), len(diffHeaderPrefix))]
	return f.isInWithheldDiff || string(start) == "\x1b" || strings.HasPrefix(diffHeaderPrefix, string(start))
}

// decideLine empties the buffer, and returns what replaces it in the output.
func (f *diffFilter) decideLine() []byte {
	line, text := f.line, ""
	if f.needsCompleteLine() {
		text = strings.TrimRight(plainText(line), "\r\n")
	}
	f.line, f.isDecided, f.isDropped = line[:0], true, false
	switch {
	case strings.HasPrefix(text, diffHeaderPrefix):
		if f.isInWithheldDiff = slices.ContainsFunc(listHeaderPaths(text), f.isWithheld); f.isInWithheldDiff {
			return append(slices.Clip(line), withheldDiffNote...)
		}
	case f.isInWithheldDiff && isDiffBody(text):
		f.isDropped = true
		return nil
	default:
		f.isInWithheldDiff = false
	}
	return line
}

// listHeaderPaths returns the paths that a line such as "diff --git a/old b/new" may name.
func listHeaderPaths(header string) (paths []string) {
	_, names, _ := strings.Cut(header[len(diffHeaderPrefix):], " ")
	candidates := []string{names}
	if strings.HasPrefix(header, "diff --git ") {
		candidates = nil
		for i := range len(names) { // a path may contain spaces
			if names[i] == ' ' {
				candidates = append(candidates, names[:i], names[i+1:])
			}
		}
	}
	for _, path := range candidates {
		if unquoted, err := strconv.Unquote(path); err == nil {
			path = unquoted
		}
		if len(path) > 2 && path[1] == '/' && strings.ContainsAny(path[:1], "abciow12") {
			path = path[2:]
		}
		paths = append(paths, path)
	}
	return paths
}

func isDiffBody(line string) bool {
	prefixes := []string{" ", "+", "-", "@@", `\`, "index ", "Binary files ", "new ", "old mode ", "deleted file ", "mode ", "similarity ", "dissimilarity ", "rename ", "copy "}
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(line, prefix) })
}

// filterOutput returns a writer that passes the command's output to writer
// without withheld diffs. Call flush when the command has ended.
func (l *launch) filterOutput(writer *secrets.Writer) (filtered io.Writer, flush func()) {
	redacted := secrets.NewRefreshingWriter(writer, l.newRedactor)
	if l.isDiffWithheld == nil {
		return redacted, func() { _ = redacted.Flush() } // no output of a command fails a write
	}
	diffs := &diffFilter{output: redacted, isWithheld: l.isDiffWithheld}
	return diffs, func() { _, _ = diffs.Flush(), redacted.Flush() }
}
