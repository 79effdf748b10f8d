// Package secrets identifies credential files and secret values, and redacts
// those values from text. It imports no other package of acpd.
package secrets

import (
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// credentialNames are the base names of credential files in any directory.
var credentialNames = []string{
	".netrc", "_netrc", ".git-credentials", ".pgpass", ".my.cnf", ".mylogin.cnf", ".htpasswd",
	".npmrc", ".pypirc", ".dockercfg", ".vault-token", ".s3cfg", ".boto", ".terraformrc", ".dev.vars",
	"credentials.json", ".credentials.json", "application_default_credentials.json", "credentials.tfrc.json",
	"secrets.json", "secrets.yaml", "secrets.yml", "secrets.toml", "master.key", "kubeconfig",
}

// credentialExtensions are the extensions of private keys and key stores.
var credentialExtensions = []string{".pem", ".key", ".p8", ".p12", ".pfx", ".ppk", ".jks", ".keystore", ".kdbx", ".tfstate"}

// templateWords mark a file as a template, as in .env.example.
var templateWords = []string{"example", "examples", "sample", "template", "tmpl", "tpl", "dist", "defaults", "schema"}

// publicWords mark a .pem or .key file as a certificate or a public key.
var publicWords = []string{"pub", "public", "pubkey", "cert", "certs", "certificate", "cacert", "crt", "ca", "chain", "fullchain", "csr"}

// sourceExtensions mark a name such as .env.d.ts as source code or documentation.
var sourceExtensions = []string{".ts", ".js", ".mjs", ".cjs", ".py", ".go", ".md"}

// IsCredentialFile reports whether the file at filePath usually holds
// credentials: a dotenv file other than a template, a private key, or a file
// in a credential store such as .aws/credentials.
//
// It examines only the text of filePath, ignoring case, and does no I/O. A
// caller that follows symbolic links must test both the link and its target.
func IsCredentialFile(filePath string) bool {
	lowerPath := strings.ToLower(filepath.ToSlash(filePath))
	return isCredentialName(path.Base(lowerPath)) || isInStore(lowerPath)
}

// isCredentialName reports whether the lower-case base name is that of a credential file.
func isCredentialName(name string) bool {
	extension := path.Ext(name)
	switch {
	case slices.Contains(credentialNames, name):
		return true
	case isDotenvName(name):
		return !containsWord(name, templateWords) && !slices.Contains(sourceExtensions, extension)
	case extension == ".pem" || extension == ".key":
		isPublic := containsWord(name, publicWords) && !containsWord(name, []string{"key", "private", "privkey"})
		return !isPublic && !containsWord(name, templateWords)
	case slices.Contains(credentialExtensions, extension), strings.HasSuffix(name, ".tfstate.backup"):
		return !containsWord(name, templateWords)
	case extension == ".json":
		return hasAnyPrefix(name, "service-account", "service_account", "serviceaccountkey", "client_secret") && !containsWord(name, templateWords)
	}
	return hasAnyPrefix(name, "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519") && extension != ".pub" && !slices.Contains(sourceExtensions, extension)
}

// isDotenvName reports whether name is .env, .envrc or a variant such as .env.local or prod.env.
func isDotenvName(name string) bool {
	return name == ".envrc" || name == ".env~" || strings.HasSuffix(name, ".env") && name != "go.env" ||
		hasAnyPrefix(name, ".env.", ".env-", ".env_", ".envrc.")
}

// containsWord reports whether name, without its last extension if that is
// .pem or .key, has one of words between its separators.
func containsWord(name string, words []string) bool {
	stem := strings.TrimSuffix(strings.TrimSuffix(name, ".pem"), ".key")
	for word := range strings.FieldsFuncSeq(stem, func(r rune) bool { return r == '.' || r == '-' || r == '_' }) {
		if slices.Contains(words, word) {
			return true
		}
	}
	return false
}

func hasAnyPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}
