package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"acpd/acp"
	"acpd/internal/testkit"
	"acpd/internal/testkit/need"
)

const releases = "../../testdata/releases"

// TestPromisesToPrograms fails if a released command, flag, config key, tool name or wire method
// has been removed. With -update, it adds new names to names.txt.
func TestPromisesToPrograms(t *testing.T) {
	t.Parallel()
	offered := names{}
	offered.addCommand(commandFor([]string{"help"}))
	offered.addTools(t)
	offered.addConfigKeys(t)
	for _, m := range acp.Methods() {
		offered.add("method %s", m.Name)
		offered.addJSON("method "+m.Name+" params", m.Params, 2)
		offered.addJSON("method "+m.Name+" result", m.Result, 2)
	}

	path := filepath.Join(releases, "names.txt")
	text, err := os.ReadFile(path)
	must(t, err)
	promised := names{}
	for line := range strings.Lines(string(text)) {
		if promised.add("%s", strings.TrimSpace(line)); !offered[strings.TrimSpace(line)] {
			t.Errorf("this was promised, and is gone: %s", line)
		}
	}
	if *update && !t.Failed() {
		must(t, os.WriteFile(path, []byte(strings.Join(slices.Sorted(maps.Keys(offered)), "\n")+"\n"), 0o644))
	} else if added := len(offered) - len(promised); added > 0 {
		t.Errorf("%d names are new; if they are to stay for good, run with -update", added)
	}
}

func must(t *testing.T, err error) {
	if t.Helper(); err != nil {
		t.Fatal(err)
	}
}

type names map[string]bool

func (n names) add(format string, args ...any) { n[fmt.Sprintf(format, args...)] = true }

func (n names) addJSON(within string, t reflect.Type, depth int) {
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct || depth == 0 {
		return
	}
	for _, field := range reflect.VisibleFields(t) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
			n.add("%s.%s", within, name)
			n.addJSON(within+"."+name, field.Type, depth-1)
		}
	}
}

func (n names) addCommand(cmd *cobra.Command) {
	cmd.InitDefaultVersionFlag()
	n.add("command %s", cmd.CommandPath())
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		if n.add("command %s --%s", cmd.CommandPath(), flag.Name); flag.Shorthand != "" {
			n.add("command %s -%s", cmd.CommandPath(), flag.Shorthand)
		}
	})
	for _, sub := range cmd.Commands() {
		n.addCommand(sub)
	}
}

func (n names) addTools(t *testing.T) {
	said, _ := testkit.NewSite(t, testkit.NewModel(t, "")).Command("-p", "Go.", "--tools", "none").CombinedOutput()
	_, list, _ := strings.Cut(strings.TrimSpace(string(said)), "choose from ")
	for tool := range strings.SplitSeq(list, ", ") {
		n.add("tool %s", tool)
	}
}

// addConfigKeys goes by the source, as the files' types are not exported.
func (n names) addConfigKeys(t *testing.T) {
	files, _ := filepath.Glob("../../internal/config/*.go")
	declared := map[string]ast.Expr{}
	for _, path := range files {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
		must(t, err)
		for node := range ast.Preorder(file) {
			if spec, ok := node.(*ast.TypeSpec); ok {
				declared[spec.Name.Name] = spec.Type
			}
		}
	}
	var walk func(within string, typ ast.Expr)
	walk = func(within string, typ ast.Expr) {
		switch typ := typ.(type) {
		case *ast.Ident:
			walk(within, declared[typ.Name])
		case *ast.StarExpr:
			walk(within, typ.X)
		case *ast.MapType:
			walk(within+"*.", typ.Value)
		case *ast.StructType:
			for _, field := range typ.Fields.List {
				if field.Names == nil {
					walk(within, field.Type)
				} else if tag := regexp.MustCompile(`toml:"(\w+)`).FindStringSubmatch(cmp.Or(field.Tag, new(ast.BasicLit)).Value); tag != nil {
					n.add("%s%s", within, tag[1])
					walk(within+tag[1]+".", field.Type)
				}
			}
		}
	}
	walk("config ", declared["file"])
	walk("project config ", declared["projectFile"])
}

