//go:build unix

package persist

import (
	"io"
	"os"
	"os/exec"
	"testing"
)

func TestStrayReadersOfTheBellHoldNobodyUp(t *testing.T) {
	store, transcript, id := ownedSession(t)
	stop, err := store.OnWanted(id, func() {}, func() {})
	if err != nil {
		t.Fatal(err)
	}
	if out, _ := exec.Command("sh", "-c", `cat "$0"/* 2>/dev/null`, string(transcript.dir)).Output(); len(out) == 0 {
		t.Error("the session's files could not be read")
	}
	pipe, err := os.Open(bellPath(transcript.dir))
	if err != nil {
		t.Fatal(err)
	}
	defer pipe.Close()
	ended := make(chan error)
	go func() { _, err := io.Copy(io.Discard, pipe); ended <- err }()
	stop()
	if err := <-ended; err != nil {
		t.Error(err)
	}
}
