//go:build unix

package snapshot

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"acpd/internal/testkit/need"
)

func roomy() Limits { return Limits{File: 1000, Workspace: 1 << 30, Store: 1 << 30, Wait: time.Minute} }

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// site returns an empty workspace, and a cache beside it.
func site(t testing.TB) (work string, cache *Cache) {
	need.Program(t, "git")
	root := must(filepath.EvalSymlinks(t.TempDir()))
	sh(t, root, "mkdir work home")
	t.Setenv("HOME", filepath.Join(root, "home"))
	t.Setenv("XDG_CONFIG_HOME", "")
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	return filepath.Join(root, "work"), open(t, filepath.Join(root, "data"))
}

func open(t testing.TB, home string) *Cache {
	cache := New(t.Context(), home)
	t.Cleanup(cache.Close)
	return cache
}

func sh(t testing.TB, dir, script string) string {
	t.Helper()
	cmd := exec.Command("sh", "-ec", "umask 022; commit() { git -c user.name=a -c user.email=a@b commit -qm c; }\n"+script)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

func take(t testing.TB, cache *Cache, dir string) *Snapshot {
	t.Helper()
	s, err := cache.Take(t.Context(), dir, roomy())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Release)
	return s
}

func describe(t *testing.T, before, after *Snapshot) string {
	r := after.Reader()
	defer r.Close()
	show := func(v Version) string {
		switch v.Kind {
		case File:
			return fmt.Sprintf("%o%q", v.Perm, must(r.Read(t.Context(), v)))
		case Link:
			return "@" + string(must(r.Read(t.Context(), v)))
		}
		return map[Kind]string{Absent: "-", Dir: "dir", Large: "large", Unreadable: "unreadable"}[v.Kind]
	}
	var lines []string
	for _, c := range before.ChangesTo(after).Changes {
		lines = append(lines, fmt.Sprint(must(filepath.Rel(before.Dir(), c.Path)), " ", show(c.Before), " ", show(c.After)))
	}
	slices.Sort(lines)
	return strings.Join(lines, "; ")
}

