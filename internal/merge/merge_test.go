package merge

import (
	"math/rand/v2"
	"testing"
)

func TestThree(t *testing.T) {
	for _, c := range []struct{ name, base, a, b, want string }{
		{"apart", "1\n2\n3\n", "one\n2\n3\n", "1\n2\nthree\n", "one\n2\nthree\n"},
		{"the same change", "1\n2\n3\n4\n", "1\nx\n3\n4\n", "1\nx\n3\n", "1\nx\n3\n"},
		{"CRLF and no last newline", "1\r\n2\r\n3", "0\r\n1\r\n2\r\n3", "1\r\n2\r\nend", "0\r\n1\r\n2\r\nend"},
		{"overlapping", "1\n2\n", "a\n2\n", "b\n2\n", "conflict"},
		{"touching", "1\n2\n", "a\n2\n", "1\nb\n", "conflict"},
		{"two insertions", "", "a\n", "b\n", "conflict"},
		{"binary", "1\n2\n3\x00\n", "a\n2\n3\x00\n", "1\n2\n", "conflict"},
	} {
		got, ok := Three([]byte(c.base), []byte(c.a), []byte(c.b))
		if !ok {
			got = []byte("conflict")
		}
		if string(got) != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestOneSidedChangesComeThroughExactly(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	pieces := []string{"a\n", "b\n", "c\r\n", "\n", "@@ -1,1\n", "+++ \n", "\\ No newline at end of file\n", "-", "\xff"}
	text := func() (data []byte) {
		for range random.IntN(25) {
			data = append(data, pieces[random.IntN(len(pieces))]...)
		}
		return data
	}
	for range 5000 {
		head, tail := string(text()), string(text())
		base, changed := []byte(head+string(text())+tail), []byte(head+string(text())+tail)
		for _, other := range [][]byte{base, changed} {
			if got, ok := Three(base, changed, other); !ok || string(got) != string(changed) {
				t.Fatalf("from %q to %q: got %q, %v", base, changed, got, ok)
			}
		}
	}
}

func TestOverrule(t *testing.T) {
	for _, c := range []struct{ name, base, a, b, want string }{
		{"overlapping", "1\n2\n3\n", "a\n2\nc\n", "b\n2\n3\n", "b\n2\nc\n"},
		{"touching on both sides", "1\n2\n3\n4\n5\n", "a\n2\nc\n4\ne\n", "1\nb\n3\n4\n5\n", "1\nb\n3\n4\ne\n"},
		{"the same change", "1\n2\n3\n", "x\n2\nc\n", "x\n2\n3\n", "x\n2\nc\n"},
		{"two insertions", "", "a\n", "b\n", "b\n"},
	} {
		if got, ok := Overrule([]byte(c.base), []byte(c.a), []byte(c.b)); !ok || string(got) != c.want {
			t.Errorf("%s: got %q, %v, want %q", c.name, got, ok, c.want)
		}
	}
}