// TestPromisesToData opens the data directory of each release. In its checks.txtar, each file is
// named after a command line or ACP requests, and holds lines that the output must contain,
// or after "! " must not. Each check has a copy of its own.
func TestPromisesToData(t *testing.T) {
	checks, _ := filepath.Glob(filepath.Join(releases, "*", "checks.txtar"))
	if len(checks) == 0 {
		t.Fatal("there is no release")
	}
	for _, path := range checks {
		release := filepath.Dir(path)
		t.Run(filepath.Base(release), func(t *testing.T) {
			t.Parallel()
			archive, err := txtar.ParseFile(path)
			must(t, err)
			for i, check := range archive.Files {
				t.Run(fmt.Sprint(i+1), func(t *testing.T) {
					output := runCheck(t, release, check.Name)
					for line := range strings.Lines(string(check.Data)) {
						text, unwanted := strings.CutPrefix(strings.TrimSpace(line), "! ")
						if !strings.HasPrefix(text, "# ") && strings.Contains(output, text) == unwanted {
							t.Errorf("%s fails at %sin:\n%.6000s", check.Name, line, output)
						}
					}
				})
			}
		})
	}
}

// repeatRequest shows what a model is told of its own past, and with which key.
func repeatRequest(r testkit.Request) string {
	var said, told []string
	for _, m := range r.Messages[1:] {
		if m.Role != "assistant" {
			told = append(told, string(m.Content))
		} else if m.Content != "" {
			said = append(said, string(m.Content))
		}
	}
	return fmt.Sprintf("text %q", fmt.Sprintf("I said: %s That is all.\nAuthorization: %s\nI was told: %s",
		strings.Join(said, " "), r.Header.Get("Authorization"), strings.Join(told, "\n")))
}

func runCheck(t *testing.T, release, check string) string {
	model := testkit.NewModelFunc(t, repeatRequest)
	site := testkit.NewSite(t, model)
	// A stored key goes only to the URL that it was stored for, so the model answers there as a proxy.
	site.Env = append(site.Env, "HTTP_PROXY="+strings.TrimSuffix(model.URL, "/v1"))
	must(t, os.CopyFS(site.Data, os.DirFS(filepath.Join(release, "home"))))

	check, inCalendar := strings.CutPrefix(check, "calendar$ ")
	if args, ok := strings.CutPrefix(check, "acpd "); ok {
		cmd := site.Command(strings.Fields(args)...)
		if inCalendar {
			cmd = moveToCalendar(t, release, site, cmd)
		}
		output, err := cmd.CombinedOutput()
		return fmt.Sprintf("%s\nerror: %v", output, err)
	}
	client := site.Start()
	defer client.HangUp()
	client.Call("initialize", params{"protocolVersion": 1})
	for request := range strings.SplitSeq(check, " && ") {
		method, with, _ := strings.Cut(request, " ")
		client.Call(method, json.RawMessage(with))
	}
	return jsonOf(client.Received)
}

// moveToCalendar has a command find the files of calendar.txtar where the release had them, as trust goes by paths.
func moveToCalendar(t *testing.T, release string, site *testkit.Site, cmd *exec.Cmd) *exec.Cmd {
	const dir = "/home/user/calendar"
	bwrap := need.Program(t, "bwrap")
	// The site and the binary may themselves lie under /home.
	mounts := []string{
		"--dev-bind", "/", "/", "--tmpfs", "/home", "--bind", site.Root, site.Root, "--ro-bind", cmd.Path, cmd.Path,
		"--bind", site.Work, dir, "--chdir", dir,
	}
	if exec.Command(bwrap, append(mounts, "true")...).Run() != nil {
		need.Missing(t, "the right to make a mount namespace")
	}
	archive, err := txtar.ParseFile(filepath.Join(release, "calendar.txtar"))
	must(t, err)
	for _, file := range archive.Files {
		site.WriteFile(file.Name, string(file.Data))
	}
	moved := exec.Command(bwrap, append(mounts, cmd.Args...)...)
	moved.Env = cmd.Env
	return moved
}
