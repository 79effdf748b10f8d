package shell

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

// feed writes text to an output in pieces of one size, and returns what the model and the user get.
func feed(t *testing.T, dir, text string, size int) (told, shown string) {
	t.Helper()
	var user strings.Builder
	out := newOutput(dir, func(piece string) {
		if piece == "" || !utf8.ValidString(piece) {
			t.Errorf("shown %q", piece)
		}
		user.WriteString(piece)
	})
	for piece := range slices.Chunk([]byte(text), size) {
		_, _ = out.Write(piece)
	}
	return out.finish(), user.String()
}

func savedPath(t *testing.T, told string) string {
	t.Helper()
	match := regexp.MustCompile(` in (\S+\.log)`).FindStringSubmatch(told)
	if match == nil {
		t.Fatalf("no file is named in %.200q", told)
	}
	return match[1]
}

func saved(t *testing.T, told string) string {
	t.Helper()
	data, err := os.ReadFile(savedPath(t, told))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func numberedLines(n int) string {
	var lines strings.Builder
	for i := range n {
		fmt.Fprintf(&lines, "line %d\n", i+1)
	}
	return lines.String()
}

func TestShortOutput(t *testing.T) {
	const styled = "\x1b[1;31mred\x1b(B\x1b[m \x1b]8;;http://x\x1b\\link\x1b]8;;\a\n"
	full := strings.Repeat("x", wholeLimit)
	for _, c := range []struct{ text, told, shown string }{
		{"é世🙂", "é世🙂", "é世🙂"},
		{styled, "red link\n", styled},
		{"caf\xe9 \xe4\xb8", "caf\uFFFD \uFFFD\uFFFD", "caf\uFFFD \uFFFD"},
		{"a\x00b", "a\uFFFDb", "a\x00b"},
		{full, full, full},
	} {
		if told, shown := feed(t, t.TempDir(), c.text, 1); told != c.told || shown != c.shown {
			t.Errorf("%.40q: told %.40q, shown %.40q", c.text, told, shown)
		}
	}
}

func TestLongOutputKeepsItsEnds(t *testing.T) {
	text := numberedLines(50_000)
	for _, size := range []int{7, 4096, wholeLimit, len(text)} {
		told, shown := feed(t, t.TempDir(), text, size)
		head, rest, _ := strings.Cut(told, "[")
		note, tail, _ := strings.Cut(rest, "]\n")
		want := fmt.Sprintf("%d bytes left out, starting in line %d of 50000.", len(text)-len(head)-len(tail), strings.Count(head, "\n")+1)
		if !strings.HasPrefix(text, head) || !strings.HasSuffix(text, "\n"+tail) || !strings.HasPrefix(note, want) {
			t.Errorf("pieces of %d: the ends or the note are wrong: %s", size, note)
		}
		if saved(t, told) != text {
			t.Errorf("pieces of %d: the saved copy differs", size)
		}
		if !strings.HasPrefix(shown, text[:liveLimit]) || !strings.HasSuffix(shown, ".log]\n"+tail) || len(shown) > 129<<10 {
			t.Errorf("pieces of %d: the user saw %d bytes, with the wrong ends", size, len(shown))
		}
	}
}

func TestUserSeesNothingTwice(t *testing.T) {
	text := numberedLines(20_000)[:liveLimit+100]
	_, shown := feed(t, t.TempDir(), text, 4096)
	if got := regexp.MustCompile(`\n\[.*\]\n`).ReplaceAllString(shown, ""); got != text {
		t.Errorf("the user saw %d of %d bytes", len(got), len(text))
	}
}

func TestCutsSplitNoCharacter(t *testing.T) {
	told, shown := feed(t, t.TempDir(), strings.Repeat("世", 1_000_000), 4096)
	if strings.ContainsRune(told+shown, utf8.RuneError) || len(told) > 25<<10 {
		t.Errorf("a 3 MB line gave %d bytes, or a broken character", len(told))
	}
}

func TestBinaryOutputIsSavedNotShown(t *testing.T) {
	random := make([]byte, 100_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(random)
	for _, data := range []string{string(random), string(random[:500]), strings.Repeat("\x00", 100_000)} {
		told, shown := feed(t, t.TempDir(), data, 4096)
		if !strings.HasPrefix(told, fmt.Sprintf("[%d bytes of binary output.", len(data))) || len(shown) > 500 || saved(t, told) != data {
			t.Errorf("told %.100q, shown %.100q", told, shown)
		}
	}
	told, _ := feed(t, t.TempDir(), string(random)+numberedLines(5000), 4096)
	if !strings.HasPrefix(told, "[Binary output.]\n") || !strings.HasSuffix(told, "line 5000\n") {
		t.Errorf("text after binary: %.100q", told)
	}
}

func TestSpillIsCapped(t *testing.T) {
	s := spill{dir: t.TempDir(), limit: 1 << 20}
	for range 3 {
		s.write(make([]byte, 700<<10))
	}
	if told := s.close(); !strings.HasPrefix(told, "Only the first 1 MiB") || len(saved(t, told)) != 1<<20 {
		t.Errorf("told %q", told)
	}
}

func TestFailingDiskIsReported(t *testing.T) {
	notADirectory := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(notADirectory, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	told, _ := feed(t, notADirectory, numberedLines(9000), 4096)
	if !strings.Contains(told, "could not be saved") || !strings.HasSuffix(told, "line 9000\n") {
		t.Errorf("with no directory: %.100q", told)
	}

	s := spill{dir: t.TempDir(), limit: spillLimit}
	s.write([]byte("fits"))
	s.file.Close() // from here on, writes fail as on a full disk
	s.write([]byte("does not"))
	told = s.close()
	if left, _ := os.ReadDir(s.dir); !strings.Contains(told, "could not be saved") || len(left) > 0 {
		t.Errorf("after a failed write: %q, leaving %v", told, left)
	}
}
