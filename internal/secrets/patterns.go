package secrets

import "slices"

// ListGitPatterns approximates [IsCredentialFile] with lower-case patterns in
// the syntax of .gitattributes. A file that matches one of exceptions is not a credential file.
func ListGitPatterns() (patterns, exceptions []string) {
	patterns = slices.Concat(credentialNames, []string{
		"*.env", ".env[-._~]*", ".envrc", ".envrc.*", "*.tfstate.backup", "id_rsa*", "id_dsa*", "id_ecdsa*", "id_ed25519*",
		"service[-_]account*.json", "serviceaccountkey*.json", "client_secret*.json",
	})
	for _, extension := range credentialExtensions {
		patterns = append(patterns, "*"+extension)
	}
	for _, store := range homeStores {
		if store.Path != ".env" && store.Path != ".azure" {
			patterns = append(patterns, "**/"+store.Path, "**/"+store.Path+"/**")
		}
	}
	exceptions = []string{"go.env", "id_*.pub"}
	for _, word := range templateWords {
		exceptions = append(exceptions, ".env*[-._]"+word, ".env[-._]"+word+"[-._]*", word+".env", "*[-._]"+word+".env")
	}
	for _, extension := range sourceExtensions {
		exceptions = append(exceptions, ".env*"+extension, "id_*"+extension)
	}
	return patterns, exceptions
}
