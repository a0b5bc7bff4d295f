//go:build long

package enginetest

import "testing"

func TestSuggestionsHoldWhenOptimizedAndUnderGCC(t *testing.T) {
	forEachCase(t, func(t *testing.T, c labelledCase) {
		if plain := c.shell(c.env, buildCommand(c.name, c.clang.CC, c.clang.CXX, "-O1")+"; ./prog"); plain != c.output {
			t.Errorf("the instrumented program printed\n%s\nand the plain one\n%s", c.output, plain)
		}
		c.checkSuggestions(t, buildCommand(c.name, "gcc", "g++", "-O1 -fopenmp"), "2", "7")
		c.checkSuggestions(t, c.raceBuild("-O1"), "2", "7")
	})
}
