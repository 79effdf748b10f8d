package kernel

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"acpd/internal/config"
	"acpd/internal/connection"
	"acpd/internal/extension/checkpoint"
	"acpd/internal/sandbox"
	"acpd/internal/secrets"
	"acpd/internal/setup"
	"acpd/internal/tool/browser"
	"acpd/internal/tool/web"
	"acpd/persist"
	"acpd/toolbridge"
)

// projects says under which settings a directory is worked in. It asks the
// disk every time; a session does so through a [look].
type projects struct {
	home   string
	models *models
	loader *setup.Loader
	// catalog collects the secrets of all sessions.
	catalog *secrets.Catalog
	// overlays holds the last [config.Overlay] that loaded, of each directory that has one.
	overlays sync.Map
}

func newProjects(home string, models *models, options Options) (*projects, error) {
	rules, err := config.Permissions{Allow: options.Allow, Ask: options.Ask, Deny: options.Deny}.Rules("the command line", "")
	if err != nil {
		return nil, &Invalid{Reason: err.Error()}
	}
	p := &projects{home: home, models: models}
	p.loader = &setup.Loader{Home: home, Managed: setup.GetManagedDirs(), Rules: rules, TrustAll: options.Trust, Own: models.Settings, Grants: p.grants}
	p.catalog = secrets.NewCatalog(func() []secrets.Value {
		keys := connection.ListStoredKeys(home)
		for _, name := range append(models.SecretVariables(), options.Secrets...) {
			keys = append(keys, secrets.Value{Name: name, Text: os.Getenv(name)})
		}
		return keys
	}, config.File(home))
	return p, nil
}

// redact replaces known secrets in text, which a program of session s has printed outside a tool call.
func (p *projects) redact(ctx context.Context, s *session, text string) string {
	ws, err := p.workspace(ctx, s)
	if err != nil {
		ws = toolbridge.Workspace{Dir: s.realDir, Catalog: p.catalog}
	}
	return ws.NewRedactor(nil).Redact(text)
}

func (p *projects) grants(realDir string) config.Grants {
	return config.Grants{Home: p.home, ID: persist.ProjectAt(realDir).ID}
}

// policy returns the permissions and hooks in force in a directory now.
func (p *projects) policy(dir string) (*setup.Policy, error) {
	dir, err := toolbridge.RealPath(dir)
	if err != nil {
		return nil, err
	}
	return p.loader.Policy(dir)
}

// getEditStateDir returns the directory of the file tools' locks and journals.
func (p *projects) getEditStateDir() string { return filepath.Join(p.home, "edits") }

func (p *projects) settings(dir string) (*config.Project, error) { return projectIn(p.policy(dir)) }

func projectIn(policy *setup.Policy, err error) (*config.Project, error) {
	if err != nil {
		return nil, err
	}
	return &policy.Project, nil
}

func (p *projects) sandbox(dir string) sandbox.Settings {
	project, err := p.settings(dir)
	if err != nil {
		return sandbox.Settings{} // which is the strictest
	}
	return sandbox.Settings{Backend: project.Sandbox.Backend, Writable: project.Sandbox.Writable}
}

func (p *projects) web(dir string) (web.Settings, error) {
	project, err := p.settings(dir)
	if err != nil {
		return web.Settings{}, err
	}
	w := project.Web
	return web.Settings{AllowPrivate: w.AllowPrivate, Search: strings.ToLower(w.Search), SearchURL: w.SearchURL, SearchKeyEnv: w.KeyVariable()}, nil
}

func (p *projects) browser(string) (browser.Settings, error) {
	own, err := p.models.Settings() // a project has no say in which program that is
	if err != nil {
		return browser.Settings{}, err
	}
	b := own.Browser
	return browser.Settings{Path: b.Path, Visible: b.Headless != nil && !*b.Headless, Args: b.Args}, nil
}

func (p *projects) workspace(ctx context.Context, s *session) (toolbridge.Workspace, error) {
	state, err := s.history.State(ctx)
	if err != nil {
		return toolbridge.Workspace{}, err
	}
	policy, err := p.lookAnew(s).current()
	if err != nil {
		return toolbridge.Workspace{}, err
	}
	ws := toolbridge.Workspace{
		Dir:       state.Dir,
		ExtraDirs: slices.Concat(state.Settings.ExtraDirs, policy.ExtraDirs),
		OutputDir: s.history.OutputDir(),
		Guarded:   append([]string{p.home, config.File(p.home)}, policy.Guarded...),
		Readable:  p.library(s).Resources,
		Secrets:   []string{connection.KeyDir(p.home), config.File(p.home)},
		Catalog:   p.catalog,
		IsTrusted: p.loader.TrustAll,
		Mode:      getLimits(policy).GetEffectiveMode(state.Settings.Mode),
		Limits:    getLimits(policy),
		Editor:    s.attachment.editor(),
	}.Under(slices.Concat(policy.Rules, s.granted()))
	ws.Secrets = append(ws.Secrets, checkpoint.ListCopyDirectories(p.home)...)
	if s.link != nil {
		ws = ws.Forbidding(s.link.Denied)
	}
	return ws, nil
}
