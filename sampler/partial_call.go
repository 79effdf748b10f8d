package sampler

import (
	"bytes"
	"encoding/json"
)

// patchTool is the tool whose "input" argument is a patch.
const patchTool = "apply_patch"

// PartialCall describes a tool call whose arguments are still streaming.
type PartialCall struct {
	// Index is the call's position in [Reply.Calls].
	Index int
	Name  string
	// Path is the top-level file_path argument, or the first file of a patch.
	// It is empty until the whole value has arrived.
	Path string

	// isLarge and isComplete describe the arguments so far, for [callGate].
	isLarge, isComplete bool
}

// reportProgress reports the call if its description has changed, which happens at most four times.
func (d *draftCall) reportProgress(index int, report func(Progress)) {
	if d.name == "" {
		return
	}
	d.scanner.scan(d.arguments, d.name == patchTool)
	current := PartialCall{
		Index:      index,
		Name:       d.name,
		Path:       d.scanner.path,
		isLarge:    len(d.arguments) > largeArgumentBytes,
		isComplete: d.scanner.isComplete,
	}
	if current != d.reported {
		d.reported = current
		report(Progress{Call: new(current)})
	}
}

// argumentScanner reads a growing JSON object incrementally, visiting each byte once.
type argumentScanner struct {
	path       string
	isComplete bool

	offset, depth               int
	inString, inEscape, inValue bool
	// textStart is the offset of the current string's content, or of the current line of a patch.
	textStart int
	// key is the name of the latest top-level member.
	key string
}

// scan continues through arguments, which must extend those of the previous call.
func (s *argumentScanner) scan(arguments []byte, isPatch bool) {
	for ; s.offset < len(arguments); s.offset++ {
		char := arguments[s.offset]
		switch {
		case s.inEscape:
			s.inEscape = false
			if char == 'n' && isPatch && s.isValueOf("input") {
				s.readPatchLine(arguments[s.textStart : s.offset-1])
				s.textStart = s.offset + 1
			}
		case s.inString && char == '\\':
			s.inEscape = true
		case s.inString && char == '"':
			s.inString = false
			if text := arguments[s.textStart:s.offset]; s.depth == 1 && !s.inValue {
				s.key = string(text)
			} else if s.isValueOf("file_path") {
				s.setPath(text)
			}
		case s.inString:
		case char == '"':
			s.inString, s.textStart = true, s.offset+1
		case char == '{', char == '[':
			s.depth++
		case char == '}', char == ']':
			s.depth--
			s.isComplete = s.isComplete || s.depth == 0
		case s.depth == 1 && (char == ':' || char == ','):
			s.inValue = char == ':'
		}
	}
}

func (s *argumentScanner) isValueOf(key string) bool {
	return s.depth == 1 && s.inValue && s.key == key
}

func (s *argumentScanner) readPatchLine(line []byte) {
	for _, header := range []string{"*** Add File: ", "*** Update File: ", "*** Delete File: "} {
		if path, found := bytes.CutPrefix(line, []byte(header)); found {
			s.setPath(bytes.TrimSpace(bytes.TrimSuffix(path, []byte(`\r`))))
		}
	}
}

// setPath decodes the content of a JSON string into path, unless path is already set.
func (s *argumentScanner) setPath(escaped []byte) {
	const maxPathBytes = 4096
	if s.path == "" && len(escaped) <= maxPathBytes {
		_ = json.Unmarshal([]byte(`"`+string(escaped)+`"`), &s.path) // an invalid escape leaves path empty
	}
}
