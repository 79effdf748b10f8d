package attribution

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"acpd/internal/cmdline"
)

// writerKind says which changes to its files a writer makes.
type writerKind int

const (
	// formatter changes the layout of existing files under its operands, but not their letters, digits and operators.
	formatter writerKind = iota
	// fixer makes any change to existing files under its operands.
	fixer
	// generator creates, changes and deletes its files anywhere.
	generator
)

// writer is a program that is known to write certain files. Each string is a space-separated list.
type writer struct {
	kind     writerKind
	programs string
	// triggers, if not empty, are the arguments of which one must be present.
	triggers string
	// patterns match a base name or, if they end with a slash, the name of a parent directory.
	patterns string
}

const (
	webSources    = "*.js *.jsx *.mjs *.cjs *.ts *.tsx *.mts *.cts *.vue *.svelte *.astro *.json *.jsonc *.css *.scss *.less *.html *.md *.mdx *.yaml *.yml *.graphql"
	pythonSources = "*.py *.pyi *.ipynb"
	cSources      = "*.c *.h *.cc *.cpp *.cxx *.hh *.hpp *.m *.mm *.cu *.java *.proto"
	nodeManagers  = "npm pnpm yarn bun"
	taskRunners   = nodeManagers + " deno make just task mise rake gradle gradlew mvn mvnw composer"
	generatedCode = "*.pb.* *_pb2.py *_pb2.pyi *_pb2_grpc.py *_pb.* *.gen.* *_gen.* *.generated.* *_generated.* *.g.dart *.freezed.dart zz_generated* generated/ __generated__/ gen/"

	// readOnlyFlags make a formatter or fixer report without writing.
	readOnlyFlags = "--check --check-only --diff --dry-run --verify-no-changes"
)

var knownWriters = []writer{
	{formatter, "gofmt", "-w", "*.go"},
	{formatter, "go", "fmt", "*.go"},
	{formatter, "prettier", "--write -w", webSources},
	{formatter, "biome deno dprint", "format fmt", webSources},
	{formatter, "black isort", "", pythonSources},
	{formatter, "ruff", "format", pythonSources},
	{formatter, "yapf autopep8", "-i --in-place", pythonSources},
	{formatter, "rustfmt", "", "*.rs"},
	{formatter, "cargo", "fmt", "*.rs"},
	{formatter, "clang-format", "-i", cSources},
	{formatter, "shfmt", "-w", "*.sh *.bash"},
	{formatter, "stylua", "", "*.lua"},
	{formatter, "swiftformat", "", "*.swift"},
	{formatter, "terraform tofu zig dart mix dotnet buf taplo", "fmt format", "*.tf *.tfvars *.zig *.dart *.ex *.exs *.cs *.proto *.toml"},
	{formatter, taskRunners, "fmt format prettier fix --fix lint:fix format:fix format:write spotlessApply spotless:apply", "*"},
	{formatter, "pre-commit treefmt lint-staged", "", "*"},
	{formatter, "git", "commit", "*"}, // through its hooks

	{fixer, "goimports gofumpt", "-w", "*.go"},
	{fixer, "go golangci-lint", "fix --fix", "*.go"},
	{fixer, "golangci-lint", "fmt", "*.go"},
	{fixer, "eslint oxlint stylelint biome", "--fix --write", webSources},
	{fixer, "ruff autoflake", "--fix --in-place", pythonSources},
	{fixer, "cargo", "fix --fix", "*.rs"},
	{fixer, "clang-tidy", "--fix -fix", cSources},
	{fixer, "rubocop standardrb", "-a -A --autocorrect --fix", "*.rb *.rake"},
	{fixer, "ktlint", "-F --format", "*.kt *.kts"},

	{generator, nodeManagers, "", "package-lock.json npm-shrinkwrap.json pnpm-lock.yaml yarn.lock bun.lock bun.lockb .pnp.* .yarn/ node_modules/"},
	{generator, nodeManagers, "add remove rm uninstall update up upgrade init version pkg", "package.json"},
	{generator, "deno", "", "deno.lock"},
	{generator, "go", "", "go.sum go.work.sum"},
	{generator, "go", "get mod work", "go.mod go.work"},
	{generator, "go", "vendor", "vendor/"},
	{generator, "cargo", "", "Cargo.lock target/"},
	{generator, "cargo", "add remove rm init", "Cargo.toml"},
	{generator, "uv poetry pdm pipenv pip pip3", "", "uv.lock poetry.lock pdm.lock Pipfile.lock pylock.toml *.egg-info/ .venv/ venv/"},
	{generator, "uv poetry pdm", "add remove init version", "pyproject.toml"},
	{generator, "pipenv", "install uninstall", "Pipfile"},
	{generator, "pip-compile", "", "*requirements*.txt"},
	{generator, "python python3 pytest mypy ruff", "", "__pycache__/ .pytest_cache/ .mypy_cache/ .ruff_cache/ .coverage"},
	{generator, "bundle composer mix pod dart flutter swift nix terraform tofu dotnet", "", "Gemfile.lock composer.lock mix.lock Podfile.lock pubspec.lock Package.resolved flake.lock .terraform.lock.hcl packages.lock.json"},
	{generator, "bundle composer dart flutter", "add remove require", "Gemfile composer.json pubspec.yaml"},
	{generator, "dotnet", "add remove", "*.csproj *.sln"},
	{generator, "protoc sqlc wire mockgen stringer graphql-codegen openapi-generator", "", generatedCode},
	{generator, taskRunners + " go buf prisma dart", "generate gen codegen build_runner", generatedCode},
	{generator, taskRunners + " jest vitest", "-u --update --updateSnapshot", "*.snap"},
	{generator, taskRunners + " tsc vite webpack", "build package", "dist/ build/ target/ *.tsbuildinfo"},
	{generator, "go", "-update", "*.golden"},
}

