package snapshot

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"acpd/internal/disk"
	"acpd/internal/guard"
)

// maxEntries bounds the memory of a tree, at about 150 bytes each.
const maxEntries = 500_000

// scan compares a directory with its latest tree, by stat data alone. It
// lists only the folders that have changed, and asks git only about new names.
type scan struct {
	store   *store
	limits  Limits
	home    string // acpd's own, which may lie in the workspace
	began   time.Time
	helpers chan struct{}
	ignored ignoredBudget

	entries, bytes, unread atomic.Int64
}

// place is a folder on the scan's way.
type place struct {
	path    string // ends with a separator
	judge   *judge
	rules   uint64
	matched bool // by an ignore rule, as is everything in it
	// excludesIgnored is true if of its ignored entries only credential files are admitted; see admit.go.
	excludesIgnored bool
	// covered is this folder in an earlier snapshot. No rule hides what that one saw.
	covered *folder
}

func newScan(s *store, limits Limits) *scan {
	return &scan{
		store: s, limits: limits, home: asFolder(realPath(s.home)), began: time.Now(), helpers: make(chan struct{}, min(runtime.GOMAXPROCS(0), 16)),
		ignored: ignoredBudget{latest: s.latest, maxBytes: min(maxIgnoredBytes, limits.Workspace/8)},
	}
}

// run returns the latest tree itself if nothing has changed.
func (s *scan) run(ctx context.Context, covered *folder) (*folder, error) {
	now, err := lstat(s.store.dir)
	if err != nil {
		return nil, err
	}
	at, err := s.store.enterWorkspace(ctx)
	if err != nil {
		return nil, err
	}
	at.covered = covered
	root, err := s.folder(ctx, at, now, s.store.latest)
	return root, cmp.Or(at.judge.close(), err)
}

func (s *scan) folder(ctx context.Context, at place, now stamp, old *folder) (_ *folder, err error) {
	entries, err := list(at.path, now, old)
	if err != nil {
		return nil, err
	}
	f := &folder{entries: entries}
	if f.find(".git").Kind != Absent && at.path != asFolder(s.store.dir) {
		covered := at.covered
		if at, err = s.store.enter(ctx, at.path); err != nil {
			return nil, err
		}
		at.covered = covered
		defer func() { err = cmp.Or(at.judge.close(), err) }()
	}
	if f.find(".gitignore").Kind != Absent {
		at.rules = digest(at.rules, readSmall(at.path+".gitignore"))
	}
	f.heading = heading{now, now.settledBy(s.began), at.rules}
	if err := s.visitAll(ctx, at, f, old); err != nil {
		return nil, err
	}
	if old != nil && old.heading == f.heading && slices.Equal(old.entries, f.entries) {
		return old, nil
	}
	return f, nil
}

// list returns a folder's entries with what was last known of them. A new one has only its name.
func list(path string, now stamp, old *folder) ([]entry, error) {
	if old != nil && old.Settled && old.Stamp == now {
		return slices.Clone(old.entries), nil
	}
	listed, err := os.ReadDir(path)
	listed = slices.DeleteFunc(listed, func(e os.DirEntry) bool { return e.Name()[0] == '.' && disk.IsPlaceholder(path+e.Name()) })
	entries := make([]entry, len(listed))
	for i, found := range listed {
		// A rule may name directories alone, so what has changed its type is judged anew.
		if entries[i] = old.find(found.Name()); entries[i].Kind == Absent || entries[i].Stamp.Mode.IsDir() != found.IsDir() {
			entries[i] = entry{name: found.Name(), Kind: unjudged, Stamp: stamp{Mode: found.Type()}}
		}
	}
	return entries, err
}

// unjudged is the kind of a new entry, during a scan.
const unjudged = ignored + 1

