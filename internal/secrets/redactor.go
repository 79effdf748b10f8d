package secrets

import (
	"cmp"
	"slices"
	"strings"
)

const (
	// Placeholder replaces a secret that has no name.
	Placeholder = "[redacted]"
	// NamedPlaceholderPrefix starts the placeholder of a secret that has a name.
	NamedPlaceholderPrefix = "[redacted:"
)

// minSubstringLength is the length from which a secret is also replaced inside
// a longer word. A shorter secret, such as "x", is a substring of ordinary words.
const minSubstringLength = 8

// A Value is a secret. Name, if not empty, appears in its placeholder.
type Value struct{ Name, Text string }

func (v Value) formatPlaceholder() string {
	if v.Name == "" {
		return Placeholder
	}
	return NamedPlaceholderPrefix + v.Name + "]"
}

// A Redactor replaces known secrets with placeholders. It is immutable, and a
// nil Redactor replaces nothing.
type Redactor struct {
	// byFirstByte holds the longest value first, since one secret may contain another.
	byFirstByte [256][]Value
	// prefixes is a bit set of the first two bytes of every value.
	prefixes [1 << 16 / 64]uint64
}

// NewRedactor returns a Redactor that replaces each non-empty text with [Placeholder].
func NewRedactor(texts ...string) *Redactor {
	values := make([]Value, len(texts))
	for i, text := range texts {
		values[i].Text = text
	}
	return NewNamedRedactor(values)
}

// NewNamedRedactor returns a Redactor for values, or nil if all of them are
// empty. Of two values with the same text, the first names the placeholder.
func NewNamedRedactor(values []Value) *Redactor {
	values = slices.DeleteFunc(slices.Clone(values), func(v Value) bool { return v.Text == "" })
	if len(values) == 0 {
		return nil
	}
	slices.SortStableFunc(values, func(a, b Value) int { return cmp.Compare(len(b.Text), len(a.Text)) })
	r := new(Redactor)
	for _, value := range values {
		first := value.Text[0]
		r.byFirstByte[first] = append(r.byFirstByte[first], value)
		low, high := 0, 255
		if len(value.Text) > 1 {
			low, high = int(value.Text[1]), int(value.Text[1])
		}
		for second := low; second <= high; second++ {
			prefix := int(first)<<8 | second
			r.prefixes[prefix/64] |= 1 << (prefix % 64)
		}
	}
	return r
}

// Redact returns text with every known secret replaced.
func (r *Redactor) Redact(text string) string {
	if r == nil {
		return text
	}
	redacted, _ := r.redactChunk(text, 0, true)
	return redacted
}

// redactChunk redacts text, which follows the byte previous. Unless isLast is
// set, it stops where a secret may continue in the next chunk, and returns the
// rest of text as pending.
func (r *Redactor) redactChunk(text string, previous byte, isLast bool) (redacted, pending string) {
	var output strings.Builder
	copied := 0
	for i := 0; i < len(text); i++ {
		if i+1 < len(text) {
			if prefix := uint(text[i])<<8 | uint(text[i+1]); r.prefixes[prefix/64]&(1<<(prefix%64)) == 0 {
				continue
			}
		}
		if i > 0 {
			previous = text[i-1]
		}
		rest := text[i:]
		for _, value := range r.byFirstByte[text[i]] {
			isShort := len(value.Text) < minSubstringLength
			if isShort && isWordByte(previous) {
				continue
			}
			if !isLast && strings.HasPrefix(value.Text, rest) && (isShort || len(rest) < len(value.Text)) {
				return output.String() + text[copied:i], rest
			}
			if after, found := strings.CutPrefix(rest, value.Text); found && (!isShort || after == "" || !isWordByte(after[0])) {
				output.WriteString(text[copied:i])
				output.WriteString(value.formatPlaceholder())
				copied = i + len(value.Text)
				i = copied - 1
				break
			}
		}
	}
	return output.String() + text[copied:], ""
}

func isWordByte(b byte) bool {
	return b == '_' || '0' <= b && b <= '9' || 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z'
}
