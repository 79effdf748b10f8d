package shell

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"acpd/event"
	"acpd/internal/secrets"
	"acpd/internal/testkit/need"
	"acpd/toolbridge"
)

func runForText(t *testing.T, f *fixture, args arguments) string {
	t.Helper()
	action, err := f.action(args)
	if err != nil {
		t.Fatal(err)
	}
	result, err := action.Run(t.Context(), ignore)
	if err != nil {
		t.Fatal(err)
	}
	return event.PlainText(result.Content)
}

func TestSandboxHidesCredentialStores(t *testing.T) {
	for _, backend := range []string{"bubblewrap", "landlock"} {
		t.Run(backend, func(t *testing.T) {
			f := newFixture(t)
			runForText(t, f, arguments{Command: `mkdir -p ~/.ssh ~/.aws; echo ssh > ~/.ssh/id_ed25519; echo hosts > ~/.ssh/known_hosts
				echo aws > ~/.aws/credentials; echo registry > ~/.pypirc; echo project > .env
				echo 'cat ~/.ssh/* ~/.aws/credentials ~/.pypirc .env 2>/dev/null | xargs' > job.sh`})
			f.ws.Mode, f.sandbox.Backend = event.ModeAuto, backend
			if _, err := f.sandboxFor(f.ws); err != nil {
				need.Missing(t, "a sandbox ("+err.Error()+")")
			}
			for args, expected := range map[arguments]string{
				{Command: "sh job.sh"}: "hosts project\n",
				{Command: "sh job.sh", Sandbox: toolbridge.LiftNetwork}: "hosts registry project\n",
				{Command: "cat ~/.ssh/id_ed25519 ~/.aws/credentials"}:   "ssh\naws\n", // which the gate asks about
			} {
				if actual := runForText(t, f, args); actual != expected {
					t.Errorf("%+v printed %q, expected %q", args, actual, expected)
				}
			}
		})
	}
}

func TestSavedOutputIsRedacted(t *testing.T) {
	f := newFixture(t)
	t.Setenv("SERVICE_TOKEN", "invented-1")
	f.ws.Catalog = secrets.NewCatalog(func() []secrets.Value { return nil }, "")
	const lineCount = 30_000 // so that some line spans two reads of the pipe
	runForText(t, f, arguments{Command: "yes $SERVICE_TOKEN | head -n 30000"})
	paths, _ := filepath.Glob(filepath.Join(f.ws.OutputDir, "shell-*.log"))
	if len(paths) != 1 {
		t.Fatalf("the saved files are %q, expected one", paths)
	}
	if data, err := os.ReadFile(paths[0]); err != nil || string(data) != strings.Repeat("[redacted:SERVICE_TOKEN]\n", lineCount) {
		t.Errorf("the saved output starts with %.100q, %v", data, err)
	}
}

func TestSecretThatTheCommandCreatesIsRedacted(t *testing.T) {
	f := newFixture(t)
	f.ws.Catalog = secrets.NewCatalog(func() []secrets.Value { return nil }, "")
	action, err := f.action(arguments{Command: `echo start; echo "API_TOKEN=invented-$((6*7))" > .env; cat .env; yes "$(cat .env)" | head -n 3000`})
	if err != nil {
		t.Fatal(err)
	}
	var live strings.Builder
	result, err := action.Run(t.Context(), func(text string) { live.WriteString(text) })
	paths, _ := filepath.Glob(filepath.Join(f.ws.OutputDir, "shell-*.log"))
	if err != nil || len(paths) != 1 {
		t.Fatalf("the saved files are %q, expected one: %v", paths, err)
	}
	for name, text := range map[string]string{"result": event.PlainText(result.Content), "live output": live.String(), "saved output": secrets.ReadFile(paths[0])} {
		if strings.Contains(text, "invented-42") || !strings.Contains(text, "API_TOKEN=[redacted:API_TOKEN]") {
			t.Errorf("the %s starts with %.100q", name, text)
		}
	}
}
