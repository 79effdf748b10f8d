package doctor

import (
	"testing"

	"acpd/internal/config"
	"acpd/internal/connection"
	"acpd/sampler"
)

// Through the binary this would need the usual ports, where the person testing may have servers.
func TestALocalServerThatIsDownMattersOnlyIfItIsWanted(t *testing.T) {
	t.Setenv("OLLAMA_BASE_URL", "")
	settings, err := config.Load(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	c := &checkup{settings: settings} // which has no manager, so it can ask no server
	for _, want := range []struct {
		setUp, inUse bool
		severity     Severity
	}{{false, false, ""}, {true, false, SeverityWarning}, {false, true, SeverityProblem}, {true, true, SeverityProblem}} {
		var got Severity
		for _, f := range c.judgeConnection(connection.Report{
			Name: "ollama", BaseURL: "http://localhost:11434/v1", Local: true, Key: connection.KeyNone,
			SetUp: want.setUp, Err: &sampler.Error{Connection: "ollama", Class: sampler.ClassRetry},
		}, want.inUse) {
			got += f.Severity
		}
		if got != want.severity {
			t.Errorf("got %q, want %+v", got, want)
		}
	}
}

func TestAFullDiskIsAProblemAndANearlyFullOneAWarning(t *testing.T) {
	for free, want := range map[float64]Severity{0: SeverityProblem, 100 << 20: SeverityWarning, 1 << 30: SeverityOK} {
		if got := judgeSpace("home", free, nil); got.Severity != want {
			t.Errorf("with %g bytes: got %+v", free, got)
		}
	}
}
