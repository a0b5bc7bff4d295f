package tools

import (
	"fmt"
	"slices"
)

// Set is the part of the registry that a session is offered. The zero Set is all of it.
type Set string

// The sets.
const (
	AllTools Set = "all"
	// AnalysisTools leaves the project's scripts and settings to the user.
	AnalysisTools Set = "analysis"
	ReadOnlyTools Set = "readonly"
)

// ParseSet reads the value of --tools.
func ParseSet(name string) (Set, error) {
	if !slices.Contains([]Set{AllTools, AnalysisTools, ReadOnlyTools}, Set(name)) {
		return "", fmt.Errorf("choose %s, %s or %s", AllTools, AnalysisTools, ReadOnlyTools)
	}
	return Set(name), nil
}

// Offers reports whether a tool belongs to the set.
func (s Set) Offers(tool Tool) bool {
	switch s {
	case AnalysisTools:
		return !tool.setup
	case ReadOnlyTools:
		return tool.Annotations.ReadOnly && !tool.Live // Even looking for applications takes them from other gateways.
	default:
		return true
	}
}

// Instructions tells an agent how the set's tools fit together.
func (s Set) Instructions() string {
	switch s {
	case AnalysisTools:
		return instructions + "\n\nHere the setup tools are hidden: the user keeps the scripts."
	case ReadOnlyTools:
		return instructions + "\n\nHere only the tools that read are offered: the user does the rest."
	default:
		return instructions
	}
}

// forSetup marks a tool that changes a project's scripts or settings.
func forSetup(tool Tool) Tool {
	tool.setup = true
	return tool
}
