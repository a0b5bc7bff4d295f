package project

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"strings"

	"lathe/internal/base/disk"
	"lathe/internal/base/remedy"
)

// SettingsKind is the name of a settings file.
type SettingsKind string

// The settings files. Hotspot is written only so that DiscoPoP finds it.
const (
	Sequential SettingsKind = "seq_settings.json"
	Profiling  SettingsKind = "dp_settings.json"
	Hotspot    SettingsKind = "hd_settings.json"
	Parallel   SettingsKind = "par_settings.json"
)

// Settings are environment variables for the project's scripts.
type Settings map[string]string

// NewSettings returns sequential settings, with the default for each empty argument.
func NewSettings(cc, cxx, cflags, cxxflags string) Settings {
	return Settings{
		"CC": cmp.Or(cc, "clang"), "CXX": cmp.Or(cxx, "clang++"),
		"CFLAGS": cmp.Or(cflags, "-O2"), "CXXFLAGS": cmp.Or(cxxflags, "-O2"),
	}
}

// derive turns sequential settings into those of another kind.
func (s Settings) derive(kind SettingsKind) Settings {
	derived := maps.Clone(s)
	if kind == Hotspot || kind == Parallel {
		for _, key := range []string{"CFLAGS", "CXXFLAGS"} {
			derived[key] = strings.TrimSpace(s[key] + " -fopenmp")
		}
	}
	switch kind {
	case Profiling:
		derived["CC"], derived["CXX"] = "discopop_cc", "discopop_cxx"
	case Hotspot:
		derived["CC"], derived["CXX"] = "discopop_hotspot_cc", "discopop_hotspot_cxx"
	}
	return derived
}

func (p *Project) settingsPath(kind SettingsKind) string {
	return filepath.Join(p.ConfigsDir(), string(kind))
}

// HasSettings reports whether a settings file exists.
func (p *Project) HasSettings(kind SettingsKind) bool {
	return disk.Exists(p.settingsPath(kind))
}

// Settings reads a settings file. One that is missing is derived from the sequential one.
func (p *Project) Settings(kind SettingsKind) (Settings, error) {
	path := p.settingsPath(kind)
	if !disk.Exists(path) {
		if kind == Sequential {
			return nil, remedy.Error(path, " is missing: ", remedy.Initialize)
		}
		seq, err := p.Settings(Sequential)
		if err != nil {
			return nil, err
		}
		return seq.derive(kind), nil
	}
	mend := remedy.Error(`make it an object of strings such as {"CC": "clang", "CFLAGS": "-O2"}, or delete it and `, remedy.Initialize)
	var values map[string]any
	if err := readJSON(path, &values); err != nil {
		return nil, fmt.Errorf("%w: %w", err, mend)
	}
	settings := Settings{}
	for key, value := range values {
		text, isText := value.(string)
		if !isText || key == "" || strings.ContainsAny(key, "=\x00") || strings.Contains(text, "\x00") {
			return nil, fmt.Errorf("%s: %q cannot be an environment variable with the value %v: %w", path, key, value, mend)
		}
		settings[key] = text
	}
	return settings, nil
}