// addKnownWriters adds a rule for each known writer that command runs.
func (e *Evidence) addKnownWriters(command cmdline.Command) {
	for _, words := range listInvocations(command.Words) {
		for _, w := range knownWriters {
			if w.matchesInvocation(words) {
				e.addWriter(w, command)
			}
		}
		if addsNodePackage(words) {
			e.addWriter(writer{kind: generator, patterns: "package.json"}, command)
		}
		if getProgramName(words[0]) == "gofmt" && containsAny("-w", words...) && containsAny("-s -r", words...) {
			e.addWriter(writer{kind: fixer, patterns: "*.go"}, command)
		}
	}
}

// listInvocations returns words and, if it begins with a launcher such as npx, the commands that it may launch.
func listInvocations(words []string) [][]string {
	const launchers = nodeManagers + " npx pnpx bunx uv uvx pipx poetry pdm pipenv hatch python python3 bundle go"
	const subcommands = "run exec x dlx tool"
	invocations := [][]string{words}
	for containsAny(launchers, getProgramName(words[0])) {
		index := slices.IndexFunc(words[1:], func(word string) bool { return !strings.HasPrefix(word, "-") && !containsAny(subcommands, word) })
		if index < 0 {
			break
		}
		words = words[1+index:]
		invocations = append(invocations, words)
	}
	return invocations
}

// addsNodePackage distinguishes "npm install NAME", which edits package.json, from "npm install".
func addsNodePackage(words []string) bool {
	arguments := slices.DeleteFunc(slices.Clone(words[1:]), func(word string) bool { return strings.HasPrefix(word, "-") })
	return containsAny(nodeManagers, getProgramName(words[0])) && len(arguments) > 1 && containsAny("install i", arguments[0])
}

func (w writer) matchesInvocation(words []string) bool {
	return containsAny(w.programs, getProgramName(words[0])) && (w.triggers == "" || containsAny(w.triggers, words[1:]...)) &&
		(w.kind == generator || !containsAny(readOnlyFlags, words[1:]...))
}

