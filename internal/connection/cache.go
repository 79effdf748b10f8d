package connection

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/rs/zerolog"

	"acpd/internal/disk"
)

// cachedListing is the file that holds a connection's last model list. The
// entries keep the server's format, so they are interpreted again at each load.
type cachedListing struct {
	Revision  string    `json:"revision"`
	KeyHash   string    `json:"key_hash"`
	FetchedAt time.Time `json:"fetched_at"`
	Entries   []entry   `json:"entries"`
}

// getCachePath returns "" if the connection's list is not cached. A local server's is always fetched.
func (l *link) getCachePath() string {
	if l.Local || l.manager.isScratch {
		return ""
	}
	return filepath.Join(l.manager.options.Home, "cache", "models", url.QueryEscape(l.Name)+".json")
}

// loadCachedListing ignores a file that is missing, damaged, or for other settings.
func (l *link) loadCachedListing() {
	path := l.getCachePath()
	if path == "" {
		return
	}
	var cached cachedListing
	if data, err := os.ReadFile(path); err != nil || json.Unmarshal(data, &cached) != nil || cached.Revision != l.revision() {
		return
	}
	p := probe{listing: &listing{}, keyHash: cached.KeyHash, isFromCache: true}
	p.listing.add(l.Provider, cached.Entries)
	// A self-hosted server may have been restarted with other models, so its cached list is stale from the start.
	if !l.Elsewhere && cached.FetchedAt.Before(time.Now()) {
		p.ended = cached.FetchedAt
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.probe = p
}

func (l *link) storeListing(ctx context.Context, fetched *listing, apiKey string) {
	path := l.getCachePath()
	if path == "" {
		return
	}
	data, err := json.Marshal(cachedListing{Revision: l.revision(), KeyHash: hashKey(apiKey), FetchedAt: time.Now(), Entries: fetched.entries})
	if err == nil {
		err = disk.ReplaceFile(path, data, 0o600)
	}
	if err != nil {
		zerolog.Ctx(ctx).Warn().Err(err).Str("connection", l.Name).Msg("cannot cache the model list")
	}
}

// hashKey returns a digest that detects a change of account, and is too short to identify apiKey.
func hashKey(apiKey string) string { return fmt.Sprintf("%.3x", sha256.Sum256([]byte(apiKey))) }
