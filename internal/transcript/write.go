// Package transcript is a session outside its store: the JSONL file that
// export writes and that import and replay read, Markdown for people, and search.
//
// The file is the log's own lines, byte for byte. Before the first line that
// refers to an artifact stands a line with its value. See docs/storage.md.
package transcript

import (
	"bufio"
	"encoding/json"
	"io"
	"iter"

	"acpd/event"
	"acpd/persist"
)

// artifactLine carries a large value. It has no number, as it is no event.
type artifactLine struct {
	Version int    `json:"v"`
	Hash    string `json:"artifact"`
	Value   []byte `json:"base64"`
}

// Write writes a log as JSONL, one record at a time.
func Write(w io.Writer, records iter.Seq2[persist.Record, error]) error {
	out, written := bufio.NewWriter(w), map[string]bool{}
	for r, err := range records {
		if err != nil {
			return err
		}
		for _, blob := range r.Artifacts {
			if written[blob.Artifact] {
				continue
			}
			written[blob.Artifact] = true
			if err := json.NewEncoder(out).Encode(artifactLine{event.Version, blob.Artifact, []byte(blob.Value)}); err != nil {
				return err
			}
		}
		if _, err := out.Write(r.Line); err != nil {
			return err
		}
	}
	return out.Flush()
}
