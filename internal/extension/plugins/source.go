package plugins

import (
	"cmp"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"acpd/internal/secrets"
)

// source is a folder or a git repository.
type source struct {
	// place may hold credentials, and is for git alone. Show and store [source.String].
	place string
	ref   string
	isGit bool
}

// parseSource takes a folder that exists before anything else that the text could mean.
func parseSource(text, dir string) (source, error) {
	if folder, ok := folderAt(text, dir); ok {
		return source{place: folder}, nil
	}
	place, ref, _ := strings.Cut(text, "#")
	if folder, ok := folderAt(place, dir); ok {
		place = "file://" + path.Join("/", filepath.ToSlash(folder))
	}
	return parseRepository(place, ref)
}

func folderAt(name, dir string) (folder string, ok bool) {
	if name == "" || !filepath.IsAbs(name) && dir == "" {
		return "", false
	} else if !filepath.IsAbs(name) {
		name = filepath.Join(dir, name)
	}
	folder, err := filepath.EvalSymlinks(name)
	info, _ := os.Stat(folder)
	return folder, err == nil && info != nil && info.IsDir()
}

// parseRepository accepts only forms that git cannot take for an option, or for a program to run.
func parseRepository(place, ref string) (source, error) {
	s := source{place: place, ref: ref, isGit: true}
	address, err := url.Parse(place)
	switch {
	case !regexp.MustCompile(`^([\pL\pN_][\pL\pN_./@+-]*)?$`).MatchString(ref):
		return source{}, invalid("what follows # must be a branch, a tag or a commit's whole id")
	case regexp.MustCompile(`^\w[\w-]*/\w[\w.-]*$`).MatchString(place):
		s.place = "https://github.com/" + strings.TrimSuffix(place, ".git")
	case regexp.MustCompile(`^\w[\w.-]*@\w[\w.-]*:[\w/~][^:@]*$`).MatchString(place): // as in git@host:repo
	case err == nil && slices.Contains([]string{"https", "http", "ssh", "git", "file"}, address.Scheme) &&
		strings.HasPrefix(place, address.Scheme+"://") && !strings.HasPrefix(address.Host, "-") && !strings.HasPrefix(address.User.Username(), "-"):
	case strings.ContainsAny(place, "@?"): // which is not quoted, as it may hold a password
		return source{}, invalid("that is neither a folder nor a git URL")
	default:
		return source{}, invalid("%.200q is neither a folder, a git URL, owner/repo nor an installed plugin", place)
	}
	return s, nil
}

// String leaves out credentials and the ref.
func (s source) String() string {
	address, err := url.Parse(s.place)
	if !s.isGit || err != nil || address.Scheme == "file" {
		return s.place
	}
	if user := address.User.Username(); address.Scheme == "ssh" && user != "" {
		address.User = url.User(user)
	} else {
		address.User = nil
	}
	address.RawQuery = ""
	if address.Host == "github.com" { // which knows a repository under both spellings
		address.Path = strings.TrimSuffix(strings.TrimSuffix(address.Path, "/"), ".git")
	}
	return address.String()
}

// conceal takes the source's credentials out of what git has said.
func (s source) conceal(text string) string {
	text = strings.ReplaceAll(text, s.place, s.String())
	address, err := url.Parse(s.place)
	if err != nil {
		return text
	}
	password, _ := address.User.Password()
	if address.Scheme != "ssh" {
		password = cmp.Or(password, address.User.Username()) // a token may stand alone
	}
	return secrets.NewRedactor(address.RawQuery, password, url.QueryEscape(password)).Redact(text)
}

func (s source) spelt() string { return strings.TrimSuffix(s.place+"#"+s.ref, "#") }

func (s source) isLocal() bool { return !s.isGit || strings.HasPrefix(s.place, "file://") }

func (s source) baseName() string {
	name := path.Base(strings.ReplaceAll(filepath.ToSlash(s.String()), ":", "/"))
	if name = strings.TrimSuffix(name, ".git"); !filepath.IsLocal(name) || name == "." {
		return "plugin"
	}
	return name
}
