package kernel

import (
	"context"
	"io"
	"strings"

	"acpd/event"
	"acpd/internal/config"
	"acpd/internal/extension/bot"
)

// BotStatus is the state of a chat platform's bot. See docs/feishu.md.
type BotStatus = bot.Status

// BotStatus returns that of a platform's bot, which takes a kernel with [Options.ServeBot].
func (s *Service) BotStatus(platform string) (BotStatus, error) {
	if err := checkChoice("platform", platform, []string{s.feishu.Name}); err != nil {
		return BotStatus{}, err
	}
	status, setUp := s.feishu.Status()
	if !setUp {
		return status, &Unavailable{What: platform, Reason: "the bot runs only under acpd serve, with a table [" + platform + "] in config.toml"}
	}
	return status, nil
}

func (s *Service) startFeishu(ctx context.Context, home string, options Options) *bot.Manager {
	host := bot.Options{
		Name: "feishu", Home: home, Executable: options.Executable,
		Table: func() (*config.Bot, error) {
			settings, err := s.models.Settings()
			if err != nil {
				return nil, err
			}
			return settings.Feishu, nil
		},
		CheckSession: func(table *config.Bot) error {
			if err := checkDir("the bot's cwd", table.Dir); err != nil {
				return err
			}
			return s.CheckChange(table.Dir, changeFor(Automation{Model: table.Model, Mode: event.Mode(table.Mode)}))
		},
	}
	if options.ServeBot != nil {
		host.Speak = func(ctx context.Context, connection io.ReadWriter) { options.ServeBot(ctx, s, connection) }
	}
	return bot.Start(ctx, host)
}

// checkBot says nothing to those who have not set one up.
func (s *Service) checkBot(context.Context) []Finding {
	table, _ := s.feishu.Table() // another check reports a broken file
	if table == nil {
		return nil
	}
	finding := Finding{Severity: SeverityOK, Subject: s.feishu.Name}
	switch status, fault := s.feishu.Check(table); {
	case fault != nil:
		finding.Severity, finding.Text, finding.Remedy = SeverityProblem, strings.TrimPrefix(fault.Place+": "+fault.Cause, ": "), fault.Remedy
	case status.State == "":
		finding.Text = "set up, and starts with acpd serve"
	case status.Detail == "":
		finding.Text = string(status.State)
	default:
		finding.Severity, finding.Text = SeverityProblem, string(status.State)+": "+status.Detail
		finding.Remedy = "check the network, and the app's id, secret and domain; acpd serve keeps trying"
	}
	return []Finding{finding}
}
