package doctor

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"acpd/internal/connection"
	"acpd/sampler"
)

func (c *checkup) checkConnections(ctx context.Context) (findings []Finding) {
	if c.settings == nil {
		return nil
	}
	reports, err := c.Models.Survey(ctx)
	if err != nil {
		return []Finding{problem(c.settings.Path, err.Error(), "it changed during the checks; run acpd doctor again")}
	}
	c.reports = reports

	inUse, _, _ := c.settings.Find(c.Models.KnownDefault().Model)
	for _, r := range reports {
		findings = append(findings, c.judgeConnection(r, r.Name == inUse.Name)...)
	}
	return findings
}

// judgeConnection says nothing of one that the user has never touched, unless its server is up.
func (c *checkup) judgeConnection(r connection.Report, inUse bool) (findings []Finding) {
	login := fmt.Sprintf(`run "acpd login %s"`, r.Name)
	if r.KeyProblem != "" && r.Key != connection.KeyCommand {
		findings = append(findings, warning(r.Name, r.KeyProblem, fmt.Sprintf(`%s to replace it, or "acpd logout %s"`, login, r.Name)))
	}
	if r.FirstKeyRefused {
		findings = append(findings, warning(r.Name, "the key in "+r.KeyVariable+" is refused, so the stored one is tried", "mend or unset "+r.KeyVariable))
	}
	switch {
	case r.Err == nil:
		return append(findings, fine(r.Name, c.describeWay(r)+", "+c.describeAnswer(r)))
	case !r.SetUp && !inUse:
		return findings
	case r.BaseURL == "" || r.Key == connection.KeyMissing: // so there is no way to describe
		cause, remedy := explain(r.Err, login)
		return append(findings, problem(r.Name, cause, remedy))
	}
	return append(findings, c.judgeFailure(r, inUse))
}

// describeWay says where requests go, and with what.
func (c *checkup) describeWay(r connection.Report) string {
	way := r.BaseURL
	if proxy := proxyFor(r.BaseURL); proxy != nil && !misread(proxy) {
		way += " through the proxy " + proxy.Host
	}
	if table, _ := c.settings.Connection(r.Name); table.CAFile != "" {
		way += ", ca_file " + table.CAFile
	}
	return way + ", " + map[connection.KeySource]string{
		connection.KeyNone:        "no key",
		connection.KeyEnvironment: "key from " + r.KeyVariable,
		connection.KeyStored:      "key from acpd login",
		connection.KeyCommand:     "key from api_key_command",
	}[r.Key]
}

func (c *checkup) describeAnswer(r connection.Report) string {
	switch table, _ := c.settings.Connection(r.Name); {
	case r.Key == connection.KeyNone:
		return "reachable"
	case table.Elsewhere || table.Local: // such a server may show its list to anyone
		return "accepted for listing models"
	}
	return "accepted"
}

func (c *checkup) judgeFailure(r connection.Report, inUse bool) Finding {
	cause, remedy := explain(r.Err, fmt.Sprintf("mend that, or [connections.%s] in %s", r.Name, c.settings.Path))
	f := problem(r.Name, cause, remedy)
	unchecked := func(remedy string) {
		f.Severity, f.Remedy = SeverityWarning, remedy
		if f.Text = "reachable, but " + f.Text; r.Key != connection.KeyNone {
			f.Text += "; the key cannot be checked without spending tokens"
		}
	}
	tryIt := fmt.Sprintf(`try "acpd -m %s/MODEL -p hello"; if that fails, `, r.Name)

	failure, _ := errors.AsType[*sampler.Error](r.Err)
	switch proxy := proxyFor(r.BaseURL); {
	case proxy != nil && misread(proxy): // the network's message would show part of the credentials
		f.Text, f.Remedy = "its proxy's address is malformed", proxyRemedy
	case connection.HasNoList(r.Err):
		unchecked(tryIt + "check the base URL, which usually ends in /v1")
	case failure == nil:
	case failure.Class == sampler.ClassAuth && !connection.RefusesKey(failure):
		unchecked(tryIt + "give the key more rights")
	case failure.Status == http.StatusTooManyRequests && failure.Class == sampler.ClassRetry:
		unchecked("wait for the rate limit to pass, and run acpd doctor again")
	case failure.Status != 0 || failure.Class != sampler.ClassRetry:
	case proxy != nil:
		f.Remedy = "check the proxy and its credentials, or name the host in NO_PROXY; else " + f.Remedy
	case r.Local:
		if f.Remedy = "start the server, or mend its base URL"; !inUse { // people start one only when they want it
			f.Severity = SeverityWarning
		}
	}
	f.Text += " (" + c.describeWay(r) + ")"
	return f
}
