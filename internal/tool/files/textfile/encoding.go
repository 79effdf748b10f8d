package textfile

import (
	"bytes"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The byte-order marks. A file without one is never decoded: its bytes are
// kept as they are, so there is no need to guess what they mean.
const (
	markUTF8    = "\xEF\xBB\xBF"
	markUTF16LE = "\xFF\xFE"
	markUTF16BE = "\xFE\xFF"
)

// HeadSize is how many of a file's first bytes [IsBinary] looks at. Git looks at as many.
const HeadSize = 8000

// content is a file's bytes in a form that can be spliced.
type content struct {
	mark string
	// source follows the mark. UTF-16 has become UTF-8; nothing else has changed.
	source string
	// legacy says that source is not valid UTF-8.
	legacy bool
	// damaged says that encode would not give back the bytes that were decoded.
	damaged bool
}

func decode(data []byte) content {
	c := content{source: string(stripMark(data))}
	for _, mark := range []string{markUTF8, markUTF16LE, markUTF16BE} {
		if bytes.HasPrefix(data, []byte(mark)) {
			c.mark = mark
		}
	}
	c.legacy = !utf8.ValidString(c.source)
	c.damaged = c.utf16() && !bytes.Equal(c.encode(), data)
	return c
}

func (c content) utf16() bool { return c.mark == markUTF16LE || c.mark == markUTF16BE }

func (c content) encode() []byte {
	if !c.utf16() {
		return append([]byte(c.mark), c.source...)
	}
	order := unicode.LittleEndian
	if c.mark == markUTF16BE {
		order = unicode.BigEndian
	}
	// UTF-16 can represent any text, so this cannot fail.
	data, _ := unicode.UTF16(order, unicode.IgnoreBOM).NewEncoder().Bytes([]byte(c.source))
	return append([]byte(c.mark), data...)
}

// stripMark is [Decode] for bytes in memory.
func stripMark(data []byte) []byte {
	// The decoder replaces what it cannot read, so this cannot fail.
	source, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return source
}

// Decode drops a stream's byte-order mark, and turns UTF-16 into UTF-8.
func Decode(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// IsBinary judges a file by its first bytes.
func IsBinary(data []byte) bool {
	head := data[:min(len(data), HeadSize)]
	// UTF-16 is full of zero bytes, which decoding removes.
	return bytes.IndexByte(head, 0) >= 0 && bytes.IndexByte(stripMark(head), 0) >= 0
}

// Plain returns decoded text as a model sees it: CRLF is "\n", and each byte
// that is not UTF-8 is U+FFFD.
func Plain(source string) string {
	source = strings.ReplaceAll(source, "\r\n", "\n")
	if utf8.ValidString(source) {
		return source
	}
	return strings.Map(func(r rune) rune { return r }, source)
}

// cursor finds the places in a source that offsets in its plain text stand for.
type cursor struct {
	source    string
	at, plain int
}

// seek takes offsets in ascending order.
func (c *cursor) seek(plain int) int {
	for c.plain < plain {
		r, size := utf8.DecodeRuneInString(c.source[c.at:])
		if r == '\r' && strings.HasPrefix(c.source[c.at:], "\r\n") {
			size = 2
		}
		c.at += size
		c.plain += utf8.RuneLen(r)
	}
	return c.at
}
