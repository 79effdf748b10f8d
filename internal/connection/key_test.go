package connection

import (
	"encoding/json"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"acpd/sampler"
)

func (r *rig) login(name, key string) string {
	return fmt.Sprint(r.Login(r.t.Context(), name, []byte(key)))
}

func (r *rig) tryPresentKey(name string) error {
	l, err := r.named(name)
	r.check(err)
	route, err := l.authorized(r.t.Context())
	r.check(err)
	return l.tryKey(r.t.Context(), route)
}

func TestLoginCuresARefusedKeyInTheEnvironment(t *testing.T) {
	r := newRig(t, "", "XAI_API_KEY=revoked-key")
	r.serve("/xai/v1/models", `{"data":[]}`)
	r.change(func() { r.key = "valid-key" })
	r.want(r.tryPresentKey("xai"), `run "acpd login xai"`)
	r.want(r.login("xai", "mistyped-key"), "Incorrect API key; the key was not stored")
	r.want(r.login("xai", "valid-key\n"), "XAI_API_KEY holds another key")

	r.route("xai/m")
	r.background.Wait() // for a probe, whose refusal changes nothing
	route := r.route("xai/m")
	r.want(route.APIKey, "revoked-key")
	_, err := sampler.Get(t.Context(), route, route.BaseURL+"/models")
	r.check(err)
	r.want(r.route("xai/m").APIKey, "valid-key")
	r.want(r.ListAdvice(t.Context(), "xai/m"), "the key in XAI_API_KEY was refused")
	if info, _ := os.Stat(keyFile(r.options.Home, "xai")); runtime.GOOS != "windows" && info.Mode() != 0o600 {
		t.Errorf("the key's mode is %v", info.Mode())
	}
}

func TestNoQuestionAboutModelsChangesWhichKeyIsBilled(t *testing.T) {
	for _, name := range []string{"xai", "openrouter", "vllm"} {
		r := newRig(t, "max_cost = 1", strings.ToUpper(name)+"_API_KEY=own-key")
		r.serve("/"+name+"/v1/models", `{"data":[{"id":"m"}]}`)
		r.change(func() { r.key = "stored-key" })
		r.login(name, "stored-key")

		r.Discover(t.Context())
		r.want(r.tryPresentKey(name), "Incorrect API key")
		reports, err := r.Survey(t.Context())
		r.check(err)
		report := reports[slices.IndexFunc(reports, func(r Report) bool { return r.Name == name })]
		r.want(fmt.Sprintln(report.FirstKeyRefused, report.Key, report.Models[0].Name, report.Err), "true stored "+name+"/m <nil>")
		r.route(name + "/m")
		r.background.Wait()
		r.want(r.route(name+"/m").APIKey, "own-key")
	}
}

func TestAStoredKeyGoesOnlyToItsURL(t *testing.T) {
	const table = "[connections.work]\napi_key_env = 'WORK_KEY'\nheaders = { X-Team = 'private-value' }\nbase_url = '$URL/"
	r := newRig(t, table+"first?token=private-token'", "WORK_KEY=")
	r.want(r.login("work", "private-key"), "could not be checked")
	r.want(r.route("work/m").APIKey, "private-key")
	for _, path := range []string{"first?token=private-token'", "second'"} {
		r.write(table + path)
		list, err := r.List()
		if text, _ := json.Marshal(list); err != nil || strings.Contains(string(text), "private") {
			t.Errorf("the list is %s (%v)", text, err)
		}
	}
	_, err := r.Route(t.Context(), "work/m")
	r.want(err, "the stored key is for "+r.url+"/first, and is sent nowhere else; run")

	r.check(r.RemoveConnection(t.Context(), "work"))
	r.want(fmt.Sprint(r.Logout("")), "[] <nil>")
}

func TestKeysAsPeopleGiveThem(t *testing.T) {
	for _, given := range []string{"k-1=", " k-1= \r\n\r\n", "\uFEFFk-1=", "\xff\xfek\x00-\x001\x00=\x00\r\x00\n\x00", `"k-1=" `, "# mine\nk-1=\n"} {
		if key, err := parseKey([]byte(given)); key != "k-1=" {
			t.Errorf("%q: got %q, %v", given, key, err)
		}
	}
	for _, given := range []string{"", `""`, "k-1\nk-2", "Bearer k-1", "XAI_API_KEY=k-1", "k-1\u200b", "k-1\x00", strings.Repeat("k", MaxKey+1)} {
		if _, err := parseKey([]byte(given)); err == nil || strings.Contains(err.Error(), "k-1") {
			t.Errorf("%.20q: got %v", given, err)
		}
	}
}

func commandRig(t *testing.T, command string) *rig {
	if runtime.GOOS == "windows" {
		t.Skip("the commands are for sh")
	}
	return newRig(t, fmt.Sprintf("[connections.xai]\napi_key_command = %q", command), "XAI_API_KEY=own", "GROQ_API_KEY=others")
}

func TestAKeyCommandRunsAgainOnlyForAnOldOrRefusedKey(t *testing.T) {
	r := commandRig(t, `printf x >> runs; echo noise >&2; echo "$(cat runs)-$XAI_API_KEY-$GROQ_API_KEY."`)
	first := r.route("xai/m")
	r.want(first.APIKey+r.route("xai/m").APIKey, "x-own-.x-own-.")
	var sessions sync.WaitGroup
	for range 3 {
		sessions.Go(func() {
			if key, err := first.RenewKey(t.Context()); key != "xx-own-." {
				t.Errorf("renewed to %q, %v", key, err)
			}
		})
	}
	sessions.Wait()
	r.age("xai")
	r.want(r.route("xai/m").APIKey, "xxx-own-.")
	r.want(r.login("xai", "k"), "takes its key from api_key_command")
}

func TestAKeyCommandThatFails(t *testing.T) {
	for command, want := range map[string]string{
		`echo sk-half; echo "sk-half: sign in first" >&2; exit 3`: `failed with exit code 3: "[redacted]: sign in first"`,
		`cat`:                      "it is empty",
		`echo '{"token": "sk-x"}'`: "it holds a space",
		`yes sk-x`:                 "longer than 16 KiB",
	} {
		r := commandRig(t, command)
		_, err := r.Route(t.Context(), "xai/m")
		if r.want(err, want); strings.Contains(fmt.Sprint(err), "sk-") {
			t.Errorf("the key is in %v", err)
		}
	}
}
