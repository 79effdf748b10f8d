//go:build unix

package proc

import (
	"sync"
	"time"
)

// idleTime is how long a supervisor is kept for the next command.
const idleTime = 30 * time.Second

// pool keeps at most one idle supervisor, because starting one takes longer
// than a short command does.
type pool struct {
	mu     sync.Mutex
	idle   *supervisor
	expiry *time.Timer
	closed bool
}

// take returns the idle supervisor, or nil.
func (p *pool) take() *supervisor {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.remove()
}

func (p *pool) put(s *supervisor) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed || p.idle != nil {
		s.dismiss()
		return
	}
	p.idle, p.expiry = s, time.AfterFunc(idleTime, p.empty)
}

// empty works under the lock, so that close waits for an expiry in progress.
func (p *pool) empty() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if s := p.remove(); s != nil {
		s.dismiss()
	}
}

func (p *pool) close() {
	p.mu.Lock()
	p.closed = true
	p.mu.Unlock()
	p.empty()
}

func (p *pool) remove() *supervisor {
	s := p.idle
	if s != nil {
		p.idle = nil
		p.expiry.Stop()
	}
	return s
}
