package doctor

import (
	"context"
	"errors"
	"fmt"
	"os"

	"acpd/chatstate"
	"acpd/internal/connection"
	"acpd/internal/connection/catalogue"
	"acpd/sampler"
)

const chooseModel = `choose one from "acpd models"`

func (c *checkup) checkDefaultModel(ctx context.Context) (findings []Finding) {
	if c.settings == nil {
		return nil
	}
	pick, err := c.Models.FindDefault(ctx)
	if err != nil {
		text, remedy := explain(err, chooseModel)
		return []Finding{problem("default", text, remedy)}
	}
	why := "set in config.toml"
	if pick.Why != "" {
		why = "picked as " + pick.Why
	} else if os.Getenv("ACPD_MODEL") != "" {
		why = "set in ACPD_MODEL"
	}
	if _, _, err := c.settings.Find(pick.Model); err != nil {
		text, remedy := explain(err, chooseModel)
		return []Finding{problem(pick.Model, why+", but "+text, remedy)}
	}
	if r := c.reportOf(pick.Model); isClosed(r) { // asking again would only wait or fail again
		return []Finding{warning(pick.Model, why+", and not checked further", "mend the connection "+r.Name+" first")}
	}
	route, err := c.Models.Route(ctx, pick.Model)
	if err != nil {
		text, remedy := explain(err, "mend its connection")
		return []Finding{problem(pick.Model, why+", but "+text, remedy)}
	}

	if pick.Replaces != "" {
		findings = append(findings, warning(pick.Replaces, "the default model is not served, so acpd uses "+pick.Model, "set model in config.toml, or upgrade acpd"))
	}
	known, found := c.findModel(route)
	if found.Severity != SeverityOK {
		found.Text = why + ", but " + found.Text
		findings = append(findings, found)
	} else {
		findings = append(findings, fine(pick.Model, why+", "+found.Text+describeWindow(route)))
	}
	if known {
		findings = append(findings, c.checkModelSetup(ctx, route)...)
	}
	if c.Models.Capped() && route.Price == nil {
		findings = append(findings, problem(pick.Model, "a spending limit is set and its price is unknown, so every prompt is refused",
			"set price = { input = 3, output = 15 }, with its own dollars for a million tokens, "+c.inTableOf(route)+", or drop max_cost and --max-cost"))
	}
	return findings
}

// checkFastModel finds no problems, as sessions work without one.
func (c *checkup) checkFastModel(ctx context.Context) []Finding {
	const remedy = `set fast_model in config.toml to one from "acpd models", or remove it`
	if c.settings == nil {
		return nil
	}
	route, ok, err := c.Models.FastRoute(ctx, "")
	switch {
	case err != nil && c.settings.FastModel == "":
		return nil // it is on the default model's connection, whose failure has been told
	case err != nil:
		text, mend := explain(err, "mend its connection")
		return []Finding{warning(c.settings.FastModel, "it cannot write titles: "+text, mend+"; or "+remedy)}
	case !ok:
		return nil
	case isClosed(c.reportOf(route.Name())):
		return []Finding{warning(route.Name(), "it cannot write titles while its connection fails", "mend the connection "+route.Connection+", or "+remedy)}
	}
	_, found := c.findModel(route)
	if found.Severity != SeverityOK {
		found.Severity, found.Remedy = SeverityWarning, remedy
	}
	return []Finding{found}
}

func (c *checkup) reportOf(model string) connection.Report {
	table, _, _ := c.settings.Find(model)
	for _, r := range c.reports {
		if r.Name == table.Name {
			return r
		}
	}
	return connection.Report{}
}

// isClosed reports whether a connection failed short of getting an answer from its server.
func isClosed(r connection.Report) bool {
	failure, _ := errors.AsType[*sampler.Error](r.Err)
	return r.Err != nil && !connection.HasNoList(r.Err) && (failure == nil || failure.Status == 0)
}

// findModel checks a model against its server's list or, if there is none, the catalogue.
func (c *checkup) findModel(route sampler.Route) (mayExist bool, _ Finding) {
	name := route.Name()
	const absent = "its server does not list it"
	choose := fmt.Sprintf(`choose another from "acpd models %s/"`, route.Connection)
	switch availability := c.Models.GetAvailability(name); {
	case availability == connection.Listed:
		return true, fine(name, "on its server's list")
	case availability == connection.AvailabilityUnknown:
		if match := catalogue.Find(route.Provider, route.Model); match.ID != "" && !match.IsInherited {
			return true, fine(name, "in the catalogue, with no list to check that it is served")
		}
		return true, fine(name, "with no list to check its name against")
	case availability == connection.Unlisted && route.Provider == "llamacpp":
		return true, fine(name, "and its server takes any name")
	case availability == connection.Unlisted:
		return true, warning(name, absent+", so it is not served unless the name is an alias", "check its spelling, or "+choose)
	case route.Provider == "ollama":
		return false, problem(name, absent, "fetch it with ollama pull, or "+choose)
	case c.reportOf(name).Local:
		return false, problem(name, absent, "load it in the server, or "+choose)
	}
	return false, problem(name, "it is not served: "+absent, "check its spelling, or "+choose)
}

// tellsWindowLate reports whether a server knows a model's window only once it is loaded.
func tellsWindowLate(route sampler.Route) bool {
	return route.Provider == "ollama" || route.Provider == "lmstudio"
}

func describeWindow(route sampler.Route) string {
	if route.Window > 0 {
		return fmt.Sprintf(", window %d", route.Window)
	} else if tellsWindowLate(route) {
		return ", window known once it is loaded"
	}
	return ""
}

func (c *checkup) checkModelSetup(ctx context.Context, route sampler.Route) (findings []Finding) {
	name, window := route.Name(), chatstate.Window(route)
	for _, advice := range c.Models.ListAdvice(ctx, name) {
		findings = append(findings, warning(name, advice.Cause, advice.Remedy))
	}
	switch {
	case len(findings) > 0:
		return findings
	case window == 0 && !tellsWindowLate(route):
		return []Finding{warning(name, "its window is unknown, so a session is compacted only once the provider refuses it", "set context_window "+c.inTableOf(route))}
	case window > 0 && window < c.SmallWindow:
		return []Finding{warning(name, fmt.Sprintf("a window of %d tokens is small: it gets fewer tools, and is compacted often", window),
			"give the server a window of 64000 or more and raise any context_window in config.toml, or choose another model")}
	}
	return nil
}

func (c *checkup) inTableOf(route sampler.Route) string {
	return fmt.Sprintf("under [connections.%s.models.%q] in %s", route.Connection, route.Model, c.settings.Path)
}
