// Package progress carries news from a long call to whoever waits for it.
package progress

import "fmt"

// Update says what a call is doing now. Total is zero when it is not known.
type Update struct {
	Done, Total int
	Message     string
}

// Func receives updates. A nil Func discards them.
type Func func(Update)

// Report sends one update.
func (f Func) Report(done, total int, format string, args ...any) {
	if f != nil {
		f(Update{Done: done, Total: total, Message: fmt.Sprintf(format, args...)})
	}
}