func TestChanges(t *testing.T) {
	for _, c := range []struct{ name, setup, in, command, want string }{
		{name: "nothing", setup: "printf 1 >a", command: "touch a; mkfifo pipe"},
		{name: "no repository", setup: "printf 1 >a; printf 2 >b; echo '*.o' >.gitignore", command: "printf 3 >a; mv b c; touch x.o",
			want: `a 644"1" 644"3"; b 644"2" -; c - 644"2"`},
		{name: "the same size and time", setup: "printf 1 >a; touch -t 202001010000 a", command: "printf 2 >a; touch -t 202001010000 a", want: `a 644"1" 644"2"`},
		{name: "modes", setup: "printf 1 >a; printf 2 >key; chmod 600 key", command: "chmod +x a; rm key", want: `a 644"1" 755"1"; key 600"2" -`},
		{name: "links", setup: "mkdir d; printf 1 >d/a; ln -s d l", command: "rm l; mv d ../out; ln -s ../out d", want: `d dir @../out; d/a 644"1" -; l @d -`},
		{name: "a file becomes a folder", setup: "printf 1 >a; mkdir empty", command: "rm a; mkdir -p a/b; printf 2 >empty/c", want: `a 644"1" dir; a/b - dir; empty/c - 644"2"`},
		{name: "into an ignored folder", setup: "echo build/ >.gitignore; mkdir build", command: "rmdir build; printf 1 >build"},
		{name: "odd names", command: `printf 1 >':(top)*'; printf 2 >'-a "b'; printf 3 >"$(printf 'c\nd')"`, want: `-a "b - 644"2"; :(top)* - 644"1"; c` + "\n" + `d - 644"3"`},
		{name: "large", setup: "seq 1000 >same; seq 1000 >big; : >grows", command: "echo >>big; seq 1000 >grows", want: `big large large; grows 644"" large`},
		{name: "attributes", setup: `git init -q; echo '* text=auto eol=lf ident' >.gitattributes; printf '$Id$\r\n' >a`, command: "rm a", want: `a 644"$Id$\r\n" -`},
		{name: "a new rule", setup: "printf 1 >a", command: "printf a >.gitignore", want: `.gitignore - 644"a"`},
		{name: "a rule ends", setup: "printf out >.gitignore; mkdir out; printf 1 >out/secret", command: "rm .gitignore", want: `.gitignore 644"out" -`},
		{name: "negation", setup: `printf '*.o\n!keep.o\n' >.gitignore`, command: "touch a.o keep.o", want: `keep.o - 644""`},
		{name: "excludes", setup: `git init -q; echo a.o >.git/info/exclude; mkdir -p ~/.config/git; echo b.o >~/.config/git/ignore`, command: "touch a.o b.o c", want: `c - 644""`},
		{name: "excludesFile", setup: `git config --global core.excludesFile '~/x'; echo a.o >~/x`, command: "touch a.o b", want: `b - 644""`},
		{name: "tracked though ignored", setup: "git init -q; echo gen >.gitignore; mkdir gen; printf 1 >gen/a; git add -f gen/a", command: "printf 2 >gen/a; touch gen/b.o",
			want: `gen/a 644"1" 644"2"`},
		{name: "tracked though ignored, with SHA-256", setup: "git init -q --object-format=sha256; echo gen >.gitignore; mkdir gen; printf 1 >gen/a; git add -f .gitignore gen/a",
			command: "printf 2 >gen/a; touch gen/b.o", want: `gen/a 644"1" 644"2"`},
		{name: "tracked though ignored, in a linked work tree with SHA-256", in: "linked",
			setup:   "git init -q --object-format=sha256 main; cd main; echo a >.gitignore; printf 1 >a; git add -f .gitignore a; commit; git worktree add -q ../linked",
			command: "printf 2 >a", want: `a 644"1" 644"2"`},
		{name: "a subfolder", setup: "git init -q; printf '/sub/a.log\n*.o' >.gitignore; mkdir sub", in: "sub", command: "touch a.log b c.o ../d", want: `b - 644""`},
		{name: "an ignored subfolder", setup: "git init -q; echo '*' >.gitignore; mkdir sub", in: "sub", command: "touch a", want: `a - 644""`},
		{name: "a nested repository", setup: "git init -q; echo a.o >.gitignore; git init -q in; echo b.o >in/.git/info/exclude", command: "cd in; touch a.o b.o; git add a.o; commit",
			want: `in/a.o - 644""`},
		{name: "a linked work tree", setup: "git init -q main; cd main; echo a.o >.git/info/exclude; touch f; git add f; commit; git worktree add -q ../linked", in: "linked",
			command: "touch a.o b", want: `b - 644""`},
		{name: "small ignored files", setup: "printf '.env\n*.db\nlocal' >.gitignore; mkdir -p local/sub; printf 1 | tee .env a.db >local/sub/a; seq 1000 >large.db",
			command: "rm .env large.db local/sub/a; printf 2 >a.db", want: `.env 644"1" -; a.db 644"1" 644"2"; local/sub/a 644"1" -`},
		{name: "generated directories", setup: "printf 'node_modules\nlocal\nenv' >.gitignore; mkdir -p node_modules local/build env own; touch env/pyvenv.cfg own/CACHEDIR.TAG; echo '*' >own/.gitignore",
			command: "touch node_modules/a node_modules/.env local/build/a env/a own/a"},
		{name: "an ignored repository", setup: "echo clone >.gitignore; git init -q clone", command: "touch clone/a"},
		{name: "a large ignored directory", setup: "echo data >.gitignore; mkdir data; cd data; seq 1001 | xargs touch", command: "rm data/1 data/2"},
		{name: "many ignored files in a directory", setup: "printf '[0-9]*\n.env' >.gitignore; seq 1002 | xargs touch .env", command: "rm 1 .env", want: `.env 644"" -`},
	} {
		t.Run(c.name, func(t *testing.T) {
			work, cache := site(t)
			sh(t, work, c.setup)
			work = filepath.Join(work, c.in)
			before := take(t, cache, work)
			sh(t, work, c.command)
			if got := describe(t, before, take(t, cache, work)); got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
			// As after a crash: another process, with only the id.
			other := open(t, cache.home)
			loaded := must(other.Load(t.Context(), work, before.ID()))
			defer loaded.Release()
			if got := describe(t, loaded, take(t, other, work)); got != c.want {
				t.Errorf("in another process, got %s\nwant %s", got, c.want)
			}
		})
	}
}

