package toolbridge

import (
	"cmp"
	"fmt"
	"slices"

	"acpd/event"
	"acpd/internal/rule"
)

// maxOffers is how many rules a person can judge in one button.
const maxOffers = 4

// Ruling is the gate's decision on one call.
type Ruling struct {
	event.Ruling
	// Mode is the strictest mode that would not ask. It is empty if a rule asks in all of them, or if that mode is disabled.
	Mode event.Mode
	// Always holds narrow rules that together would spare the question, if there are such.
	Always []string
	// Instead, if set, tells a model how to do without what is denied.
	Instead string
	// Harmless says that the call changes nothing, so that plan mode takes it.
	Harmless bool

	// waivable says that it asks only because nothing allows the call.
	waivable bool
}

// Waived spares the user a question, on the word of something that they have set up. It has no
// effect where a rule asks, or where the call would touch a protected path or leave its sandbox.
func (r Ruling) Waived(why string) Ruling {
	if r.waivable {
		r.Ruling, r.waivable = event.Ruling{Outcome: event.Allowed, Why: why}, false
	}
	return r
}

// Questioned has the user asked, whatever the mode and the allow rules say. What is denied stays so.
func (r Ruling) Questioned(why string) Ruling {
	if r.Outcome != event.Denied {
		r.Ruling, r.Mode, r.Always, r.waivable = event.Ruling{Outcome: event.Asked, Why: why}, "", nil, false
	}
	return r
}

// need is one thing that a call would do, and who lets it.
type need struct {
	// what completes "It would".
	what string
	// rule decides it, if one matches. Otherwise it is free from this mode on, or in none if that is empty.
	rule *rule.Rule
	free event.Mode
	// unsure says that the rule only might match, which asks.
	unsure bool
	// protected says that no rule can allow it.
	protected     bool
	changes, runs bool
	always        string
	// needsConsent says that no sandbox, hook or general allow rule can stand in for the user's consent.
	needsConsent bool
	// credentialPath is the real path of the credential file that it reads, if any.
	credentialPath string
	// instead is a way to do without it.
	instead string
}

// gate judges one call.
type gate struct {
	Workspace
	paths rule.Paths
	// confined says that the command in hand would run in the sandbox.
	confined bool
	// commands is the tool whose rules can allow it.
	commands string
	// skipsGit leaves out the needs that take a git process to find.
	skipsGit bool
	// isLineReadOnly says that the command line under judgement changes no file.
	isLineReadOnly bool
}

func (w Workspace) gate() gate { return gate{Workspace: w, paths: w.rules.Paths(w.roots(), RealPath)} }

// Judge decides whether a planned call runs, asks or is refused. In order: a
// deny rule, plan mode, an ask rule, and then allow rules and the mode.
func (w Workspace) Judge(call event.Call, a Action) Ruling {
	w.Mode = w.Limits.GetEffectiveMode(w.Mode)
	needs := w.gate().needsOf(call, a)
	r := Ruling{Mode: event.ModeDefault, Harmless: !slices.ContainsFunc(needs, func(n need) bool { return n.changes })}
	decide := func(outcome event.Outcome, n need, reason string) Ruling {
		r.Instead = n.instead
		r.Ruling = event.Ruling{Outcome: outcome, Why: fmt.Sprintf("It would %s, which %s.", n.what, reason)}
		return r
	}
	if n, ok := first(needs, func(n need) bool { return n.has(rule.Deny) }); ok {
		return decide(event.Denied, n, n.rule.String()+" forbids")
	}
	if n, ok := first(needs, func(n need) bool { return n.changes }); ok && w.Mode == event.ModePlan {
		return decide(event.Denied, n, "plan mode forbids: only what is known to just read can run")
	}
	if n, ok := first(needs, func(n need) bool { return n.has(rule.Ask) }); ok {
		if r.Mode = ""; n.unsure {
			return decide(event.Asked, n, n.rule.String()+" might match")
		}
		return decide(event.Asked, n, n.rule.String()+" asks about")
	}

	open := slices.DeleteFunc(slices.Clone(needs), func(n need) bool { return n.has(rule.Allow) })
	for _, n := range open {
		r.Mode = looser(r.Mode, n.free)
	}
	if w.Limits.DisabledModes[r.Mode] != "" {
		r.Mode = ""
	}
	open = slices.DeleteFunc(open, func(n need) bool { return rank(n.free) <= rank(w.Mode) })
	if len(open) > 0 {
		r.Always = offers(open)
		r.waivable = !a.lifts() && !slices.ContainsFunc(open, func(n need) bool { return n.protected || n.needsConsent })
		return decide(event.Asked, open[0], fmt.Sprintf("neither a rule nor the mode %s allows", w.Mode))
	}
	boldest := slices.MaxFunc(needs, func(a, b need) int { return cmp.Compare(rank(a.free), rank(b.free)) })
	switch {
	case boldest.free == event.ModeDefault:
		return decide(event.Allowed, boldest, "is free in every mode")
	case boldest.has(rule.Allow):
		return decide(event.Allowed, boldest, boldest.rule.String()+" allows")
	}
	return decide(event.Allowed, boldest, fmt.Sprintf("the mode %s allows", w.Mode))
}

