// Package kernel assembles acpd, and is the one way in for every entrance.
//
// [App] is the composition root: it alone decides which tools, interceptors,
// slash commands and subscribers a session gets (see features.go), and it holds
// no rules of its own. [Service] is the facade: it checks each request and hands it to the
// part that owns the data. Transports only decode and encode.
package kernel

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"acpd/actor"
	"acpd/chatstate"
	"acpd/internal/config"
	"acpd/internal/extension/automation"
	"acpd/internal/extension/canvas"
	"acpd/internal/extension/checkpoint"
	"acpd/internal/extension/memory"
	"acpd/internal/extension/title"
	"acpd/internal/tool/browser"
	"acpd/internal/tool/shell"
	"acpd/internal/tool/web"
	"acpd/persist"
	"acpd/toolbridge"
)

// warmDelay keeps the login shell, whose start-up files can be heavy, from
// competing with the first session as it opens. A command does not wait for the delay.
const warmDelay = 250 * time.Millisecond

// Options configure an [App]. The zero value is the stock agent.
type Options struct {
	// Home holds config.toml and all data. The default is ACPD_HOME, or ~/.acpd.
	Home string
	// Executable is the acpd binary, which is run as the supervisor of each
	// shell command. The default is the one on PATH.
	Executable string
	// MaxCost is what each session may spend, in US dollars. The default is max_cost in config.toml.
	MaxCost float64
	// Secrets names environment variables that commands must not see, besides the connections' keys.
	Secrets []string
	// Allow, Ask and Deny are permission rules, besides those in the user's files.
	Allow, Ask, Deny []string
	// Trust takes every project's own settings as trusted.
	Trust bool
	// Memory turns memory across sessions on, whatever config.toml says.
	Memory bool
	// NoHooks keeps every hook from running.
	NoHooks bool
	// Reachable lets another process have a session closed here, to delete its project or, if it is idle, to open it.
	// Each then has a goroutine that waits on the system, which testing/synctest cannot abide.
	Reachable bool
	// Shared is for a server, whose clients come and go. A question waits until one answers,
	// and a session that has neither client nor work is closed after ten minutes.
	Shared bool
	// Schedules runs automations when they are due.
	Schedules bool
	// ServeBot, if set, has the chat bots of config.toml run. It speaks ACP to one until the connection ends.
	ServeBot func(ctx context.Context, service *Service, connection io.ReadWriter)
	// NoServers keeps every MCP server from being started or reached.
	NoServers bool
	// NoTracing ignores the OTEL_ variables, which otherwise have each turn exported as a trace.
	NoTracing bool
	// Dial, if set, opens the connections to models' servers, such as through a tunnel or in memory.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)

	// These are added to every session, after the built-in ones.
	Tools         []toolbridge.Tool
	Interceptors  []actor.Interceptor
	SlashCommands []actor.SlashCommand
	Subscribers   []Subscriber
}

// Subscriber follows one session, on a goroutine of its own, from when the
// session is opened. It must return once the cursor ends; closing the session waits for that.
type Subscriber func(ctx context.Context, sessionID string, log actor.Log, events *chatstate.Cursor)

// App is a running kernel.
type App struct {
	service *Service
	stops   []func() error
}

