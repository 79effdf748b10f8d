package secrets

import (
	"strings"
	"testing"
)

func TestIsCredentialFile(t *testing.T) {
	const credentialPaths = `.env app/.ENV .env.local .env.production.local prod.env .envrc .env-staging
		id_rsa /home/u/.ssh/deploy id_ed25519_work server.key tls/privkey.pem ca-key.pem store.p12
		/home/u/.aws/credentials /home/u/.config/gcloud/credentials.db .npmrc /home/u/.docker/config.json
		/home/u/.kube/config service-account-prod.json terraform.tfstate /home/u/.azure/msal_token_cache.json`
	const ordinaryPaths = `.env.example .env.local.sample example.env .env.dist .env.d.ts env.go go.env environment.yml
		.env/lib/python3/site.py id_rsa.pub /home/u/.ssh/known_hosts /home/u/.ssh/config cert.pem fullchain.pem public.key
		keys.go credentials.go /home/u/.aws/config config.json .azure/pipeline.yml .github/workflows/ci.yml`
	for path := range strings.FieldsSeq(credentialPaths) {
		if !IsCredentialFile(path) {
			t.Errorf("IsCredentialFile(%q) = false, expected true", path)
		}
	}
	for path := range strings.FieldsSeq(ordinaryPaths) {
		if IsCredentialFile(path) {
			t.Errorf("IsCredentialFile(%q) = true, expected false", path)
		}
	}
}
