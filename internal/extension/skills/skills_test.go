package skills

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"acpd/actor"
	"acpd/internal/cmdline"
	"acpd/internal/rule"
	"acpd/internal/setup"
)

func TestPlaceholders(t *testing.T) {
	const typed = `it's "two words" $0`
	for template, want := range map[string]string{
		"It costs $0.50, $0.":                 "It costs $0.50, it's.",
		"$ARGUMENTS!":                         typed + "!",
		"$0, $1, $2, $3, $10, $":              "it's, two words, $0, $3, $10, $",
		"$ARGUMENTS[1]$ARGUMENTS[7] '$0' $A1": "two words 'it's' $A1",
	} {
		if got := splitArguments(typed).fill(template, false); got != want {
			t.Errorf("%s became %s, want %s", template, got, want)
		}
	}
	if got, want := splitArguments("a b").fill(`awk '{print $1}' $1 \$0`, true), `awk '{print $1}' b \$0`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestCodexsPlaceholders(t *testing.T) {
	args := splitArguments(`one TITLE="two words" FILE=x`)
	args.fromOne = true
	if got, want := args.fill("$0 $1 $FILE $TITLE $FILES $", false), "$0 one x two words $FILES $"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestArgumentsStayTextInACommand(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", " ", "'", `"`, "`", "$(b)", ";", `\`, "\n", "$x", "*", "#", "~", ">c", "|"}
	for range 2000 {
		parts := []string{"x"}
		for range 6 {
			parts = append(parts, pieces[random.IntN(len(pieces))])
		}
		typed := strings.Join(parts, "")
		args := splitArguments(typed)
		script := cmdline.Parse(args.fill(`echo "$ARGUMENTS" '$ARGUMENTS' $0 $ARGUMENTS`, true), "/")
		want := slices.Concat([]string{"echo", typed, typed}, args.words[:1], args.words)
		if len(script.Commands) != 1 || script.Commands[0].Dynamic || !slices.Equal(script.Commands[0].Words, want) {
			t.Fatalf("%q gave %+v", typed, script)
		}
	}
}

func TestTheListShrinksToFit(t *testing.T) {
	for _, c := range []struct {
		skills int
		ends   string
	}{{3, "end"}, {40, "…"}, {300, "- s299"}, {3000, "may name."}} {
		var skills []setup.Skill
		for i := range c.skills {
			skills = append(skills, setup.Skill{Name: fmt.Sprint("s", i), Description: strings.Repeat("é", 300) + "end", ForModel: true})
		}
		if list := listing(skills, 4000); len(list) > 4100 || !strings.HasSuffix(list, c.ends) {
			t.Errorf("%d skills take %d bytes, and end %q", c.skills, len(list), list[len(list)-20:])
		}
	}
}

func TestASkillsRulesDoNotOutliveATurnThatNeverBegan(t *testing.T) {
	for typed, stay := range map[string]bool{"/Deploy now": true, "/init": false, "": false} {
		var granted rule.Set
		k := &keeper{Grant: func(rules rule.Set) { granted = rules }, typed: "/deploy"}
		k.grant(rule.Set{{}}, true)
		if _, err := k.beforeTurn(t.Context(), actor.Moment{Typed: typed}); err != nil || (granted != nil) != stay {
			t.Errorf("in the turn of %q, %d rules hold: %v", typed, len(granted), err)
		}
	}
}
