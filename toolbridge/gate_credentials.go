package toolbridge

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"acpd/event"
	"acpd/internal/cmdline"
	"acpd/internal/rule"
	"acpd/internal/secrets"
)

// checkCredentialRead returns the need to read path if that is a credential file or a link to one.
func (g gate) checkCredentialRead(path string) []need {
	if !slices.ContainsFunc(names(path), secrets.HoldsCredentials) || g.holds(g.Secrets, path) {
		return nil
	}
	return []need{g.newCredentialNeed(path)}
}

func (g gate) newCredentialNeed(path string) need {
	names := names(path)
	target := names[len(names)-1]
	return need{
		what: "read " + brief(g.Rel(path)) + ", a credential file", free: event.ModeBypass, needsConsent: true, credentialPath: target,
		always: g.offerPath("Read", target, false), rule: g.findNamingRule(target, rule.Paths.Read),
	}
}

// findNamingRule returns an allow rule that matches target but not the ordinary files around it.
func (g gate) findNamingRule(target string, match func(rule.Paths, rule.Effect, ...string) *rule.Rule) *rule.Rule {
	const ordinaryName = "ordinary file"
	dir := filepath.Dir(target)
	for secrets.IsCredentialFile(filepath.Join(dir, ordinaryName)) {
		dir = filepath.Dir(dir)
	}
	for i := range g.paths {
		if single := g.paths[i : i+1]; match(single, rule.Allow, target) != nil && match(single, rule.Allow, filepath.Join(dir, ordinaryName)) == nil {
			return match(single, rule.Allow, target)
		}
	}
	return nil
}

// checkCredentialEdit is checkCredentialRead for a file tool's edit, whose result and diff quote the file.
func (g gate) checkCredentialEdit(path string) []need {
	needs := g.checkCredentialRead(path)
	if len(needs) > 0 && needs[0].rule == nil {
		needs[0].rule = g.findNamingRule(needs[0].credentialPath, rule.Paths.Edit)
	}
	return needs
}

// checkCommandCredentials returns a need for each credential file that c reads. commandRule is the rule that matches c, or nil.
func (g gate) checkCommandCredentials(c cmdline.Command, commandRule *rule.Rule) (needs []need) {
	for _, path := range slices.Concat(c.Operands, c.LoopOperands) {
		if !slices.ContainsFunc(names(path), secrets.IsCredentialFile) || !c.ReadsContents(path) {
			continue
		}
		if _, err := os.Stat(path); err != nil && len(c.Git) > 0 { // it may be in the history
			needs = append(needs, g.newCredentialNeed(path))
		} else {
			needs = append(needs, g.checkCredentialRead(path)...)
		}
	}
	for i, n := range needs {
		if commandRule != nil && commandRule.Effect == rule.Allow && strings.Contains(commandRule.Text, filepath.Base(n.credentialPath)) {
			needs[i].rule = commandRule
		}
	}
	getRedactor := sync.OnceValue(func() *secrets.Redactor {
		return secrets.NewNamedRedactor(g.Catalog.ListValues(realPaths(g.roots()), nil, g.isCredentialAllowed))
	})
	for _, tree := range realPaths(c.Trees) {
		for _, path := range g.Catalog.FindFiles(realPaths(g.roots()), tree) {
			isHidden := g.confined && g.paths.Read(rule.Deny, path) != nil
			if isHidden || !c.MayPrint(tree, path, func() string { return secrets.ReadFile(path) }) {
				continue
			}
			if !c.MayPrintLines(func() []string { return getRedactor().ListExposedLines(path, secrets.ReadFile(path)) }) {
				continue
			}
			for _, n := range g.checkCredentialRead(path) {
				n.instead = "Use the grep tool, which leaves that file out, or name a narrower directory."
				needs = append(needs, n)
			}
		}
	}
	return needs
}

// listDisclosedFiles returns the real paths of the credential files that an admitted call reads.
func (g gate) listDisclosedFiles(accesses ...Access) (paths []string) {
	g.skipsGit = true
	for _, access := range accesses {
		for _, n := range g.needs(access) {
			if n.credentialPath != "" {
				paths = append(paths, n.credentialPath)
			}
		}
	}
	return paths
}

// isCredentialAllowed reports whether an allow rule names the credential file at the real path target, and no rule restricts it.
func (g gate) isCredentialAllowed(target string) bool {
	return g.findNamingRule(target, rule.Paths.Read) != nil && !g.isReadRestricted(target)
}

func (g gate) isReadRestricted(path string) bool {
	return restriction(func(e rule.Effect) *rule.Rule { return g.paths.Read(e, path) }) != nil
}

// isCredentialWithheld reports whether the real path target is a credential file that may not be read without a question.
func (g gate) isCredentialWithheld(target string) bool {
	if g.Mode == event.ModeBypass || !secrets.IsCredentialFile(target) {
		return false
	}
	_, err := os.Stat(target)
	return (err != nil || secrets.HoldsCredentials(target)) && !g.isCredentialAllowed(target)
}

// NewCredentialFilter returns the test for the credential files that a search must skip. It takes a real path.
func (w Workspace) NewCredentialFilter() func(path string) bool { return w.gate().isCredentialWithheld }

// NewRedactor returns the redactor for the output of an admitted call with the
// given accesses. It leaves out the secrets in the credential files that the
// call reads or a rule allows, and in approvedFiles.
func (w Workspace) NewRedactor(accesses []Access, approvedFiles ...string) *secrets.Redactor {
	return w.NewRedactorFactory(accesses, approvedFiles...)()
}

// NewRedactorFactory returns a function that builds [Workspace.NewRedactor]'s result from the current
// files. Call it before the call runs: the user has not allowed a read of a file that the call creates.
func (w Workspace) NewRedactorFactory(accesses []Access, approvedFiles ...string) func() *secrets.Redactor {
	if w.Catalog == nil {
		return func() *secrets.Redactor { return nil }
	}
	g := w.gate()
	disclosed := append(g.listDisclosedFiles(accesses...), approvedFiles...)
	roots := realPaths(w.roots())
	return func() *secrets.Redactor {
		return secrets.NewNamedRedactor(w.Catalog.ListValues(roots, disclosed, g.isCredentialAllowed))
	}
}

// fenceCredentialStores hides the user's credential stores from command, except for the files that it may read.
func (g gate) fenceCredentialStores(f *Fences, command Access) {
	stores := secrets.ListStores()
	if len(stores) == 0 {
		return
	}
	var disclosed []string
	if command.Verb == Run {
		disclosed = g.listDisclosedFiles(command)
	}
	isReadable := func(path string) bool { return slices.Contains(disclosed, path) || g.isCredentialAllowed(path) }
	for _, store := range stores {
		path, err := RealPath(store.Path)
		holdsWorkspace := slices.ContainsFunc(f.Roots, func(root string) bool { return leadsInto(root, path) })
		isProjectDotenv := filepath.Base(path) == ".env" && g.Contains(path)
		if err != nil || holdsWorkspace || isProjectDotenv || store.IsRegistry && command.Lift == LiftNetwork || isReadable(path) {
			continue
		}
		f.Stores = append(f.Stores, path)
		if info, err := os.Stat(path); err != nil || !info.IsDir() {
			continue
		}
		for _, file := range g.Catalog.FindFiles(nil, path) {
			if isReadable(file) {
				f.Readable = append(f.Readable, file)
			}
		}
		for _, file := range secrets.ListPublicFiles(store.Path) {
			if file = filepath.Join(path, filepath.Base(file)); !g.isReadRestricted(file) {
				f.Readable = append(f.Readable, file)
			}
		}
	}
}
