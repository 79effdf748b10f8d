package files

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"strings"
	"sync"
	"testing"

	"acpd/internal/tool/files/textfile"
)

func TestConcurrentSessionsLoseNoEdit(t *testing.T) {
	const sessionCount, editCount = 4, 25
	first, stateDir := newBench(t), t.TempDir()
	first.put("f", numberedLines(sessionCount*editCount))
	var sessions sync.WaitGroup
	for session := range sessionCount {
		b := &bench{T: t, ctx: t.Context(), ws: first.ws, tools: Tools(stateDir, nil)}
		sessions.Go(func() {
			for index := range editCount {
				line := fmt.Sprintf("line %d;", session*editCount+index+1)
				var args any = edit("f", line, "done")
				if session%2 == 0 {
					args = patchArgs{"*** Begin Patch\n*** Update File: f\n@@\n-" + line + "\n+done\n*** End Patch"}
				}
				if _, err := b.run(args); err != nil {
					t.Error(err)
				}
			}
		})
	}
	sessions.Wait()
	first.holds("f", strings.Repeat("done\n", sessionCount*editCount))
}

func TestEditIsReappliedAfterAnotherProgramsWrite(t *testing.T) {
	b := newBench(t)
	b.put("f", "a\n")
	saveOnce := sync.OnceFunc(func() { b.put("f", "a\nsaved meanwhile\n") })
	b.ws.Editor.ReadText = func(_ context.Context, path string) (string, error) { // which runs between the read and the write
		defer saveOnce()
		data, err := os.ReadFile(path)
		return string(data), err
	}
	b.ok(edit("f", "a\n", "A\n"))
	b.holds("f", "A\nsaved meanwhile\n")
}

func TestInterruptedPatchIsRolledBack(t *testing.T) {
	b, store := newBench(t), &textfile.Store{StateDir: t.TempDir()}
	b.tools = Tools(store.StateDir, nil)
	for _, name := range []string{"edited", "deleted", "moved", "resaved", "last"} {
		b.put(name, name+"\n")
	}
	attachEditor(b)
	writeText := b.ws.Editor.WriteText
	b.ws.Editor.WriteText = func(ctx context.Context, path, text string) error {
		if strings.HasSuffix(path, "last") {
			runtime.Goexit() // like a crash, it releases the locks and runs no more of the patch
		}
		return writeText(ctx, path, text)
	}
	var patch sync.WaitGroup
	patch.Go(func() {
		b.ok(patchArgs{"*** Begin Patch\n*** Update File: edited\n@@\n-edited\n+new\n*** Delete File: deleted\n*** Add File: dir/added\n+new\n" +
			"*** Update File: moved\n*** Move to: dir/target\n@@\n-moved\n+new\n*** Update File: resaved\n@@\n-resaved\n+new\n" +
			"*** Update File: last\n@@\n-last\n+new\n*** End Patch"})
	})
	patch.Wait()
	b.holds("edited", "new\n")
	b.put("resaved", "the user's\n")

	b.says(strings.Join(store.RollBackInterrupted(t.Context()), "\n"), "was rolled back", "resaved has changed since")
	for _, name := range []string{"edited", "deleted", "moved", "last"} {
		b.holds(name, name+"\n")
	}
	b.holds("resaved", "the user's\n")
	if entries, _ := os.ReadDir(b.ws.Dir); len(entries) != 5 {
		t.Errorf("the workspace holds %v", entries)
	}
	if notices := store.RollBackInterrupted(t.Context()); notices != nil {
		t.Errorf("a second rollback gave %q", notices)
	}
}
