package checkpoint

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"

	"acpd/internal/extension/checkpoint/vault"
)

// maxBulletin is the size at which the bulletin begins afresh.
const maxBulletin = 4 << 20

// bulletin is a file to which every process appends what its edit tools and restores
// have changed, so that another session's command is not blamed for it. A line holds
// only the digests of a path and of its two states. It is a hint, and may be lost.
type bulletin string

type posting struct{ before, after string }

func digest[T string | vault.State](of T) string { return vault.Hash(fmt.Append(nil, of))[:32] }

// post takes changes with absolute paths.
func (b bulletin) post(changes []vault.Change) {
	if len(changes) == 0 {
		return
	} else if b.end() > maxBulletin {
		_ = os.Remove(string(b))
	}
	var lines bytes.Buffer
	for _, c := range changes {
		fmt.Fprintln(&lines, digest(string(c.Path)), digest(c.Before), digest(c.After))
	}
	// Its folder is missing only while nobody has a snapshot.
	if file, err := os.OpenFile(string(b), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600); err == nil {
		_, _ = file.Write(lines.Bytes())
		_ = file.Close()
	}
}

func (b bulletin) end() int64 {
	info, err := os.Stat(string(b))
	if err != nil {
		return 0
	}
	return info.Size()
}

// since returns what was posted after an earlier end, by the digest of each path.
func (b bulletin) since(offset int64) map[string][]posting {
	file, err := os.Open(string(b))
	if err != nil {
		return nil
	}
	defer file.Close()
	if offset <= b.end() {
		_, _ = file.Seek(offset, io.SeekStart)
	}
	postings := map[string][]posting{}
	for lines := bufio.NewScanner(file); lines.Scan(); {
		if f := strings.Fields(lines.Text()); len(f) == 3 {
			postings[f[0]] = append(postings[f[0]], posting{f[1], f[2]})
		}
	}
	return postings
}

// explain reports whether postings lead all the way from one side of a change to the other.
func explain(postings []posting, change vault.Change) bool {
	state := digest(change.Before)
	for _, p := range postings {
		if p.before != state {
			return false
		}
		state = p.after
	}
	return len(postings) > 0 && state == digest(change.After)
}