func TestIgnoredFilesStayWithinWorkspaceLimit(t *testing.T) {
	work, cache := site(t)
	sh(t, work, "printf 'd*\\n.env' >.gitignore; touch .env; for i in 1 2 3 4 5 6 7; do mkdir d$i; seq -f d$i/%g 900 | xargs touch; done")
	take(t, cache, work)
	before := take(t, cache, work) // a second scan must not admit more
	sh(t, work, "rm .env d?/1")
	if changes := before.ChangesTo(take(t, cache, work)).Changes; len(changes) != 1+maxIgnoredEntries/900 {
		t.Errorf("got %d changes, expected .env and one in each of %d directories", len(changes), maxIgnoredEntries/900)
	}
}

func TestTheUsersRepositoryIsLeftAlone(t *testing.T) {
	work, cache := site(t)
	sh(t, work, `git init -q; echo '*.o' >.gitignore; echo '* filter=x' >.gitattributes; touch a b.o; git add -f .; commit
		printf '#!/bin/sh\ntouch %s/../ran\n' "$PWD" >../tell; chmod +x ../tell
		for key in core.fsmonitor filter.x.clean filter.x.smudge core.pager; do git config $key "$PWD/../tell"; done
		cp ../tell .git/hooks/post-index-change`)
	const listing = "find .git -type f -exec cksum {} + | sort; find .git -newer ../mark; ls .."
	sh(t, work, "mkdir ../data; touch ../mark")
	want := sh(t, work, listing)
	t.Setenv("GIT_INDEX_FILE", filepath.Join(work, ".git", "other"))
	t.Setenv("GIT_OBJECT_DIRECTORY", filepath.Join(work, ".git", "objects"))
	before := take(t, cache, work)
	sh(t, work, "printf 1 >a; printf 2 >b.o")
	if got := describe(t, before, take(t, cache, work)); got != `a 644"" 644"1"; b.o 644"" 644"2"` {
		t.Error(got)
	}
	if got := sh(t, work, listing); got != want {
		t.Errorf("before:\n%s\nafter:\n%s", want, got)
	}
}

func TestDataInsideTheWorkspaceIsLeftOut(t *testing.T) {
	work, _ := site(t)
	cache := open(t, filepath.Join(work, "data"))
	before := take(t, cache, work)
	sh(t, work, "touch a data/config.toml")
	if got := describe(t, before, take(t, cache, work)); got != `a - 644""` {
		t.Error(got)
	}
}

