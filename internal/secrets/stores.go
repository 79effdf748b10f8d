package secrets

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// A Store is a file or directory of credentials in a home directory.
type Store struct {
	// Path is absolute in the result of [ListStores].
	Path string
	// IsRegistry marks the credentials of a package registry.
	IsRegistry bool
}

// homeStores have slash-separated paths relative to the home directory.
var homeStores = []Store{
	{Path: ".ssh"},
	{Path: ".gnupg"},
	{Path: ".password-store"},
	{Path: ".local/share/keyrings"},
	{Path: "Library/Keychains"},
	{Path: ".git-credentials"},
	{Path: ".config/git/credentials"},
	{Path: ".config/gh/hosts.yml"},
	{Path: ".config/glab-cli/config.yml"},
	{Path: ".config/hub"},
	{Path: ".config/github-copilot"},
	{Path: ".aws/credentials"},
	{Path: ".aws/sso/cache"},
	{Path: ".aws/cli/cache"},
	{Path: ".aws/login/cache"},
	{Path: ".azure"},
	{Path: ".config/gcloud"},
	{Path: ".config/doctl"},
	{Path: ".config/rclone/rclone.conf"},
	{Path: ".config/sops/age"},
	{Path: ".oci"},
	{Path: ".kube/config"},
	{Path: ".s3cfg"},
	{Path: ".boto"},
	{Path: ".vault-token"},
	{Path: ".pgpass"},
	{Path: ".my.cnf"},
	{Path: ".mylogin.cnf"},
	{Path: ".env"},
	{Path: ".claude/.credentials.json"},
	{Path: ".codex/auth.json"},
	{Path: ".gemini/oauth_creds.json"},
	{Path: ".local/share/opencode/auth.json"},
	{Path: ".netrc", IsRegistry: true},
	{Path: ".npmrc", IsRegistry: true},
	{Path: ".pypirc", IsRegistry: true},
	{Path: ".config/pypoetry/auth.toml", IsRegistry: true},
	{Path: ".local/share/uv/credentials", IsRegistry: true},
	{Path: ".cargo/credentials", IsRegistry: true},
	{Path: ".cargo/credentials.toml", IsRegistry: true},
	{Path: ".gem/credentials", IsRegistry: true},
	{Path: ".local/share/gem/credentials", IsRegistry: true},
	{Path: ".composer/auth.json", IsRegistry: true},
	{Path: ".config/composer/auth.json", IsRegistry: true},
	{Path: ".m2/settings-security.xml", IsRegistry: true},
	{Path: ".docker/config.json", IsRegistry: true},
	{Path: ".config/containers/auth.json", IsRegistry: true},
	{Path: ".terraformrc", IsRegistry: true},
	{Path: ".terraform.d/credentials.tfrc.json", IsRegistry: true},
	{Path: ".cache/huggingface/token", IsRegistry: true},
}

// storeVariables maps each environment variable that relocates a store to the path that it replaces.
var storeVariables = map[string]string{
	"XDG_CONFIG_HOME": ".config", "XDG_DATA_HOME": ".local/share", "GNUPGHOME": ".gnupg", "CARGO_HOME": ".cargo",
	"DOCKER_CONFIG": ".docker", "GH_CONFIG_DIR": ".config/gh", "CLOUDSDK_CONFIG": ".config/gcloud", "AZURE_CONFIG_DIR": ".azure",
	"AWS_SHARED_CREDENTIALS_FILE": ".aws/credentials", "KUBECONFIG": ".kube/config", "NETRC": ".netrc", "NPM_CONFIG_USERCONFIG": ".npmrc",
}

// homeSettingsFiles may contain a registry's password. They are not stores, since an offline build needs their other settings.
var homeSettingsFiles = []string{".m2/settings.xml", ".gradle/gradle.properties", ".yarnrc.yml", ".bunfig.toml", ".config/pip/pip.conf", ".bundle/config"}

// ListStores returns the user's credential stores that exist.
func ListStores() (stores []Store) {
	locations := map[string]string{}
	if home, err := os.UserHomeDir(); err == nil {
		locations[""] = home
	}
	for variable, prefix := range storeVariables {
		if location := os.Getenv(variable); filepath.IsAbs(location) {
			locations[prefix+"/"] = location
		}
	}
	for _, store := range homeStores {
		for prefix, location := range locations {
			rest, found := strings.CutPrefix(store.Path+"/", prefix)
			if !found {
				continue
			}
			storePath := filepath.Join(location, rest)
			info, err := os.Stat(storePath)
			if err != nil || store.Path == ".env" && info.IsDir() || filepath.Base(storePath) == ".npmrc" && !HoldsCredentials(storePath) {
				continue
			}
			stores = append(stores, Store{Path: storePath, IsRegistry: store.IsRegistry})
		}
	}
	slices.SortFunc(stores, func(a, b Store) int { return strings.Compare(a.Path, b.Path) })
	return slices.Compact(stores)
}

// publicSSHNames are the files in .ssh that hold no credentials, besides *.pub.
var publicSSHNames = []string{"config", "known_hosts", "known_hosts.old", "authorized_keys", "allowed_signers"}

// ListPublicFiles returns the files without credentials in the store at dir, such as .ssh/known_hosts.
func ListPublicFiles(dir string) (paths []string) {
	if filepath.Base(dir) != ".ssh" {
		return nil
	}
	entries, _ := os.ReadDir(dir) // then a command cannot list it either
	for _, entry := range entries {
		if file := filepath.Join(dir, entry.Name()); entry.Type().IsRegular() && !IsCredentialFile(file) {
			paths = append(paths, file)
		}
	}
	return paths
}

// isInStore reports whether the lower-case, slash-separated lowerPath is a
// store or lies in one. The store may be under any directory, so that a copy
// of a home directory is covered too.
func isInStore(lowerPath string) bool {
	enclosed := "/" + lowerPath + "/"
	if !strings.Contains(enclosed, "/.") {
		return strings.Contains(enclosed, "/library/keychains/")
	}
	if name := path.Base(lowerPath); strings.Contains(enclosed, "/.ssh/") {
		return name != ".ssh" && path.Ext(name) != ".pub" && !slices.Contains(publicSSHNames, name)
	}
	return slices.ContainsFunc(homeStores, func(store Store) bool {
		// A directory named .env is a Python virtual environment, and .azure in a project holds its pipelines.
		if store.Path == ".env" || store.Path == ".azure" && !strings.Contains(lowerPath, "token") {
			return false
		}
		return containsSegments(enclosed, store.Path)
	})
}

// containsSegments reports whether enclosed, which starts and ends with a slash, contains segments between two slashes.
func containsSegments(enclosed, segments string) bool {
	for offset := 0; ; {
		index := strings.Index(enclosed[offset:], segments)
		if index < 0 {
			return false
		}
		start := offset + index
		if enclosed[start-1] == '/' && enclosed[start+len(segments)] == '/' {
			return true
		}
		offset = start + 1
	}
}