// Start assembles a kernel. It waits for no slow work and for no file. The
// kernel logs to the zerolog logger of ctx, and its sessions stop when ctx ends.
func Start(ctx context.Context, options Options) (_ *App, err error) {
	app := &App{}
	defer func() {
		if err != nil {
			err = errors.Join(err, app.Close())
		}
	}()

	home := options.Home
	if home == "" {
		if home, err = config.Home(); err != nil {
			return nil, err
		}
	}
	if home, err = filepath.Abs(home); err != nil {
		return nil, err
	}
	options.Executable = cmp.Or(options.Executable, "acpd")
	models := newModels(ctx, home, options.Executable, options.MaxCost)
	models.Dial = options.Dial

	tracer := startTracing(ctx, options)
	app.onClose(func() error { tracer.Close(); return nil })

	store := persist.NewStore(ctx, home)
	app.onClose(func() error { store.Close(); return nil })

	app.onClose(func() error { models.Close(); return nil })

	checkpoints := checkpoint.Start(ctx, store, models.snapshots, func(id string) toolbridge.Editor { return app.service.findEditor(id) })
	app.onClose(func() error { checkpoints.Close(); return nil })

	projects, err := newProjects(home, models, options)
	if err != nil {
		return nil, err
	}
	secrets := func() []string { return append(models.SecretVariables(), options.Secrets...) }
	sh := shell.New(shell.Options{Supervisor: options.Executable, Secrets: secrets, Sandbox: projects.sandbox})
	app.onClose(func() error { sh.Close(); return nil })
	warmShell := sync.OnceFunc(func() { time.AfterFunc(warmDelay, sh.Warm) }) // which does nothing after Close

	app.service = &Service{models: models, checkpoints: checkpoints, projects: projects, executable: options.Executable, tracer: tracer}
	app.service.mcp = newMCPMachine(home, options.Executable, sh)
	outfit := &outfitter{
		service: app.service, options: options, projects: projects, shell: sh,
		web:     web.New(web.Options{Settings: projects.web}),
		browser: browser.Options{Supervisor: options.Executable, Secrets: secrets, Settings: projects.browser},
	}
	app.service.memory = memory.New(ctx, memory.Options{
		Home: home, Supervisor: options.Executable, Always: options.Memory,
		Settings: models.Settings, Worker: outfit.memoryWorker, Events: app.service.Events, Secrets: secrets,
	})
	app.onClose(func() error { app.service.memory.Close(); return nil })
	app.service.canvases = canvas.New(ctx, home, app.service.canvasHost(outfit.readSpendingLimit))
	app.onClose(func() error { app.service.canvases.Close(); return nil })
	app.service.stock = sync.OnceValue(func() actor.Feature { return outfit.features(&session{}) })
	projects.loader.Reserved = sync.OnceValue(func() (names []string) {
		for _, command := range app.service.stock().SlashCommands {
			names = append(names, command.Name)
		}
		return names
	})
	projects.loader.ListTools = sync.OnceValue(func() []string {
		return append(toolNames(app.service.stock().Tools), toolbridge.SearchName, toolbridge.UseName)
	})
	for _, r := range projects.loader.Rules {
		if err := r.Validate(projects.loader.ListTools); err != nil {
			return nil, &Invalid{Reason: err.Error()}
		}
	}
	if len(options.Tools) > 0 {
		if err := checkNames(app.service.stock().Tools); err != nil {
			return nil, err
		}
	}
	subscribers := append([]Subscriber{title.Subscriber(projects.fastRoute), checkpoints.Follow}, options.Subscribers...)
	app.service.sessions = newSessions(ctx, store, subscribers, func(s *session) actor.Parts {
		warmShell()
		return outfit.parts(s)
	})
	app.service.sessions.reachable, app.service.sessions.shared = options.Reachable, options.Shared
	app.onClose(app.service.sessions.closeAll)

	app.service.automations, app.service.schedules = automation.New(ctx, home, app.service.automationHost()), options.Schedules
	app.onClose(func() error { app.service.automations.Close(); return nil })
	if options.Schedules {
		app.service.automations.KeepTime()
	}

	app.service.feishu = app.service.startFeishu(ctx, home, options)
	app.onClose(func() error { app.service.feishu.Close(); return nil })
	return app, nil
}

// Service returns the kernel's facade.
func (a *App) Service() *Service { return a.service }

// Close cancels all turns, and stops the parts in the reverse of their order of starting.
func (a *App) Close() (err error) {
	for _, stop := range slices.Backward(a.stops) {
		err = errors.Join(err, stop())
	}
	a.stops = nil
	return err
}

func (a *App) onClose(stop func() error) { a.stops = append(a.stops, stop) }