func (e *Evidence) addWriter(w writer, command cmdline.Command) {
	patterns := strings.Fields(w.patterns)
	if w.kind == generator {
		e.rules = append(e.rules, func(c Change) bool {
			return slices.ContainsFunc(patterns, func(pattern string) bool { return matchesOutputPattern(pattern, c) })
		})
		return
	}
	e.addFileOperands(w, command)
	scope := findScope(command, patterns)
	e.rules = append(e.rules, func(c Change) bool {
		return c.getOperation() == opModify && matchesAnyPattern(patterns, c.RelativePath) &&
			(len(scope) == 0 || getTreeOperations(scope, c.Path) != 0) && (w.kind == fixer || isFormattingChange(c))
	})
}

// addFileOperands makes a write target of each file of w that command names without a glob.
// It skips a word that may be the value of an option, as in "--config FILE".
func (e *Evidence) addFileOperands(w writer, command cmdline.Command) {
	const booleanFlags = "-- -l -q --quiet"
	if w.patterns == "*" { // a task runner or git, whose operands need not be formatted
		return
	}
	for index, word := range command.Words[1:] {
		previous := command.Words[index]
		isOptionValue := strings.HasPrefix(previous, "-") && !containsAny(w.triggers+" "+booleanFlags, previous)
		if isOptionValue || !matchesAnyPattern(strings.Fields(w.patterns), word) {
			continue
		}
		for _, path := range command.Operands {
			if path = filepath.Clean(path); path == word || strings.HasSuffix(path, string(filepath.Separator)+filepath.Clean(word)) {
				addTarget(e.files, path, opModify)
			}
		}
	}
}

// matchesOutputPattern reports whether a generator's pattern covers c. A directory name that is
// also used for sources matches only if c is ignored, or the directory has a tool's marker file.
func matchesOutputPattern(pattern string, c Change) bool {
	const ambiguousDirectories = "build/ dist/ target/ gen/ generated/ vendor/ venv/"
	const markerFiles = "CACHEDIR.TAG pyvenv.cfg modules.txt"
	if c.IsIgnored || !containsAny(ambiguousDirectories, pattern) {
		return matchesAnyPattern([]string{pattern}, c.RelativePath)
	}
	root := strings.TrimSuffix(c.Path, c.RelativePath)
	for dir := filepath.Dir(c.RelativePath); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		hasFile := func(name string) bool {
			_, err := os.Lstat(filepath.Join(root, dir, name))
			return err == nil
		}
		if filepath.Base(dir)+"/" == pattern && slices.ContainsFunc(strings.Fields(markerFiles), hasFile) {
			return true
		}
	}
	return false
}

// findScope returns the operands of command that are directories or match patterns.
// An empty result means that command may rewrite any file that matches patterns.
func findScope(command cmdline.Command, patterns []string) map[string]operation {
	if command.Dynamic || slices.Contains(patterns, "*") || slices.ContainsFunc(command.Words, func(word string) bool { return strings.Contains(word, "**") }) {
		return nil
	}
	scope := map[string]operation{}
	for _, path := range command.Operands {
		path = strings.TrimSuffix(path, string(filepath.Separator)+"...") // a Go package pattern
		if info, err := os.Stat(path); err == nil && info.IsDir() || matchesAnyPattern(patterns, filepath.Base(path)) {
			addTarget(scope, path, opModify)
		}
	}
	return scope
}

// matchesAnyPattern applies directory patterns to all of path, so path must not include the workspace's own ancestors.
func matchesAnyPattern(patterns []string, path string) bool {
	names := strings.Split(filepath.ToSlash(path), "/")
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		candidates := names[len(names)-1:]
		if directoryPattern, ok := strings.CutSuffix(pattern, "/"); ok {
			pattern, candidates = directoryPattern, names[:len(names)-1]
		}
		return slices.ContainsFunc(candidates, func(name string) bool {
			matched, _ := filepath.Match(pattern, name) // the patterns are constants
			return matched
		})
	})
}

// containsAny reports whether the space-separated list has one of words.
func containsAny(list string, words ...string) bool {
	return slices.ContainsFunc(strings.Fields(list), func(item string) bool { return slices.Contains(words, item) })
}
