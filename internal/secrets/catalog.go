package secrets

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// A Catalog collects the secrets that tool output must not contain. It keeps a
// secret after its source has changed. It is safe for concurrent use, and a nil Catalog is empty.
type Catalog struct {
	listKeys   func() []Value
	configFile string

	mu sync.Mutex
	// variables holds the NAME=VALUE entries that values already covers.
	variables map[string]bool
	values    []Value
	trees     map[string]*tree
	files     map[string]*parsedFile
}

type parsedFile struct {
	version fileVersion
	text    string
	values  []Value
}

// NewCatalog does no I/O. acpd's own keys are those that listKeys returns, and those in configFile.
func NewCatalog(listKeys func() []Value, configFile string) *Catalog {
	return &Catalog{
		listKeys: listKeys, configFile: configFile,
		variables: map[string]bool{}, trees: map[string]*tree{}, files: map[string]*parsedFile{},
	}
}

// ListEnvironmentSecrets returns the secrets in the environment of this
// process. keyVariables names further variables that hold keys.
func ListEnvironmentSecrets(keyVariables []string) (texts []string) {
	for _, entry := range os.Environ() {
		name, text, _ := strings.Cut(entry, "=")
		if slices.Contains(keyVariables, name) {
			name = "secret"
		}
		for _, value := range listVariableSecrets(name, text) {
			texts = append(texts, value.Text)
		}
	}
	return texts
}

// AddEnvironment adds the secrets among entries, which have the form NAME=VALUE.
func (c *Catalog) AddEnvironment(entries ...string) {
	if c == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, entry := range entries {
		if name, text, _ := strings.Cut(entry, "="); !c.variables[entry] {
			c.variables[entry] = true
			c.values = appendNewValues(c.values, listVariableSecrets(name, text))
		}
	}
}

