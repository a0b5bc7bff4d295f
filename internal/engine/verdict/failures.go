package verdict

import (
	"slices"
	"strings"

	"lathe/internal/engine/flow"
	"lathe/internal/engine/ir"
)

const (
	outOfRange      = "_ZTISt12out_of_range"
	invalidArgument = "_ZTISt16invalid_argument"
)

// failuresOf lists the exceptions by which a function of the standard library rejects its input.
func failuresOf(f *ir.Function) []string {
	switch f.ShortName() {
	case "at", "substr", "test":
		return []string{outOfRange}
	case "stoi", "stol", "stoll", "stoul", "stoull", "stof", "stod", "stold":
		return []string{invalidArgument, outOfRange}
	case "value":
		return []string{"_ZTISt19bad_optional_access"}
	case "any_cast":
		return []string{"_ZTISt12bad_any_cast"}
	case "get":
		if strings.Contains(f.Name, "7variantI") {
			return []string{"_ZTISt18bad_variant_access"}
		}
	}
	return nil
}

// checkFailures refuses a loop if the program recovers, outside it, from an exception that the library may throw inside.
func (l *instance) checkFailures() {
	for f, call := range l.standardCalls() {
		for _, thrown := range failuresOf(call.Direct()) {
			if len(l.obstacles) > 0 {
				return
			}
			// Text that is no number is ordinary input, so what its handler prints is a result.
			counts := l.goesOn
			if strings.HasPrefix(call.Direct().ShortName(), "sto") {
				counts = func(*ir.Block) bool { return true }
			}
			throw := flow.Throw{Type: thrown, At: call}
			if handler := l.recoveryFrom(throw, f, call, counts); handler != nil && !l.mayThrowLater(f, throw, call) {
				l.refuse(EarlyExit, "`%s` at %s can throw to the `catch` at %s, but an exception that leaves the loop ends an OpenMP program",
					call.Direct().ShortName(), l.where(l.lineOf(call)), l.where(l.lineOf(handler.Terminator()))).Throws = true
			}
		}
	}
}

// recoveryFrom returns a handler outside the loop that takes an exception and counts, or nil.
func (l *instance) recoveryFrom(thrown flow.Throw, f *frame, call *ir.Instr, counts func(handler *ir.Block) bool) *ir.Block {
	for ; f != l.root; f, call = f.parent, f.call {
		if l.Handler(thrown, call) != nil {
			return nil
		}
	}
	own := l.Handler(thrown, call)
	if own != nil && !l.loop.Covers(own.Terminator().Location()) && counts(own) {
		return own
	}
	for _, context := range l.contextsAround() {
		for c, handler := context, own; handler == nil && c.Parent != nil && c.Call != nil; c = c.Parent {
			if handler = l.Handler(thrown, c.Call); handler != nil && counts(handler) {
				return handler
			}
		}
	}
	return nil
}

// goesOn reports whether a handler neither ends the program nor returns from main.
func (l *instance) goesOn(handler *ir.Block) bool {
	if l.Of(handler.Function).Ends(handler) {
		return false
	}
	if handler.Function.Name != "main" {
		return true
	}
	resumes := false
	ir.Walk([]*ir.Block{handler}, func(block *ir.Block) []*ir.Block {
		if slices.ContainsFunc(block.Instrs, func(in *ir.Instr) bool { return in.Op == ir.Store && in.Args[1].Text == "%retval" || l.EndsProgram(in) }) {
			return nil
		}
		resumes = resumes || !handler.Dominates(block)
		return normalSuccs(block)
	})
	return resumes
}
