package config

import "cmp"

// Snapshots is the table [snapshots]: what is kept so that changes to files can be undone.
type Snapshots struct {
	// Enabled is for the snapshots around commands. The edit tools' changes are always kept.
	Enabled        bool    `toml:"enabled"`
	MaxFileMB      float64 `toml:"max_file_mb"`
	MaxTotalMB     float64 `toml:"max_total_mb"`
	TimeoutSeconds float64 `toml:"timeout_seconds"`
	KeepPrompts    int     `toml:"keep_prompts"`
	KeepDays       float64 `toml:"keep_days"`
	// ShortCommandSeconds is the duration below which every change during a command counts as the command's.
	ShortCommandSeconds float64 `toml:"short_command_seconds"`
}

// DefaultSnapshots returns the values of the keys that are left out.
func DefaultSnapshots() Snapshots {
	return Snapshots{Enabled: true, MaxFileMB: 16, MaxTotalMB: 4096, TimeoutSeconds: 10, KeepPrompts: 100, KeepDays: 30, ShortCommandSeconds: 1}
}

func (s Snapshots) check() *mistake {
	within := func(key string, value float64, most float64, mostInWords string) *mistake {
		return unless(value > 0 && value <= most, key, key+" must be above 0, and at most "+mostInWords)
	}
	return cmp.Or(
		within("max_file_mb", s.MaxFileMB, 1024, "1024"),
		within("max_total_mb", s.MaxTotalMB, 1e9, "a billion"),
		within("timeout_seconds", s.TimeoutSeconds, 3600, "3600"),
		within("keep_prompts", float64(s.KeepPrompts), 1e9, "a billion"),
		within("keep_days", s.KeepDays, 36500, "36500"),
		unless(s.ShortCommandSeconds >= 0 && s.ShortCommandSeconds <= 3600, "short_command_seconds", "short_command_seconds must be from 0 to 3600"),
	).under("snapshots")
}
