package main

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"lathe/forwarder"
	"lathe/internal/frontend/tools"
	pt "lathe/internal/testutil/projecttest"
)

func TestToolListSuitsEveryClient(t *testing.T) {
	t.Parallel()
	s := newSite(t, pt.Env(t), t.TempDir())
	a := s.startAgent()
	list := pt.Must(a.ListTools(t.Context(), nil))
	if size := len(pt.Must(json.Marshal(list))); len(list.Tools) != len(tools.All()) || size >= 28_000 {
		t.Errorf("there are %d tools in %d bytes", len(list.Tools), size)
	}
	for _, tool := range list.Tools {
		schema := tool.InputSchema.(object)
		if schema["type"] != "object" || !regexp.MustCompile(`^[a-z0-9_]{1,50}$`).MatchString(tool.Name) {
			t.Errorf("%s takes a %v", tool.Name, schema["type"])
		}
		checkSchema(t, tool.Name, schema)
		_, hasPath := schema["properties"].(object)["project_path"]
		isQuery := regexp.MustCompile(`^(get|list|explain|compare|tesseron__list|tesseron__read)_`).MatchString(tool.Name)
		if hasPath != slices.Contains(schema["required"].([]any), "project_path") || tool.Annotations.ReadOnlyHint != isQuery {
			t.Errorf("%s requires %q, with %+v", tool.Name, schema["required"], tool.Annotations)
		}
	}

	for set, hidden := range map[string]string{"all": "", "analysis": "set_compile_script", "readonly": "gather_data"} {
		a := s.startAgent("--tools", set)
		if n := len(a.InitializeResult().Instructions); n == 0 || n > 2048 {
			t.Errorf("the instructions for %s have %d characters", set, n)
		}
		offered := map[string]bool{}
		for tool := range a.Tools(t.Context(), nil) {
			offered[tool.Name] = true
		}
		if offered[hidden] || !offered["get_project_status"] || offered["gather_data"] == (set == "readonly") {
			t.Errorf("%s offers %v", set, offered)
		}
	}
}

// checkSchema allows only the forms that every client accepts.
func checkSchema(t *testing.T, where string, schema object) {
	keywords := []string{"type", "description", "default", "enum", "minimum", "maximum", "items", "properties", "required", "additionalProperties"}
	for keyword := range maps.Keys(schema) {
		if !slices.Contains(keywords, keyword) {
			t.Errorf("%s uses %s", where, keyword)
		}
	}
	items, hasItems := schema["items"].(object)
	if kind, single := schema["type"].(string); !single || hasItems != (kind == "array") {
		t.Errorf("%s is %v", where, schema)
	} else if hasItems {
		checkSchema(t, where+"[]", items)
	}
	properties, _ := schema["properties"].(object)
	for name, property := range properties {
		if about, _ := property.(object)["description"].(string); about == "" {
			t.Errorf("%s.%s has no description", where, name)
		}
		checkSchema(t, where+"."+name, property.(object))
	}
}

func TestGivingUpEndsTheBuild(t *testing.T) {
	for name, giveUp := range map[string]func(agent, context.CancelFunc) error{
		"cancellation": func(_ agent, cancel context.CancelFunc) error { cancel(); return nil },
		"end of input": func(a agent, _ context.CancelFunc) error { return a.stdin.Close() },
		"SIGTERM":      func(a agent, _ context.CancelFunc) error { return a.process.Process.Signal(syscall.SIGTERM) },
	} {
		t.Run(name, func(t *testing.T) {
			inEachMode(t, func(t *testing.T, mode string) {
				g := newGate(t)
				a := g.startIn(mode)
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				end := a.begin(ctx, "gather_data", runConfig)
				a.progress.await(t, "building")
				g.builds()
				pt.Check(t, giveUp(a, cancel))
				if end().err == nil {
					t.Error("the call succeeded")
				}
				g.checkCleanedUp()
			})
		})
	}
}

func TestAPanicFailsOnlyItsCall(t *testing.T) {
	inEachMode(t, func(t *testing.T, mode string) {
		a := newSite(t, pt.Env(t).With(withTestTools, "1"), t.TempDir()).startIn(mode)
		a.expect("panic", nil, mode, "a fault in lathe: boom")
		a.expect("get_project_status", nil, mode, succeeded)
	})
}

func TestAJobEndsWithTheProcessThatRunsIt(t *testing.T) {
	inEachMode(t, func(t *testing.T, mode string) {
		g := newGate(t)
		first := g.startIn(mode)
		first.expect("gather_data", object{"config_name": "run", "background": true}, mode, `"job_id":1`)
		g.builds()
		first.expect("get_project_status", nil, mode, `"state":"running"`, "building", "wait_seconds")
		first.leave()

		second := g.startAgent()
		second.awaitMode(mode)
		if mode == forwarder.InProcess {
			second.expect("get_project_status", nil, mode, `"state":"interrupted"`, "call gather_data again")
			g.checkCleanedUp()
			return
		}
		end := second.begin(t.Context(), "get_project_status", object{"wait_seconds": 600})
		second.progress.await(t, "building")
		g.open()
		end().check(t, mode, `"state":"finished"`, `"suggestions_found":1`)
	})
}

func TestCallsTakeTurnsBetweenProcesses(t *testing.T) {
	t.Parallel()
	g := newGate(t)
	daemon, forwarded, alone := g.startDaemon(), g.connectAgent(), g.site
	alone.port = reservePort(t)
	local := alone.startAgent()

	gathered := forwarded.begin(t.Context(), "gather_data", runConfig)
	g.builds()
	created := local.begin(t.Context(), "create_execution_configuration", object{"config_name": "next", "script_body": "true"})
	local.progress.await(t, fmt.Sprintf("waiting for gather_data in process %d, which is changing %s", daemon.Process.Pid, g.dir))
	forwarded.expect("get_project_status", nil, forwarder.Daemon, `"configurations":["run"]`)
	g.open()
	gathered().check(t, forwarder.Daemon, succeeded)
	created().check(t, forwarder.InProcess, succeeded)

	other := pt.New(t, nil, "true", "true")
	other.Env = g.env
	unlock := pt.Must(other.LockCPUs(t.Context(), nil))
	tuned := forwarded.begin(t.Context(), "run_auto_tuning", object{"config_name": "run", "suggestion_ids": 1})
	forwarded.progress.await(t, "which is timing "+other.Root)
	if strings.Contains(forwarded.progress.String(), "measuring") {
		t.Error("it measured out of turn")
	}
	unlock()
	tuned().check(t, forwarder.Daemon, `"outcome":"valid"`)
}
