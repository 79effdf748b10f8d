package interop

import (
	"reflect"
	"testing"

	"acpd/internal/testkit"
)

func TestSDKDrivesARepairAndLoadsItInANewProcess(t *testing.T) {
	node := needNode(t, "@agentclientprotocol/sdk")
	r := newRepair(t)

	live := runSDK(t, r.site, node, repairPrompt)
	r.check(t, live)

	const followUp, reply = "Was 2100 covered?", "Yes, by the same rule."
	r.model.Script("text " + reply)
	loaded := runSDK(t, r.site, node, followUp, live.only("session/new")[0].Result.SessionID)

	replay := loaded.before("session/load")
	if prompt, answer := replay.text("user_message_chunk"), replay.text("agent_message_chunk"); prompt != repairPrompt || answer != repairAnswer {
		t.Errorf("the replay has the prompt %q and the answer %q", prompt, answer)
	}
	if got, want := replay.calls(t), live.calls(t); !reflect.DeepEqual(got, want) {
		t.Errorf("the replay shows the calls\n%+v\nbut the live session showed\n%+v", got, want)
	}

	next := loaded[len(replay):]
	next.wantEndOfTurn(t)
	wantIn(t, "the answer after loading", next.text("agent_message_chunk"), reply)
	wantIn(t, "the prompt after loading", r.model.Await(6).Last(), followUp)
	r.model.CheckPrefixes()
}

func runSDK(t *testing.T, site *testkit.Site, node string, args ...string) traffic {
	t.Helper()
	printed := run(t, site, node, append([]string{fixture("sdk_client.js"), testkit.Binary(t)}, args...)...).mustExit(t, 0)
	// That is all the SDK does about a notification that breaks its schema.
	if printed.stderr != "" {
		t.Errorf("the SDK or acpd complained:\n%s", printed.stderr)
	}
	// Go does not cache a test's result past a change to a file that the test has read.
	readFile(t, fixture("sdk_client.js"))
	return parseTraffic(t, printed.stdout)
}
