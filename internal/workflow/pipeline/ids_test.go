package pipeline

import (
	"slices"
	"strings"
	"testing"
)

func TestIDsFollowTheirLoops(t *testing.T) {
	var registry idRegistry
	// A loop is "file function header body", with a trailing "!" when it is refused.
	for _, step := range []struct {
		change string
		loops  []string
		want   []int
	}{
		{"first analysis", []string{"a f h1 b1 !", "a f h1 b1", "a g h2 b2"}, []int{0, 1, 2}},
		{"a loop is added above", []string{"a f h0 b0", "a f h1 b1 !", "a f h1 b1", "a g h2 b2"}, []int{3, 0, 1, 2}},
		{"one is removed and one refused", []string{"a f h1 b1 !", "a f h1 b1", "a g h2 b2 !"}, []int{0, 1, 2}},
		{"a body is edited and the removed one returns", []string{"a f h0 b0", "a g h2 edited"}, []int{3, 2}},
		{"a function is renamed", []string{"a renamed h2 edited"}, []int{2}},
		{"another file has the same loop", []string{"b renamed h2 edited"}, []int{4}},
		{"a file is renamed", []string{"c renamed h2 edited"}, []int{4}},
	} {
		var loops []identity
		for _, loop := range step.loops {
			f := strings.Fields(loop)
			loops = append(loops, identity{f[0], f[1], f[2], f[3]})
		}
		suggested := func(i int) bool { return !strings.HasSuffix(step.loops[i], "!") }
		if got := registry.assign(loops, suggested, func(file string) bool { return file == "a" }); !slices.Equal(got, step.want) {
			t.Errorf("%s: got %v, want %v", step.change, got, step.want)
		}
	}
}
