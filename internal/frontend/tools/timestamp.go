package tools

import (
	"os"
	"strings"
	"time"

	"lathe/internal/base/proc"
)

// timestamp spells a time in the caller's zone.
func (c Call) timestamp(at time.Time) string {
	return at.In(c.zone()).Format(time.DateTime)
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