func (s *scan) visitAll(ctx context.Context, at place, f, old *folder) error {
	if s.entries.Add(int64(len(f.entries))) > maxEntries || s.bytes.Load() > s.limits.Workspace {
		return ErrTooBig
	}
	if err := cmp.Or(ctx.Err(), at.match(ctx, f.entries, old == nil || old.Rules != f.Rules)); err != nil {
		return err
	}
	at.excludesIgnored = at.excludesIgnored || f.excludesIgnored()
	var helped sync.WaitGroup
	var failure atomic.Pointer[error]
	visit := func(entries []entry) {
		if err := guard.Do(ctx, "a snapshot", func() error { return s.visitSome(ctx, at, entries) }); err != nil {
			failure.CompareAndSwap(nil, &err)
		}
	}
	for rest := f.entries; len(rest) > 0 && failure.Load() == nil; {
		// A helper's share ends with a folder, or is enough files to be worth its while.
		n := min(len(rest), 256)
		n = cmp.Or(1+slices.IndexFunc(rest[:n], func(e entry) bool { return e.Stamp.Mode.IsDir() }), n)
		share := rest[:n]
		if rest = rest[n:]; len(rest) == 0 {
			visit(share)
			break
		}
		select {
		case s.helpers <- struct{}{}:
			helped.Go(func() { visit(share); <-s.helpers })
		default:
			visit(share)
		}
	}
	helped.Wait()
	if err := failure.Load(); err != nil {
		return *err
	}
	f.entries = slices.DeleteFunc(f.entries, func(e entry) bool { return e.Kind == Absent })
	return nil
}

func (s *scan) visitSome(ctx context.Context, at place, entries []entry) error {
	var bytes int64
	for i := range entries {
		e := &entries[i]
		if err := s.visit(ctx, at, e); err != nil {
			return err
		}
		if e.Kind == File {
			bytes += e.Stamp.Size
		}
	}
	if s.bytes.Add(bytes) > s.limits.Workspace {
		return ErrTooBig
	}
	return nil
}

// visit brings one entry up to date.
func (s *scan) visit(ctx context.Context, at place, e *entry) error {
	path, old := at.path+e.name, *e
	become := func(kind Kind, now stamp) {
		*e = entry{name: e.name, Kind: kind, Matched: e.Matched, Stamp: now}
	}
	if strings.EqualFold(e.name, ".git") || e.Stamp.Mode.IsDir() && asFolder(path) == s.home {
		become(ignored, stamp{Mode: e.Stamp.Mode.Type()})
		return nil
	}
	isAdmitted, rejected := false, stamp{Mode: e.Stamp.Mode.Type()}
	if e.Matched && e.Stamp.Mode.IsDir() {
		isAdmitted, rejected = s.admitDirectory(at, path, old)
	}
	if e.Matched && !isAdmitted && !at.covered.find(e.name).seen() && !at.judge.tracks(ctx, path) && (e.Stamp.Mode.IsDir() || !s.admitFile(at, path, old)) {
		become(ignored, rejected)
		return nil
	}
	now, err := lstat(path)
	if err == nil && now.Mode.IsDir() {
		become(Dir, stamp{Mode: fs.ModeDir})
		e.ID = old.ID
		excludesIgnored := e.Matched && !isAdmitted || isGeneratedDirectory(e.name)
		e.folder, err = s.folder(ctx, place{asFolder(path), at.judge, at.rules, e.Matched, excludesIgnored, at.covered.find(e.name).folder}, now, old.folder)
	}
	unreadable, _ := errors.AsType[*fs.PathError](err)
	switch {
	case err != nil && (unreadable == nil || filepath.Clean(unreadable.Path) != path):
		return err
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		become(Absent, stamp{})
	case err != nil:
		become(Unreadable, stamp{Mode: old.Stamp.Mode.Type()})
	case now.Mode.IsDir():
	case now.Mode.Type()&^fs.ModeSymlink != 0:
		become(ignored, stamp{Mode: now.Mode.Type()})
	case now.Size > s.limits.File:
		become(Large, now)
	case now != old.Stamp || !old.Settled:
		if become(File, now); !now.Mode.IsRegular() {
			e.Kind = Link
		}
		if e.Settled, e.unread = now.settledBy(s.began), true; old.Kind != Dir {
			e.ID = old.ID
		}
		s.unread.Add(now.Size)
	}
	return nil
}

func asFolder(path string) string {
	return strings.TrimSuffix(path, string(filepath.Separator)) + string(filepath.Separator)
}
