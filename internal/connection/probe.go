package connection

import (
	"cmp"
	"context"
	"slices"
	"time"

	"acpd/internal/config"
	"acpd/sampler"
)

const (
	probeTimeout = 10 * time.Second
	// A local server may be restarted with another window at any time.
	localFreshness  = time.Second
	hostedFreshness = time.Hour
	failedFreshness = time.Minute
	// localWait is the longest that a step waits for a local server's answer.
	// Steps do not wait at all while its answers take longer than brisk.
	localWait = time.Second
	brisk     = 250 * time.Millisecond
	// hostedDelay keeps a probe from competing with the request that set it off.
	hostedDelay = 200 * time.Millisecond
)

// probe is the state of asking a connection's server about its models.
type probe struct {
	// listing is the last answer, which outlives later failures. It is nil before the first.
	listing *listing
	err     error
	keyHash string // of the API key that the server was asked with
	// isFromCache says that listing was read from disk, and the server has not answered since.
	isFromCache bool
	ended       time.Time
	// slow says that steps should not wait for this server.
	slow bool
	// running, if set, is closed when the probe under way ends.
	running chan struct{}
}

func (l *link) lastProbe() probe {
	l.cacheLoad.Do(l.loadCachedListing)
	l.mu.Lock()
	defer l.mu.Unlock()
	p := l.probe
	p.listing = cmp.Or(p.listing, &listing{})
	return p
}

// learn probes the server if that is due before a request to a model. Only a
// local server is waited for: its window decides which tools the model gets.
func (l *link) learn(ctx context.Context, route sampler.Route, model string) {
	if !l.Local {
		l.startProbe(route, hostedFreshness, hostedDelay)
		return
	}
	last, freshness := l.lastProbe(), localFreshness
	unknown := last.listing.traits(model).ContextWindow == 0 && l.TraitsOf(model).ContextWindow == 0
	if unknown && last.err == nil { // the last request may have loaded the model
		freshness = 0
	}
	done := l.startProbe(route, freshness, 0)
	if last.slow {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, localWait)
	defer cancel()
	if !await(ctx, done) {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.probe.slow = true
	}
}

// refresh waits for an answer that is no older than freshness, and returns the failure to get one.
func (l *link) refresh(ctx context.Context, route sampler.Route, freshness time.Duration) error {
	if !await(ctx, l.startProbe(route, freshness, 0)) {
		return ctx.Err()
	}
	return l.lastProbe().err
}

// await takes nil to mean that there is nothing to wait for.
func await(ctx context.Context, done <-chan struct{}) (inTime bool) {
	if done == nil {
		return true
	}
	select {
	case <-done:
		return true
	case <-ctx.Done():
		return false
	}
}

// startProbe returns what to wait for, which is nil if the last probe is fresh enough.
func (l *link) startProbe(route sampler.Route, freshness, delay time.Duration) (done <-chan struct{}) {
	// A key may be good for requests and yet be refused the list, so a probe must
	// not change which key is billed.
	route.RenewKey = nil
	l.cacheLoad.Do(l.loadCachedListing)
	l.mu.Lock()
	defer l.mu.Unlock()
	p := &l.probe
	if p.err != nil {
		freshness = min(freshness, failedFreshness)
	}
	if p.running != nil || p.keyHash == hashKey(route.APIKey) && time.Since(p.ended) < freshness {
		return p.running
	}
	running := make(chan struct{})
	if l.manager.spawn("a probe", func(ctx context.Context) {
		defer close(running)
		select {
		case <-time.After(delay):
		case <-ctx.Done():
		}
		l.runProbe(ctx, route)
	}) {
		p.running = running
	}
	return p.running
}

func (l *link) runProbe(ctx context.Context, route sampler.Route) {
	began := time.Now()
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	found, err := fetchListing(ctx, route)
	if err != nil && ctx.Err() != nil {
		err = noAnswer(l.Name)
	}
	isSlow := time.Since(began) > brisk
	if found != nil {
		l.storeListing(ctx, found, route.APIKey)
	}

	l.mu.Lock()
	defer l.mu.Unlock()
	last := l.probe
	if found != nil && last.listing != nil {
		// A model that was unloaded for being idle comes back with the window that it had.
		for i, m := range found.models {
			if known := last.listing.find(m.id); known != nil && m.ContextWindow == 0 {
				found.models[i].ContextWindow = known.ContextWindow
			}
		}
	}
	l.probe = probe{listing: cmp.Or(found, last.listing), err: err, keyHash: hashKey(route.APIKey), ended: time.Now(), slow: isSlow}
	if !slices.Equal(last.offered(), l.probe.offered()) {
		l.manager.discoveries.Add(1)
	}
}

// offered lists the models of a server that is up.
func (p probe) offered() []string {
	if p.err != nil || p.listing == nil {
		return nil
	}
	return p.listing.ids()
}

func noAnswer(connection string) error {
	return config.FaultOf(connection, "the server did not answer in time", "check the base URL and the network")
}
