package mcp

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"acpd/internal/setup"
	"acpd/internal/testkit/mcpserver"
)

// flaky runs a server in memory. At each start, lifetime says how long it lasts; 0 means that it does not start.
func flaky(t *testing.T, lifetime func(start int) time.Duration) (s *server, starts chan time.Duration) {
	s, starts = newServer(setup.Server{Name: "s"}, labelsFor([]string{"s"})[0], []string{"/"}, func() {}), make(chan time.Duration, 100)
	count := 0
	s.open = func(ctx context.Context) (*link, error) {
		starts <- time.Since(s.started)
		count++
		if lifetime(count) == 0 {
			return nil, errors.New("no")
		}
		ours, theirs := sdk.NewInMemoryTransports()
		session, err := mcpserver.New("basic").Connect(ctx, theirs, nil)
		time.AfterFunc(lifetime(count), func() { session.Close() })
		l := newLink(ctx, s, new(values).newRedactors())
		return l, errors.Join(err, l.greet(ctx, s, ours, withInitialize))
	}
	go s.run(t.Context())
	t.Cleanup(func() { <-s.ended })
	return s, starts
}

func startsUntil(end time.Duration, starts chan time.Duration) string {
	<-time.After(end)
	var all []time.Duration
	for len(starts) > 0 {
		all = append(all, <-starts)
	}
	return fmt.Sprint(all)
}

func TestAFailingServerRestsLongerAndThenUntilItIsNeeded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, starts := flaky(t, func(start int) time.Duration { return time.Duration(start/7) * time.Hour })
		if got := startsUntil(time.Hour, starts); got != "[0s 1s 3s 7s 15s]" {
			t.Errorf("it was started at %s", got)
		}
		if _, err := s.ready(t.Context()); err == nil || len(starts) != 1 {
			t.Errorf("a call led to %d starts, and %v", len(starts), err)
		}
		if l, err := s.ready(t.Context()); err != nil || len(l.first.tools) != 4 {
			t.Errorf("once it is mended, a call gets %v", err)
		}
	})
}

func TestOnlyRepeatedCrashesAlarmTheUser(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, starts := flaky(t, func(int) time.Duration { return 2 * time.Minute })
		if got := startsUntil(13*time.Minute, starts); got != "[0s 2m1s 4m2s 6m3s 8m4s 10m5s 12m6s]" {
			t.Errorf("a steady server was started at %s", got)
		}
		if st, _ := s.until(t.Context(), func(st status) bool { return st.problem != nil }); st.alarming || st.catalogue == nil {
			t.Errorf("after one crash, the status is %+v", st)
		}

		s, starts = flaky(t, func(int) time.Duration { return time.Second })
		if got := startsUntil(time.Hour, starts); got != "[0s 2s 5s 10s 19s]" || !s.now().alarming {
			t.Errorf("a crashing server was started at %s, and its status is %+v", got, s.now())
		}
	})
}

func TestASearchWaitsForAHangingServerOnlyAtFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, began := NewPool(Host{}), time.Now()
		p.servers.Store(&[]*server{newServer(setup.Server{Name: "s"}, labelsFor([]string{"s"})[0], nil, nil)})
		if err := p.await(t.Context(), "mcp__other__tool"); err != nil || time.Since(began) != 0 {
			t.Errorf("another server's call waited %v: %v", time.Since(began), err)
		}
		for range 3 {
			if err := p.await(t.Context(), ""); err == nil || time.Since(began) != searchPatience {
				t.Errorf("searches have waited %v: %v", time.Since(began), err)
			}
		}
	})
}