// needsOf never returns none.
func (g gate) needsOf(call event.Call, a Action) (needs []need) {
	for _, access := range a.Access {
		needs = append(needs, g.checkBoundaries(access)...)
		if needs = append(needs, g.needs(access)...); access.Name != "" {
			named := restriction(func(e rule.Effect) *rule.Rule { return g.rules.Named(e, call.Name, access.Name) })
			needs = append(needs, need{what: "use " + brief(access.Name), free: event.ModeDefault, rule: named})
		}
	}
	if len(needs) == 0 { // a call that declares nothing could do anything
		needs = []need{{what: "use " + call.Name, free: event.ModeBypass, changes: true, always: call.Name}}
	}
	for i := range needs {
		if n := &needs[i]; a.Requested && n.free == event.ModeAcceptEdits {
			n.what, n.free = n.what+" as the user has asked", event.ModeDefault
		}
	}
	if !a.lifts() {
		allowAll(needs, a.aliases.allowing(g.rules, call.Name))
	}
	if r := restriction(func(e rule.Effect) *rule.Rule { return a.aliases.restricting(g.rules, e, call) }); r != nil {
		needs = append(needs, need{what: "use " + call.Name, rule: r})
	}
	return needs
}

func (a Action) lifts() bool {
	return slices.ContainsFunc(a.Access, func(access Access) bool { return access.Lift != "" })
}

func (g gate) needs(access Access) []need {
	switch access.Verb {
	case Read:
		return append(g.checkCredentialRead(access.Target), g.read(access.Target))
	case Write:
		return append(g.checkCredentialEdit(access.Target), g.write(access.Target))
	case Run:
		return g.run(access)
	case Fetch, Operate:
		return []need{g.visit(access)}
	case Attend:
		return []need{{what: "touch only what acpd itself holds", free: event.ModeDefault}}
	case Consult:
		return []need{{what: "use " + access.Target, free: event.ModeBypass, always: access.Target}}
	case Delegate:
		named := restriction(func(e rule.Effect) *rule.Rule { return g.rules.Named(e, "subagent", access.Target) })
		return []need{{what: "start the subagent " + brief(access.Target), free: event.ModeDefault, rule: named}}
	}
	return []need{{what: fmt.Sprintf("%s %s", access.Verb, access.Target), free: event.ModeBypass, changes: true}}
}

// visit lets a WebFetch rule allow looking at a site, but only a Browser rule acting on it.
func (g gate) visit(access Access) need {
	url, acts, inBrowser := access.Target, access.Verb == Operate, access.InBrowser || access.Verb == Operate
	n := need{what: "fetch " + brief(url), free: event.ModeBypass, changes: acts, always: rule.ForHost("WebFetch", url)}
	if inBrowser {
		n.always = rule.ForHost("Browser", url)
	}
	if acts {
		n.what = "act on " + brief(url)
	}
	n.rule = decision(func(e rule.Effect) (r *rule.Rule) {
		if inBrowser {
			r = g.rules.Page(e, url)
		}
		if !acts || e != rule.Allow {
			r = cmp.Or(r, g.rules.Fetch(e, url))
		}
		return r
	})
	return n
}

// Denies reports whether a rule forbids an access. A tool asks this of what it
// could not declare, such as a redirect's target.
func (w Workspace) Denies(access Access) bool {
	return slices.ContainsFunc(w.gate().needs(access), func(n need) bool { return n.has(rule.Deny) })
}

func (n need) has(effect rule.Effect) bool {
	if n.unsure {
		return effect == rule.Ask
	}
	return n.rule != nil && n.rule.Effect == effect
}

func (n need) restricted() bool { return n.protected || n.has(rule.Deny) || n.has(rule.Ask) }

// restriction returns the rule that denies or else asks, if any.
func restriction(match func(rule.Effect) *rule.Rule) *rule.Rule {
	return cmp.Or(match(rule.Deny), match(rule.Ask))
}

func decision(match func(rule.Effect) *rule.Rule) *rule.Rule {
	return cmp.Or(restriction(match), match(rule.Allow))
}

// allowAll lets one rule, if it is not nil, stand for all needs that have none.
func allowAll(needs []need, r *rule.Rule) {
	for i, n := range needs {
		if n.rule == nil && !n.protected && !n.needsConsent {
			needs[i].rule = r
		}
	}
}

// offers returns the rules that would allow all of the needs, or none.
func offers(needs []need) (rules []string) {
	for _, n := range needs {
		if n.always == "" || n.protected {
			return nil
		} else if !slices.Contains(rules, n.always) {
			rules = append(rules, n.always)
		}
		if len(rules) > maxOffers {
			return nil
		}
	}
	return rules
}

// rank orders the modes by what they allow. An unknown one allows no more than the default.
func rank(mode event.Mode) int {
	return 1 + slices.Index([]event.Mode{event.ModeAcceptEdits, event.ModeAuto, event.ModeBypass}, mode)
}

func looser(a, b event.Mode) event.Mode {
	if rank(b) > rank(a) {
		return b
	}
	return a
}

func first[T any](items []T, holds func(T) bool) (item T, ok bool) {
	if i := slices.IndexFunc(items, holds); i >= 0 {
		return items[i], true
	}
	return item, false
}

// brief quotes what a model wrote, for a sentence.
func brief(text string) string { return fmt.Sprintf("%.120q", text) }
