// Package snapshot finds out what a command did to a directory, by looking
// before and after.
//
// Git says which files are ignored. It keeps the contents of the others, and of
// the small ignored ones (admit.go), in a private repository for each directory:
//
//	snapshots/KEY/
//	    git/      objects, and in latest the id of the newest snapshot
//	    lock      shared by those who use it, exclusive to drop it
//
// There is no index. A snapshot is a tree of listings (tree.go) that holds each
// file's stat data, so one that finds nothing new starts no process. Objects are
// only ever added, so processes need not take turns, and kill -9 leaves no lock.
//
// A store is a cache: it may be dropped at any time, and whoever needs contents
// for longer than one command copies them out.
//
// Of the user's own repository, only the settings, info/exclude, HEAD and the
// index are read. Nothing in it is written, and no hook, filter or monitor runs.
package snapshot

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"time"

	"acpd/internal/guard"
)

// The reasons why there may be no snapshot, worded for the user.
var (
	ErrNoGit   = errors.New("git is not installed")
	ErrTooSlow = errors.New("a snapshot took longer than snapshots.timeout_seconds")
	ErrTooBig  = errors.New("the workspace is too large for snapshots.max_total_mb")
	ErrNoRoom  = errors.New("the disk is nearly full")
	ErrHome    = errors.New("the workspace is a home directory, or holds yours")
)

// Limits bound a snapshot. Sizes are in bytes.
type Limits struct {
	// File is the size above which a file is only watched, and not kept.
	File int64
	// Workspace is the most that the other files may add up to.
	Workspace int64
	// Store is the size on disk at which a store begins afresh.
	Store int64
	// Wait is how long the caller will wait.
	Wait time.Duration
}

// Cache is the stores in one data directory. It is safe for concurrent use.
type Cache struct {
	home  string
	ctx   context.Context
	stop  context.CancelFunc
	scans sync.WaitGroup

	mu     sync.Mutex
	stores map[string]*store
}

// New returns the cache in acpd's data directory. It touches no file until it is used.
func New(ctx context.Context, home string) *Cache {
	ctx, stop := context.WithCancel(context.WithoutCancel(ctx))
	return &Cache{home: home, ctx: ctx, stop: stop, stores: map[string]*store{}}
}

// Close ends the scans that nobody waited for. No call may be running.
func (c *Cache) Close() {
	c.stop()
	c.scans.Wait()
}

// Take makes a snapshot of dir, which must be a real path. If the caller gives
// up, the scan goes on, so that a later one has less to do.
func (c *Cache) Take(ctx context.Context, dir string, limits Limits) (*Snapshot, error) {
	return c.take(ctx, dir, limits, nil)
}

// TakeAfter is [Cache.Take] for the directory of an earlier snapshot. It
// covers all that that one did, even what has come to be ignored since.
func (c *Cache) TakeAfter(ctx context.Context, before *Snapshot, limits Limits) (*Snapshot, error) {
	return c.take(ctx, before.Dir(), limits, before.root)
}

func (c *Cache) take(ctx context.Context, dir string, limits Limits, covered *folder) (*Snapshot, error) {
	s := c.store(dir)
	if began := s.began.Load(); began != nil && time.Since(*began) > limits.Wait {
		return nil, ErrTooSlow // somebody has waited for this one in vain already
	}
	ctx, cancel := context.WithTimeoutCause(ctx, limits.Wait, ErrTooSlow)
	defer cancel()
	select {
	case s.turn <- struct{}{}:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}

	var taken *Snapshot
	result := make(chan error)
	c.scans.Go(func() {
		err := guard.Do(ctx, "a snapshot", func() (err error) {
			defer func() { <-s.turn }()
			taken, err = s.take(limits, covered)
			return err
		})
		select {
		case result <- err:
		case <-ctx.Done():
			taken.Release()
		}
	})
	select {
	case err := <-result:
		return taken, err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// Load returns an earlier snapshot of dir, if its store still has it.
func (c *Cache) Load(ctx context.Context, dir, id string) (*Snapshot, error) {
	s := c.store(dir)
	lease, err := s.lease(ctx)
	if err != nil {
		return nil, err
	}
	root, err := s.git.loadTree(ctx, id)
	if err != nil {
		return nil, errors.Join(err, lease.Close())
	}
	return &Snapshot{store: s, root: root, lease: lease}, nil
}

// Forget removes the store of dir, which must be a real path. It spares one that
// a running command needs, as that may be another project's.
func (c *Cache) Forget(dir string) error {
	s := c.store(dir)
	s.stop()
	s.turn <- struct{}{}
	defer func() { <-s.turn }()
	c.mu.Lock()
	delete(c.stores, dir)
	c.mu.Unlock()
	ctx, cancel := context.WithTimeout(c.ctx, time.Second) // for a scan that was just given up to let go
	defer cancel()
	lock := s.lock()
	_, err := lock.TryLockContext(ctx, 5*time.Millisecond)
	if _ = lock.Close(); errors.Is(err, context.DeadlineExceeded) {
		return nil
	}
	return os.RemoveAll(s.path)
}

// Stores returns the folder of every store. Its time of change is that of its last use.
func (c *Cache) Stores() (paths []string) {
	entries, _ := os.ReadDir(c.Dir())
	for _, entry := range entries {
		if entry.IsDir() {
			paths = append(paths, filepath.Join(c.Dir(), entry.Name()))
		}
	}
	return paths
}

// Dir is the folder that holds the stores.
func (c *Cache) Dir() string { return filepath.Join(c.home, "snapshots") }

func (c *Cache) store(dir string) *store {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.stores[dir] == nil {
		key := sha256.Sum256([]byte(dir))
		c.stores[dir] = newStore(c.ctx, dir, c.home, filepath.Join(c.Dir(), hex.EncodeToString(key[:12])))
	}
	return c.stores[dir]
}
