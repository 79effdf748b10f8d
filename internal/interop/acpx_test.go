package interop

import (
	"path/filepath"
	"testing"

	"acpd/internal/testkit"
)

func TestAcpxDrivesARepairThroughItsOwnFiles(t *testing.T) {
	node := needNode(t, "acpx")
	r := newRepair(t)

	// acpx splits the agent's command as a shell would.
	agent := `"` + filepath.ToSlash(testkit.Binary(t)) + `"`
	printed := run(t, r.site, node, fixture("node_modules/acpx/dist/cli.js"),
		"--agent", agent, "--approve-all", "--format", "json", "exec", repairPrompt).mustExit(t, 0)

	seen := parseTraffic(t, printed.stdout)
	r.check(t, seen)
	for _, method := range []string{"fs/read_text_file", "fs/write_text_file"} {
		if requests := seen.only(method); len(requests) == 0 || requests[0].Params.Path != r.site.Path("leap.go") {
			t.Errorf("leap.go did not go through %s: %+v", method, requests)
		}
	}
	if asked := seen.before("fs/write_text_file").only("session/request_permission"); len(asked) != 2 {
		t.Errorf("the write came after %d questions, want it right after the second", len(asked))
	}
}
