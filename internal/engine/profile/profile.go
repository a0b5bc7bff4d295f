// Package profile is what an instrumented build and its runs recorded.
//
// A context is a function reached by one chain of calls; a call to a function that is
// already on the chain reuses its context. An access is a site in a context. A dependency
// orders two accesses to one location, and is carried by a loop when they lie in
// different iterations of one run of that loop.
package profile

import (
	"lathe/internal/engine/ir"
	"lathe/internal/engine/probe"
	"lathe/internal/workspace/wrapper"
)

// Profile merges all the processes of a run. It is not safe for concurrent use.
type Profile struct {
	// Root is the folder from which Unit.Files counts.
	Root    string
	Modules []*Module
	// Uninstrumented are the units that were compiled without hooks.
	Uninstrumented []wrapper.Unit
	// Contexts lists callers before their callees.
	Contexts     []*Context
	Dependencies []Dependency
	// FileDependencies order two calls that open files of one name, at least once for writing.
	FileDependencies []Dependency
	// RanBlocks holds the blocks of the project's own loops that ran.
	RanBlocks map[*ir.Block]bool
	// OnOtherThreads holds the functions that ran on a thread that was not recorded.
	OnOtherThreads map[*ir.Function]bool
	// Work estimates the instructions of the whole run.
	Work uint64
	// HasGaps is set when recording paused to keep a budget. Work is then extrapolated, and all else is what was seen.
	HasGaps bool

	contextsOf map[*ir.Function][]*Context
}

// Context is a function in one calling context.
type Context struct {
	Function *ir.Function
	// Parent and Call are nil for main and for static constructors.
	Parent  *Context
	Call    *ir.Instr
	Entries uint64
	// Recursive marks a context that was also entered from itself or its callees.
	Recursive bool
	// Cycle is the outermost context of the recursion that this one takes part in, or nil.
	Cycle *Context
	// Work includes callees, also recursive ones.
	Work  uint64
	Calls map[*ir.Instr]*CallRun
	Loops map[*ir.Loop]*LoopRun
	// Accessed holds the instructions whose own accesses were observed.
	Accessed map[*ir.Instr]bool

	// scale is how many entries each recorded one stands for. unseenWork is that of its skipped recursion and library loops.
	scale      float64
	unseenWork uint64
}

// CallRun is what one call did in one context.
type CallRun struct {
	// Made is counted only where the callee may have no hooks.
	// Entered counts entries into functions that have them.
	Made, Entered uint64
	Callees       []*Context
}

// LoopRun is what one loop did in one context.
type LoopRun struct {
	Context *Context
	Loop    *ir.Loop
	// Finished counts the entries that ended through a for loop's condition.
	Entries, Finished uint64
	// Longest is the most iterations of one entry.
	Iterations, Longest uint64
	// Work includes inner loops and callees, and counts what lies under a recursive call once.
	Work uint64
	Gaps

	// recursionTicks is how far the runtime's clock went within recursive calls under the loop.
	recursionTicks uint64
}

// Access is a site in a context. The zero value stands for the program's initial data.
type Access struct {
	Context *Context
	*probe.Site
}

// DependencyType is RAW, WAR or WAW.
type DependencyType uint8

// The types, numbered as by the runtime.
const (
	RAW DependencyType = iota + 1
	WAR
	WAW
)

func (t DependencyType) String() string { return [...]string{RAW: "RAW", WAR: "WAR", WAW: "WAW"}[t] }

// Dependency orders two accesses. The source of a RAW or WAW may also be a birth or initial data.
// The source of a WAR is the last read, even when an earlier one made a loop carry it.
type Dependency struct {
	Type         DependencyType
	Source, Sink Access
	// Carrier is nil when no loop separates the two.
	Carrier *LoopRun
	// Recursion is the context whose recursive entry separates the two, or nil.
	Recursion *Context
}

// ContextsOf returns those in which a function ran.
func (p *Profile) ContextsOf(f *ir.Function) []*Context { return p.contextsOf[f] }
