package gitconfig

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// An Invocation is a git command, without git's own options.
type Invocation struct {
	Subcommand string
	Args       []string
	// IsReadOnly marks a command that changes nothing and uses no remote.
	IsReadOnly bool
	// HasFixedAttributes says that nothing on the command line can change an attributes file or the index first.
	HasFixedAttributes bool
}

// The keys that name programs. A * stands for a subsection or a name.
const (
	filterKeys    = "filter.*.clean filter.*.smudge filter.*.process"
	diffKeys      = "diff.external diff.*.command"
	signatureKeys = "gpg.program gpg.*.program gpg.*.defaultkeycommand"
	mergeKeys     = "merge.*.driver"
	remoteKeys    = `core.sshcommand core.gitproxy core.askpass credential.helper credential.*.helper
		remote.*.uploadpack remote.*.receivepack remote.*.vcs protocol.allow protocol.*.allow`
	toolKeys = `difftool.*.cmd difftool.*.path mergetool.*.cmd mergetool.*.path browser.*.cmd browser.*.path man.*.cmd man.*.path
		trailer.*.cmd trailer.*.command tar.*.command interactive.difffilter core.alternaterefscommand gc.recentobjectshook
		sendemail.*cmd sendemail.*smtpserver imap.tunnel instaweb.httpd hook.*.command`
)

// lfsCommands are the filters that "git lfs install --local" configures.
var lfsCommands = []string{"git-lfs clean -- %f", "git-lfs smudge -- %f", "git-lfs smudge --skip -- %f", "git-lfs filter-process", "git-lfs filter-process --skip"}

// ListOverrides returns settings that disable those programs of r and its
// submodules that git works without: file system monitors and textconv drivers.
func (r Repository) ListOverrides() (overrides []Entry) {
	disableMonitor := Entry{Key: "core.fsmonitor"}
	if r.Top == "" { // an earlier command on the line may create the repository
		overrides = append(overrides, disableMonitor)
	}
	for _, repository := range append([]Repository{r}, r.Submodules...) {
		for _, entry := range repository.Config {
			switch {
			case !entry.IsLocal:
			case entry.Key == "core.fsmonitor" && entry.Value != "true" && entry.Value != "false":
				overrides = append(overrides, disableMonitor)
			case matchesAnyKey(entry.Key, "diff.*.textconv"):
				driver := strings.TrimSuffix(entry.Key, "textconv")
				overrides = append(overrides, Entry{Key: entry.Key, Value: "cat"}, Entry{Key: driver + "cachetextconv", Value: "false"})
			}
		}
	}
	return overrides
}

// FindProgram returns a setting or hook of r or its submodules that
// invocation may run despite [Repository.ListOverrides], or "" if there is none.
func (r Repository) FindProgram(invocation Invocation) string {
	for _, repository := range append([]Repository{r}, r.Submodules...) {
		keys := repository.listProgramKeys(invocation)
		for _, entry := range repository.Config {
			isCommand := strings.HasPrefix(entry.Value, "!")
			switch {
			case !entry.IsLocal || entry.Value == "" || slices.Contains(lfsCommands, entry.Value):
			case matchesAnyKey(entry.Key, keys) && repository.isUnusedFilter(entry.Key, invocation):
			case matchesAnyKey(entry.Key, keys), entry.Key == "alias."+strings.ToLower(invocation.Subcommand) && !invocation.IsReadOnly,
				isCommand && invocation.Subcommand == "submodule" && matchesAnyKey(entry.Key, "submodule.*.update"):
				return entry.Key
			}
		}
		if hook := repository.FindHook("post-index-change"); hook != "" && usesWorkTree(invocation) {
			return hook
		}
	}
	return ""
}

