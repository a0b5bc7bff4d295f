package tools

import (
	"os"
	"strings"
	"time"

	"lathe/internal/base/proc"
)

// timestamp is a field of an answer, or of an object in it, that shows in the caller's time zone.
type timestamp time.Time

// spellTimestamps replaces each timestamp with its text.
func (o object) spellTimestamps(zone func() *time.Location) {
	for key, value := range o {
		switch value := value.(type) {
		case timestamp:
			o[key] = time.Time(value).In(zone()).Format(time.DateTime)
		case object:
			value.spellTimestamps(zone)
		}
	}
}

// zoneOf reads TZ as Go does for time.Local, which in the daemon is not the caller's.
func zoneOf(env proc.Env) *time.Location {
	name := strings.TrimPrefix(env.Get("TZ"), ":")
	if name == "" {
		name = "/etc/localtime"
	}
	zone, err := time.LoadLocation(name)
	if strings.HasPrefix(name, "/") {
		rules, _ := os.ReadFile(name) // No rules are an error below.
		zone, err = time.LoadLocationFromTZData(name, rules)
	}
	if err != nil {
		return time.UTC
	}
	return zone
}