// AddKey adds text, which is one of acpd's own keys, unless it is an ordinary value such as "ollama".
func (c *Catalog) AddKey(name, text string) {
	if text = strings.TrimSpace(text); c == nil || !isSecretText(text) {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.values = appendNewValues(c.values, nameForms(name, text))
}

// ListValues returns the secrets of the environment, the credential stores and
// the credential files under roots. It leaves out those that occur in a file
// for which isDisclosed is true, or in one of disclosedPaths.
func (c *Catalog) ListValues(roots, disclosedPaths []string, isDisclosed func(path string) bool) []Value {
	if c == nil {
		return nil
	}
	for _, key := range c.listKeys() {
		c.AddKey(key.Name, key.Text)
	}
	c.AddEnvironment(os.Environ()...)

	c.mu.Lock()
	defer c.mu.Unlock()
	var values []Value
	var disclosed []parsedFile
	for _, path := range c.listFiles(roots) {
		file := c.loadFile(path)
		if values = append(values, file.values...); len(file.values) > 0 && (slices.Contains(disclosedPaths, path) || isDisclosed(path)) {
			disclosed = append(disclosed, *file)
		}
	}
	for _, path := range disclosedPaths {
		disclosed = append(disclosed, parsedFile{text: ReadFile(path)})
	}
	return slices.DeleteFunc(append(values, c.values...), func(value Value) bool {
		return slices.ContainsFunc(disclosed, func(file parsedFile) bool {
			return strings.Contains(file.text, value.Text) || slices.Contains(file.values, value)
		})
	})
}

// ListPlaceholders returns the placeholders of known secrets that occur in text.
func (c *Catalog) ListPlaceholders(text string) (placeholders []string) {
	for _, value := range c.listReferencedValues(text) {
		placeholders = append(placeholders, value.formatPlaceholder())
	}
	slices.Sort(placeholders)
	return slices.Compact(placeholders)
}

// ResolvePlaceholders returns quote, a redacted part of fileText, with the secrets of
// fileText instead of their placeholders. It returns quote itself if the result would be ambiguous.
func (c *Catalog) ResolvePlaceholders(quote, fileText string) string {
	values := slices.DeleteFunc(c.listReferencedValues(quote), func(value Value) bool { return !strings.Contains(fileText, value.Text) })
	if len(values) == 0 || strings.Contains(fileText, quote) {
		return quote
	}
	textsByPlaceholder := map[string][]string{}
	for _, value := range values {
		if placeholder := value.formatPlaceholder(); !slices.Contains(textsByPlaceholder[placeholder], value.Text) {
			textsByPlaceholder[placeholder] = append(textsByPlaceholder[placeholder], value.Text)
		}
	}
	// Several secrets can have one name, so matches holds each resolution of quote[:offset] that fileText contains.
	matches, offset := []string{""}, 0
	for _, span := range compilePlaceholderPattern().FindAllStringIndex(quote, -1) {
		placeholder := quote[span[0]:span[1]]
		var extended []string
		for _, match := range matches {
			for _, text := range append([]string{placeholder}, textsByPlaceholder[placeholder]...) {
				if candidate := match + quote[offset:span[0]] + text; strings.Contains(fileText, candidate) {
					extended = append(extended, candidate)
				}
			}
		}
		matches, offset = extended, span[1]
	}
	matches = slices.DeleteFunc(matches, func(match string) bool { return !strings.Contains(fileText, match+quote[offset:]) })
	if len(matches) == 1 {
		return matches[0] + quote[offset:]
	}
	// The quote may differ from fileText in whitespace.
	return compilePlaceholderPattern().ReplaceAllStringFunc(quote, func(placeholder string) string {
		if texts := textsByPlaceholder[placeholder]; len(texts) == 1 {
			return texts[0]
		}
		return placeholder
	})
}

// listReferencedValues returns the known secrets whose placeholders occur in text.
func (c *Catalog) listReferencedValues(text string) []Value {
	if c == nil || !strings.Contains(text, NamedPlaceholderPrefix) {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	values := slices.Clone(c.values)
	for _, file := range c.files {
		values = append(values, file.values...)
	}
	return slices.DeleteFunc(values, func(value Value) bool { return !strings.Contains(text, value.formatPlaceholder()) })
}

// FindFiles returns the credential files under dir, outside dependency
// directories. If dir lies in one of roots, it uses the scan of that root. All paths are real.
func (c *Catalog) FindFiles(roots []string, dir string) []string {
	if c == nil {
		return newTree(dir).scan(firstScanLimit)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	isInside := func(parent, path string) bool {
		relative, err := filepath.Rel(parent, path)
		return err == nil && filepath.IsLocal(relative)
	}
	if index := slices.IndexFunc(roots, func(root string) bool { return isInside(root, dir) }); index >= 0 {
		return slices.DeleteFunc(c.scanTree(roots[index]), func(path string) bool { return !isInside(dir, path) })
	}
	return newTree(dir).scan(firstScanLimit)
}

// listFiles returns the paths of the files that may contain secrets. c.mu must be held.
func (c *Catalog) listFiles(roots []string) (paths []string) {
	for _, root := range roots {
		paths = append(paths, c.scanTree(root)...)
		// A dotenv loader searches the parent directories too, and git remote -v prints the password in a URL.
		for _, dir := range listRepositoryAncestors(root) {
			paths = append(paths, filepath.Join(dir, ".env"), filepath.Join(dir, ".env.local"), filepath.Join(dir, ".git", "config"))
		}
	}
	for _, store := range ListStores() {
		if info, err := os.Stat(store.Path); err == nil && info.IsDir() {
			paths = append(paths, slices.DeleteFunc(c.scanTree(store.Path), func(path string) bool { return filepath.Ext(path) == ".log" })...)
		} else {
			paths = append(paths, store.Path)
		}
	}
	if home, err := os.UserHomeDir(); err == nil {
		for _, name := range homeSettingsFiles {
			paths = append(paths, filepath.Join(home, name))
		}
	}
	return append(paths, c.configFile)
}

// listRepositoryAncestors returns dir and its parents up to the top of its repository, or nil if it is in none.
func listRepositoryAncestors(dir string) (dirs []string) {
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		dirs = append(dirs, dir)
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dirs
		}
	}
	return nil
}

func (c *Catalog) scanTree(root string) []string {
	if t, found := c.trees[root]; found {
		return t.scan(laterScanLimit)
	}
	c.trees[root] = newTree(root)
	return c.trees[root].scan(firstScanLimit)
}

// loadFile parses the file at path if it has changed.
func (c *Catalog) loadFile(path string) *parsedFile {
	if c.files[path] == nil {
		c.files[path] = new(parsedFile)
	}
	file := c.files[path]
	info, err := os.Stat(path)
	if err != nil || file.version.matches(getVersion(info)) {
		return file
	}
	file.version = getVersion(info)
	if text := ReadFile(path); text != file.text {
		values := slices.DeleteFunc(parseFile(filepath.Base(path), text), newTemplateMatcher(path))
		file.text, file.values = text, appendNewValues(file.values, values)
	}
	return file
}

// newTemplateMatcher returns a test for the values that the dotenv file at path shares with its template, and which are therefore public.
func newTemplateMatcher(path string) func(Value) bool {
	var fields []field
	if isDotenvName(filepath.Base(path)) {
		for _, name := range []string{".env.example", ".env.sample", ".env.template", ".env.dist"} {
			fields = append(fields, parseFields(ReadFile(filepath.Join(filepath.Dir(path), name)))...)
		}
	}
	return func(value Value) bool {
		return slices.ContainsFunc(fields, func(f field) bool {
			return slices.Contains([]string{f.text, f.source, f.name + "=" + f.text, findURLPassword(f.text)}, value.Text)
		})
	}
}

// appendNewValues appends the additions whose text is not in values yet.
func appendNewValues(values, additions []Value) []Value {
	for _, addition := range additions {
		if !slices.ContainsFunc(values, func(value Value) bool { return value.Text == addition.Text }) {
			values = append(values, addition)
		}
	}
	return values
}
