package cpptest

import (
	"strings"
	"testing"

	"lathe/internal/tesseron/conformance"
	"lathe/internal/testutil/conformancetest"
	pt "lathe/internal/testutil/projecttest"
)

const conformanceHost, threadedHost = "tests/conformance-host", "tests/threaded-host"

func TestLibrary(t *testing.T) { plain.test(t) }

// test runs everything that every build must pass.
func (v *variant) test(t *testing.T) {
	v.dir(t)
	for name, test := range map[string]func(*testing.T){
		"units": func(t *testing.T) {
			if output := run(t, v.program(t, "tests/unit-tests")); strings.Contains(output, " 0 tests") {
				t.Error(output)
			}
		},
		"conformance": func(t *testing.T) { conformancetest.Run(t, v.program(t, conformanceHost)) },
		"edges": func(t *testing.T) {
			conformancetest.Play(t, pt.Must(conformance.Load("testdata")), v.program(t, threadedHost))
		},
		"storm":         v.testStorm,
		"sizes":         v.testSizes,
		"nesting":       v.testNesting,
		"slow reader":   v.testSlowReader,
		"waiting dials": v.testWaitingDials,
		"goodbye":       v.testGoodbye,
		"todo":          v.testTodoExample,
		"prompts":       v.testPromptsExample,
	} {
		t.Run(name, test)
	}
}