// isUnusedFilter reports whether key belongs to a filter that invocation cannot run, because no tracked file selects it.
func (r Repository) isUnusedFilter(key string, invocation Invocation) bool {
	if !invocation.HasFixedAttributes || !matchesAnyKey(key, filterKeys) || r.Top == "" {
		return false
	}
	// An operand of git diff can be an untracked file, and a textconv driver gets files of other commits through their filters.
	hasOperand := slices.ContainsFunc(invocation.Args, func(arg string) bool { return !strings.HasPrefix(arg, "-") || arg == "--" || arg == "-" })
	hasTextconv := slices.ContainsFunc(r.Config, func(entry Entry) bool {
		return matchesAnyKey(entry.Key, "diff.*.textconv") || matchesAnyKey(entry.Key, diffKeys)
	})
	name := strings.TrimPrefix(key[:strings.LastIndexByte(key, '.')], "filter.")
	isPlainName := name != "" && strings.Trim(strings.ToLower(name), "abcdefghijklmnopqrstuvwxyz0123456789-_") == ""
	if invocation.Subcommand != "status" && (invocation.Subcommand != "diff" || hasOperand) || hasTextconv || !isPlainName {
		return false
	}
	output, err := r.runGit("--no-literal-pathspecs", "ls-files", "-z", "--", ":(top,attr:filter="+name+")")
	return err == nil && output == ""
}

// listProgramKeys returns the keys whose programs invocation may run.
func (r Repository) listProgramKeys(invocation Invocation) string {
	if !invocation.IsReadOnly {
		return strings.Join([]string{filterKeys, diffKeys, signatureKeys, mergeKeys, remoteKeys, toolKeys, "lfs.extension.* lfs.customtransfer.*"}, " ")
	}
	// Each test covers the arguments and the settings, either of which can turn a feature on.
	var options strings.Builder
	options.WriteString(strings.Join(invocation.Args, " "))
	for _, entry := range r.Config {
		if entry.Value != "false" {
			options.WriteString(" " + entry.Key + "=" + entry.Value)
		}
	}
	mentions := func(texts ...string) bool {
		return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(options.String(), text) })
	}
	var keys []string
	if usesWorkTree(invocation) || mentions("textconv") {
		keys = append(keys, filterKeys, "lfs.extension.* lfs.customtransfer.* hook.*.command")
	}
	isDiff := invocation.Subcommand == "diff" && !slices.Contains(invocation.Args, "--no-ext-diff")
	if isDiff || invocation.Subcommand == "stash" || mentions("--ext-diff", "diff.submodule=diff", "--submodule=diff") {
		keys = append(keys, diffKeys)
	}
	if mentions("signature", "%G", "%+G", "%-G", "% G") {
		keys = append(keys, signatureKeys)
	}
	if mentions("remerge", "diffmerges=r", "diff-merges=r") {
		keys = append(keys, mergeKeys, filterKeys)
	}
	if mentions(".promisor=", "partialclone") { // a partial clone fetches missing objects on demand
		keys = append(keys, remoteKeys)
	}
	if mentions("--alternate-refs") {
		keys = append(keys, toolKeys)
	}
	return strings.Join(keys, " ")
}

// usesWorkTree reports whether invocation may read files of the work tree, which runs filters and refreshes the index.
func usesWorkTree(invocation Invocation) bool {
	switch invocation.Subcommand {
	case "log", "show", "rev-list", "reflog", "shortlog", "branch", "tag", "remote", "config", "rev-parse", "ls-tree", "check-ignore", "merge-base", "show-ref", "for-each-ref":
		return !invocation.IsReadOnly
	}
	return true
}

// FindHook returns the path of an installed hook of r whose name matches the glob pattern, or "".
func (r Repository) FindHook(pattern string) string {
	if r.hooksDir == "" {
		return ""
	}
	entries, _ := os.ReadDir(r.hooksDir) // most repositories have none
	for _, entry := range entries {
		if matches, _ := filepath.Match(pattern, strings.TrimSuffix(strings.ToLower(entry.Name()), ".exe")); matches && filepath.Ext(entry.Name()) != ".sample" {
			return filepath.Join(r.hooksDir, entry.Name())
		}
	}
	return ""
}

// matchesAnyKey reports whether key matches one of the space-separated patterns.
func matchesAnyKey(key, patterns string) bool {
	for pattern := range strings.FieldsSeq(patterns) {
		prefix, suffix, hasWildcard := strings.Cut(pattern, "*")
		if rest, found := strings.CutPrefix(key, prefix); found && (rest == "" && !hasWildcard || hasWildcard && strings.HasSuffix(rest, suffix)) {
			return true
		}
	}
	return false
}
