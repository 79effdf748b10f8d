package kernel

import (
	"bytes"
	"context"
	"strings"

	"acpd/internal/transcript"
)

// maxShown bounds what /sessions show and /replay add to the log of the session that asks.
const maxShown = 256 << 10

func (s *Service) slashShow(ctx context.Context, here place, prefix string) (string, error) {
	id, err := s.FindSession(prefix)
	if err != nil {
		return "", err
	} else if id == here.ID {
		return "", invalid("that is this session; /export markdown writes it to a file")
	}
	var shown boundedText
	_, err = s.Export(ctx, id, Markdown, &shown)
	return shown.text.String(), err
}

func (s *Service) slashReplay(_ context.Context, here place, source string) (string, error) {
	events, err := s.Replay(here.Dir, strings.Trim(source, `"'`))
	if err != nil {
		return "", err
	}
	var shown boundedText
	if err := transcript.Render(&shown, transcript.Markdown, events); err != nil {
		return "", err
	}
	return shown.text.String(), nil
}

type boundedText struct{ text bytes.Buffer }

func (b *boundedText) Write(p []byte) (int, error) {
	if b.text.Len()+len(p) > maxShown {
		return 0, invalid("that session is too long to show here; use acpd sessions show, or acpd replay")
	}
	return b.text.Write(p)
}
