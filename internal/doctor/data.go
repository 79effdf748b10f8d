package doctor

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"acpd/event"
	"acpd/internal/disk"
	"acpd/persist"
)

const (
	permWrite fs.FileMode = 0o022

	// Below these many bytes free, a long session may fail to be saved, and any may.
	littleSpace = 500 << 20
	noSpace     = 10 << 20

	otherHome = "set ACPD_HOME to another directory"
)

func (c *checkup) checkHome(context.Context) (findings []Finding) {
	nearest := nearestExisting(c.home)
	info, err := os.Stat(nearest)
	switch {
	case err != nil:
		return []Finding{problem(c.home, fmt.Sprintf("%s leads nowhere: %s", nearest, withoutPath(err)), "mend that link, or "+otherHome)}
	case !info.IsDir():
		return []Finding{problem(c.home, nearest+" is not a directory", "move that file away, or "+otherHome)}
	}
	state := "will be made when needed"
	if nearest == c.home {
		state = "writable"
		if may := othersMay(info); may&permWrite != 0 {
			findings = append(findings, problem(c.home, "other users may change its settings and sessions", chmod("700", c.home)))
		} else if may != 0 {
			findings = append(findings, warning(c.home, "other users may look into it", chmod("700", c.home)))
		}
	}
	for _, dir := range []string{nearest, filepath.Join(c.home, "sessions"), filepath.Join(c.home, "keys")} {
		if err := mayWrite(dir); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return append(findings, problem(c.home, fmt.Sprintf("cannot write in %s: %v", dir, err), "make that directory yours and writable, or "+otherHome))
		}
	}
	free, err := disk.Free(nearest)
	if space := judgeSpace(c.home, free, err); space.Severity != SeverityOK {
		return append(findings, space)
	} else if len(findings) == 0 {
		return []Finding{fine(c.home, state+", "+space.Text)}
	}
	return findings
}

func nearestExisting(path string) string {
	for {
		if _, err := os.Lstat(path); err == nil || filepath.Dir(path) == path {
			return path
		}
		path = filepath.Dir(path)
	}
}

func judgeSpace(home string, free float64, err error) Finding {
	const remedy = "free some space on that disk, or " + otherHome
	switch text := fmt.Sprintf("only %.0f MiB free", free/(1<<20)); {
	case err != nil:
		return warning(home, "its free space is unknown: "+err.Error(), "see for yourself that the disk is not full")
	case free < noSpace:
		return problem(home, text+", so sessions cannot be saved", remedy)
	case free < littleSpace:
		return warning(home, text, remedy)
	}
	return fine(home, fmt.Sprintf("%.1f GiB free", free/(1<<30)))
}

// checkKeyFiles opens none. Whether a stored key can be used is a matter of its connection.
func (c *checkup) checkKeyFiles(context.Context) (findings []Finding) {
	dir := filepath.Join(c.home, "keys")
	entries, _ := os.ReadDir(dir) // checkHome reports one that is closed to us
	if info, err := os.Stat(dir); err == nil && othersMay(info)&permWrite != 0 {
		findings = append(findings, problem(dir, "other users may replace your keys", chmod("700", dir)))
	}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if info, err := os.Stat(path); err == nil && filepath.Ext(path) == ".key" && othersMay(info) != 0 {
			findings = append(findings, problem(path, "it is open to other users", chmod("600", path)+", and replace the key if others use this machine"))
		}
	}
	return findings
}

func (c *checkup) checkSessions(ctx context.Context) (findings []Finding) {
	if _, err := os.ReadDir(c.home); err != nil {
		return nil // checkHome has said why
	}
	dir := filepath.Join(c.home, "sessions")
	health, err := c.Store.Check(ctx)
	if err != nil {
		findings = append(findings, problem(dir, "cannot be listed: "+withoutPath(err), "make it a directory that you can read, or move it away"))
	}
	if fault := health.Catalogue; fault != nil {
		finding := problem(fault.Path, "cannot be read: "+withoutPath(fault.Err), "delete it; it is only an index, and is rebuilt from the sessions")
		if errors.Is(fault.Err, persist.ErrDamaged) { // which acpd mends by itself
			finding.Severity, finding.Text = SeverityWarning, damage(*fault)
		}
		findings = append(findings, finding)
	}
	for _, fault := range health.Faults {
		findings = append(findings, judgeFault(fault))
	}
	if err == nil && (health.Sessions > 0 || len(findings) == 0) {
		findings = append(findings, fine(dir, fmt.Sprintf("%d readable", health.Sessions)))
	}
	return findings
}

func judgeFault(f persist.Fault) Finding {
	switch {
	case errors.Is(f.Err, event.ErrNewerFormat):
		return problem(f.Path, "written by a newer acpd", "upgrade acpd to open this session")
	case errors.Is(f.Err, persist.ErrDamaged):
		return problem(f.Path, damage(f), "restore it from a backup, or open the session: acpd then sets the file aside and recovers what it can")
	case errors.Is(f.Err, fs.ErrPermission):
		return problem(f.Path, "cannot be read: "+withoutPath(f.Err), "make its folder and files yours again; running acpd under sudo leaves them to root")
	}
	return problem(f.Path, "cannot be read: "+withoutPath(f.Err), "close any program that holds it, and check the disk")
}

// damage says what is wrong with a file, without naming it again.
func damage(f persist.Fault) string {
	_, cause, _ := strings.Cut(f.Err.Error(), f.Path+": ")
	cause, _, _ = strings.Cut(cause, "\n")
	return "damaged: " + strings.TrimSuffix(cause, ")")
}

func withoutPath(err error) string {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	return err.Error()
}

// chmod gives a command that can be pasted, whatever the path holds.
func chmod(mode, path string) string {
	return fmt.Sprintf("run chmod %s '%s'", mode, strings.ReplaceAll(path, "'", `'\''`))
}
