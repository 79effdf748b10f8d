//go:build unix

package sandbox

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"acpd/internal/proc"
)

func TestSeatbeltProfile(t *testing.T) {
	const work = `/acpd-test/w")) (allow default`
	policy := Policy{Roots: []string{work}, ReadOnly: []string{work + "/.git"}, Hidden: []string{work + "/app/.env"}}
	cmd, err := seatbelt{}.wrap(proc.Command{Args: []string{"/bin/sh"}, Env: []string{"JAVA_TOOL_OPTIONS=-Xmx1g"}}, newLayout(policy, nil, nil, "/acpd-test/temp"))
	if err != nil {
		t.Fatal(err)
	}
	profile, rest := cmd.Args[2], cmd.Args[3:]
	if strings.Contains(profile, "acpd-test") || strings.Contains(profile, `(remote ip "*:*")`) || !strings.Contains(profile, `(local ip "*:*")`) || strings.Count(profile, "(") != strings.Count(profile, ")") {
		t.Errorf("the profile:\n%s", profile)
	}
	rules := strings.TrimPrefix(profile, seatbeltBase)
	for ; rest[0] == "-D"; rest = rest[2:] {
		name, path, _ := strings.Cut(rest[1], "=")
		rules = strings.Replace(rules, fmt.Sprintf("(param %q)", name), strings.Replace(path, work, "WORK", 1), 1)
	}
	const want = `(allow file-read* file-write* (subpath /acpd-test/temp))
(allow file-read* file-write* (subpath WORK))
(allow file-read* (subpath WORK/.git))
(deny file-write* (subpath WORK/.git))
(deny file-read* file-write* (subpath WORK/app/.env))
(deny file-write-unlink (literal WORK))
(deny file-write-unlink (literal WORK/app))
(allow network-bind (local unix-socket (subpath /acpd-test/temp)))
(allow network-outbound (remote unix-socket (subpath /acpd-test/temp)))
`
	if rules != want || !slices.Equal(rest, []string{"--", "/bin/sh"}) {
		t.Errorf("got\n%sand then %q", rules, rest)
	}
	if expected := []string{"JAVA_TOOL_OPTIONS=-Djava.net.preferIPv4Stack=true -Xmx1g"}; !slices.Equal(cmd.Env, expected) {
		t.Errorf("got the environment %q, expected %q", cmd.Env, expected)
	}
	if cmd, _ := (seatbelt{}).wrap(proc.Command{}, layout{network: true}); !strings.Contains(cmd.Args[2], `(remote ip "*:*")`) {
		t.Errorf("with the network:\n%s", cmd.Args[2])
	}
}