func TestRefusals(t *testing.T) {
	work, cache := site(t)
	sh(t, work, "seq 100 >a")
	small, hasty := roomy(), roomy()
	small.Workspace, hasty.Wait = 100, 0
	expect := func(dir string, limits Limits, want error) {
		t.Helper()
		if _, err := cache.Take(t.Context(), dir, limits); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
	expect(work, small, ErrTooBig)
	if size := Size(cache.Dir()); size > 100 {
		t.Errorf("a refused workspace left %d bytes", size)
	}
	expect(work, hasty, ErrTooSlow)
	expect(filepath.Dir(work), roomy(), ErrHome)
	t.Setenv("PATH", "")
	expect(t.TempDir(), roomy(), ErrNoGit)
}

func TestAStoreMayGoAtAnyTime(t *testing.T) {
	for name, harm := range map[string]func(t *testing.T, work string, cache *Cache){
		"forgotten elsewhere": func(t *testing.T, work string, cache *Cache) {
			must(0, open(t, cache.home).Forget(work))
			if left := cache.Stores(); len(left) > 0 {
				t.Errorf("left: %v", left)
			}
		},
		"outgrown elsewhere": func(t *testing.T, work string, cache *Cache) {
			tight := roomy()
			sh(t, work, "mv a ..; head -c 9000 /dev/zero >"+cache.store(work).git.file("ballast"))
			tight.Store = 8000
			must(open(t, cache.home).Take(t.Context(), work, tight)).Release()
			sh(t, work, "mv ../a .; test ! -e "+cache.store(work).git.file("ballast"))
		},
		"damaged": func(t *testing.T, work string, cache *Cache) {
			sh(t, string(cache.store(work).git), "rm -rf objects/??")
			r := (&Snapshot{store: cache.store(work)}).Reader()
			defer r.Close()
			if _, err := r.Read(t.Context(), Version{id: blobID([]byte("1"))}); !errors.Is(err, errLost) {
				t.Errorf("got %v", err)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			work, cache := site(t)
			sh(t, work, "printf 1 >a")
			take(t, cache, work).Release()
			harm(t, work, cache)
			before := take(t, cache, work)
			sh(t, work, "rm a")
			if got := describe(t, before, take(t, cache, work)); got != `a 644"1" -` {
				t.Error(got)
			}
		})
	}
}

func TestProcessesShareAStore(t *testing.T) {
	work, first := site(t)
	sh(t, work, "for i in $(seq 150); do printf $i >f$i; done")
	var all sync.WaitGroup
	before := make([]*Snapshot, 4)
	for i := range before {
		cache := open(t, first.home)
		all.Go(func() { before[i] = must(cache.Take(t.Context(), work, roomy())) })
	}
	all.Wait()
	sh(t, work, "rm f7")
	for _, s := range before {
		if got := describe(t, s, take(t, first, work)); got != `f7 644"7" -` {
			t.Error(got)
		}
		s.Release()
	}
}

// BenchmarkWarm alternates snapshots with git status on 50,000 files, and reports the ratio of their medians.
func BenchmarkWarm(b *testing.B) {
	work, cache := site(b)
	for i := range 50_000 {
		dir := filepath.Join(work, fmt.Sprintf("p%d/q%d", i/1000, i/20))
		must(0, os.MkdirAll(dir, 0o755))
		must(0, os.WriteFile(filepath.Join(dir, fmt.Sprintf("f%d.go", i)), fmt.Appendf(nil, "package q // %0500d\n", i), 0o644))
	}
	sh(b, work, "git init -q; git config gc.auto 0; echo '*.o' >.gitignore; touch a.o; git add .; commit; git status")
	timed := func(work func()) float64 {
		began := time.Now()
		work()
		return time.Since(began).Seconds() * 1000
	}
	cold := timed(func() { take(b, cache, work) })
	reopened := timed(func() { take(b, open(b, cache.home), work) })

	for _, c := range [][2]string{{"unchanged", ""}, {"changed", "echo $$ >>p1/q50/f1000.go; echo $$ >p2/new$$"}} {
		b.Run(c[0], func(b *testing.B) {
			var snapshots, statuses []float64
			for b.Loop() {
				sh(b, work, c[1])
				snapshots = append(snapshots, timed(func() { take(b, cache, work).Release() }))
				statuses = append(statuses, timed(func() { must(0, exec.Command("git", "-C", work, "status").Run()) }))
			}
			snapshot, status := slices.Sorted(slices.Values(snapshots))[b.N/2], slices.Sorted(slices.Values(statuses))[b.N/2]
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(cold, "first-ms")
			b.ReportMetric(reopened, "new-process-ms")
			b.ReportMetric(snapshot, "warm-ms")
			b.ReportMetric(status, "status-ms")
			b.ReportMetric(snapshot/status, "warm/status")
		})
	}
}

func TestAStoreInUseIsNotForgotten(t *testing.T) {
	work, cache := site(t)
	held, other := must(cache.Take(t.Context(), work, roomy())), open(t, cache.home)
	for _, want := range []int{1, 0} {
		if err := other.Forget(work); err != nil || len(cache.Stores()) != want {
			t.Errorf("got %v and %v, want %d stores", err, cache.Stores(), want)
		}
		held.Release()
	}
}

func TestTheSandboxsPlaceholdersChangeNothing(t *testing.T) {
	work, cache := site(t)
	sh(t, work, "git init -q; echo '*.o' >.gitignore; mkdir sub")
	sub := filepath.Join(work, "sub")
	before := take(t, cache, sub)
	sh(t, sub, "mkdir -m 1700 .git .acpd; touch a a.o")
	if got := describe(t, before, take(t, cache, sub)); got != `a - 644""` {
		t.Error(got)
	}
}
