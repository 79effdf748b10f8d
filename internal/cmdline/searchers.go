package cmdline

import (
	"slices"
	"strings"
)

// searchFlags are those that grep, ripgrep and git grep agree on.
const searchFlags flagList = `-FHPachilnoqvw -ABCem= -f< --regexp= --file< --fixed-strings --ignore-case --word-regexp --invert-match
	--count --line-number --files-with-matches --files-without-match --only-matching --quiet --text --null
	--after-context= --before-context= --max-count= `

// searched gives the paths among a search's words, which follow its pattern.
func searched(o options) []string {
	if o.has("-e -f --regexp --file --files --type-list") {
		return o.rest
	}
	return o.rest[min(1, len(o.rest)):]
}

func (r *reading) grep(words []string, isExtended bool) bool {
	o, ok := (searchFlags + `-# -EGILRbrsxzZ --recursive --extended-regexp --perl-regexp --line-regexp --no-messages --line-buffered
		--with-filename --no-filename --context? --color? --colour? --include= --exclude= --exclude-dir= --binary-files=`).parse(words)
	if o.has("-r -R --recursive") {
		if ok {
			r.search = &search{options: o, isExtended: isExtended}
		}
		return r.recursively(orHere(searched(o))...) && r.optionFiles(o) && ok && !o.has("-R") // which follows links
	}
	return ok && r.files(searched(o)...) && r.optionFiles(o)
}

func (r *reading) ripgrep(words []string) bool {
	o, ok := (searchFlags + `-INSUbpsux0. -gtTMrj= --glob= --iglob= --type= --type-not= --type-list --files --hidden --no-ignore
		--no-ignore-vcs --smart-case --case-sensitive --line-regexp --multiline --multiline-dotall --pcre2 --heading --no-heading
		--with-filename --no-filename --no-line-number --no-messages --column --vimgrep --json --stats --trim --count-matches
		--context= --color= --sort= --sortr= --replace= --max-depth= --max-columns= --max-filesize= --version`).parse(words)
	paths := searched(o)
	switch {
	case ok && o.has("--version --type-list"):
		return true
	case ok && o.has("--files"):
		return r.files(orHere(paths)...) && r.files(o.files...)
	case ok && r.piped && len(paths) == 0 && len(o.files) == 0:
		return true
	}
	if ok {
		r.search = &search{options: o, isRipgrep: true, isExtended: true}
	}
	// It reads -f=name as -f name.
	return r.recursively(orHere(paths)...) && r.files(o.files...) && ok &&
		!slices.ContainsFunc(o.files, func(name string) bool { return strings.HasPrefix(name, "=") })
}

func (r *reading) diff(words []string) bool {
	o, ok := flagList(`-abBciNpqrsuwy -UCxIW= --brief --recursive --new-file --unified? --color? --side-by-side --exclude=
		--ignore-all-space --ignore-space-change --ignore-blank-lines --strip-trailing-cr --suppress-common-lines --no-dereference`).parse(words)
	// Even without -r it compares the files in a directory, through any links.
	if !r.recursively(r.existing(o.rest)...) || !r.files(o.rest...) || !r.optionFiles(o) {
		return false
	}
	return ok && (o.has("--no-dereference") || !slices.ContainsFunc(r.trees, r.holdsLinks))
}

func (r *reading) find(words []string) bool {
	start := slices.IndexFunc(words, func(word string) bool { return strings.HasPrefix(word, "-") || word == "(" || word == "!" })
	if start < 0 {
		start = len(words)
	}
	for i := start; i < len(words); i++ {
		switch word := words[i]; {
		case among(word, `( ) ! -a -and -o -or -not -print -print0 -ls -prune -quit -empty -depth -xdev -mount -true -false
			-readable -writable -executable`) && (word != "-depth" || i > 0): // first, it is BSD's flag
		case i+1 == len(words):
			return false
		case among(word, `-name -iname -path -ipath -wholename -regex -iregex -regextype -lname -type -size -perm -user -group
			-maxdepth -mindepth -mtime -mmin -atime -amin -ctime -cmin -newermt -links -printf`):
			i++
		case word == "-newer" && r.files(words[i+1]):
			i++
		default:
			return false
		}
	}
	return r.files(orHere(words[:start])...)
}
