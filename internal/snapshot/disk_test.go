package snapshot

import "testing"

func TestSmallCopiesNeedLessRoom(t *testing.T) {
	for _, c := range []struct {
		bytes int64
		free  float64
		want  bool
	}{{100, 20 << 20, true}, {100, 4 << 20, false}, {2 << 20, 200 << 20, false}, {2 << 20, 300 << 20, true}} {
		if got := fits(c.bytes, c.free); got != c.want {
			t.Errorf("%d bytes into %.0f: got %v", c.bytes, c.free, got)
		}
	}
}
