// Package pipenet is a network in memory, with one server on it.
package pipenet

import (
	"context"
	"net"
	"sync"
)

// Listener is a [net.Listener] that only its own Dial reaches.
type Listener struct {
	conns   chan net.Conn
	closed  chan struct{}
	closing sync.Once
}

// Listen returns a listener, whose address is on loopback so that no proxy is asked for it.
func Listen() *Listener { return &Listener{conns: make(chan net.Conn), closed: make(chan struct{})} }

// Dial refuses any address but the listener's.
func (l *Listener) Dial(ctx context.Context, _, address string) (net.Conn, error) {
	if address != l.Addr().String() {
		return nil, &net.AddrError{Err: "nothing listens there", Addr: address}
	}
	near, far := net.Pipe()
	select {
	case l.conns <- far:
		return near, nil
	case <-l.closed:
		return nil, net.ErrClosed
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (l *Listener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *Listener) Close() error {
	l.closing.Do(func() { close(l.closed) })
	return nil
}

func (*Listener) Addr() net.Addr { return &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: 1} }
