package releasetest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	pt "lathe/internal/testutil/projecttest"
	"lathe/sdk/go/tesseron"
	"lathe/sdk/go/wire"
)

const (
	buildScript = `"script_body": "$CC $CFLAGS main.c other.c -o prog"`
	// timedScript reports its own time, so that the tuner's choice does not depend on the machine.
	timedScript = `"script_body": "./prog 9; t=$((8 + 8 * $(grep -c pragma main.c))); grep -A1 pragma main.c | grep -q '{$' && t=$((t - 12)); grep -q 'mean.*schedule' main.c && t=$((t - 2)); echo \"<DP_EXEC_TIME>$t</DP_EXEC_TIME>\""`
	small       = `"config_name": "small"`
)

func program(t *testing.T) map[string]string {
	return map[string]string{"main.c": pt.Read(t, "testdata/main.c"), "other.c": pt.Read(t, "testdata/other.c")}
}

func analysed(t *testing.T) agent {
	a := newAgent(t, program(t))
	a.about("initialize_discopop_directory", "")
	a.about("set_compile_script", buildScript)
	a.about("create_execution_configuration", small+`, "script_body": "./prog 3000"`)
	a.about("gather_data", small)
	return a
}

// each makes a call for each list of arguments.
func (a agent) each(tool string, arguments ...string) {
	for _, members := range arguments {
		a.about(tool, members)
	}
}

func (a agent) addTimedConfiguration() {
	a.about("create_execution_configuration", `"config_name": "timed", `+timedScript)
	a.shell(`echo '{"enabled": true}' >.discopop/project/configs/timed/execution_time.json`)
}

func TestSetupAnswers(t *testing.T) {
	a := newAgent(t, program(t))
	a.about("get_project_status", "")
	a.call("get_project_status", `"project_path": "missing"`)
	a.call("get_project_status", "")
	a.about("get_project_status", `"unknown": 1`)
	a.about("get_configurations", "")
	a.about("set_compile_script", buildScript)
	a.each("initialize_discopop_directory", `"reset": true`, `"base_cc": "clang", "base_cxx": "clang++", "cflags": "-O1", "cxxflags": "-O1"`, "")
	a.about("get_project_status", "")
	a.about("set_compile_script", buildScript)
	a.each("create_execution_configuration", small+`, "script_body": "./prog 9", "validate_script_body": "true"`,
		`"config_name": "failing", "script_body": "echo out; echo wrong >&2; exit 3"`, `"config_name": "../x", "script_body": "true"`)
	a.each("set_compile_script", buildScript+`, "purpose": "validate"`, buildScript+", "+small, buildScript+`, "purpose": "validate", `+small)
	a.about("get_configurations", "")
	a.about("get_project_status", "")
	a.about("get_execution_results", "")
	for _, tool := range []string{"get_parallelization_patches", "get_hotspots", "compare_side_effects"} {
		a.about(tool, "")
	}
	a.each("manage_patches", `"action": "list"`, `"action": "apply", "suggestion_ids": ["1"]`)
	a.each("gather_data", `"config_name": "none"`, `"config_name": "failing"`, small+`, "hotspot_config_names": ["failing"]`)
	a.about("set_compile_script", `"script_body": "seq 2000; $CC -Dmean=1 main.c"`)
	a.about("gather_data", `"config_name": "failing"`)
	a.about("set_compile_script", `"script_body": "sleep 60"`)
	a.about("gather_data", `"config_name": "failing", "timeout_seconds": 1`)
	a.each("get_execution_results", "", `"failed_only": true, "include_output": true`, small+`, "script": "execute.sh"`)
	a.each("delete_execution_configuration", `"config_name": "failing"`, `"config_name": "failing"`)
	a.about("initialize_discopop_directory", `"reset": true`)
}

func TestQueryAnswers(t *testing.T) {
	a := analysed(t)
	a.about("gather_data", small)
	a.about("get_project_status", "")
	a.each("get_parallelization_patches", "", `"detail": "summary"`, `"limit": 1`, `"pattern_id": "1"`, `"pattern_ids": ["1", "2"], "file_path": "main.c"`,
		`"pattern_id": "99"`, `"pattern_id": "99", "detail": "summary"`, `"file_path": "none.c"`)
	const main = `"file_path": "main.c", `
	a.each("explain_parallelization", main+`"start_line": 12`, main+`"start_line": 26`, main+`"start_line": 1, "end_line": 42`, main+`"start_line": 1`,
		`"file_path": "other.c", "start_line": 1`, main+`"start_line": 9, "end_line": 1`)
	a.each("get_hotspots", "", `"hotness": ["YES", "MAYBE", "NO"]`, `"region_type": "function", "limit": 1`, `"file_path": "other.c", "region_type": "loop"`)
	a.each("get_data_dependencies", main+`"start_line": 26, "end_line": 27`, main+`"start_line": 11, "end_line": 42`, main+`"start_line": 1, "end_line": 2`,
		main+`"start_line": 26, "end_line": 32, "var_name": "a"`, main+`"start_line": 19, "end_line": 20, "dep_types": ["RAW"], "directions": ["intra_region"]`)
	a.each("get_side_effects", `"function": "main"`, `"function": "fill"`, `"function": "add"`, `"function": "never"`, `"function": "pure"`, `"function": "none"`,
		`"function": "pure", "file_path": "main.c", "line": 9`, `"function": "main", "access": "write", "kinds": ["global"], "var_name": "a", "include_callees": false`)
	a.about("compare_side_effects", "")
	a.about("gather_data", small+`, "force": true`)
	a.about("compare_side_effects", "")

	a.shell(`sed -i 's/to\[i\] = pure(i);/to[i] = unused = (unused * 3 + pure(i)) % 5;/; s/^void never.*/void fresh(void) {}/' main.c
		sed -i 's/calls++;/int say(const char *); say("");/' other.c`)
	for _, tool := range []string{"get_project_status", "get_parallelization_patches", "get_hotspots"} {
		a.about(tool, "")
	}
	a.about("explain_parallelization", main+`"start_line": 12`)
	a.about("get_data_dependencies", main+`"start_line": 12, "end_line": 13`)
	a.about("get_side_effects", `"function": "fill"`)
	a.about("create_execution_configuration", `"config_name": "extra", "script_body": "./prog 5"`)
	a.about("create_execution_configuration", `"config_name": "large", "script_body": "./prog 200000000"`)
	const all = small + `, "extra_config_names": ["extra"], "hotspot_config_names": ["large"]`
	a.about("gather_data", all)
	a.shell(`sed -i s/say/puts/g other.c`)
	a.each("gather_data", all, all)
	a.each("compare_side_effects", "", `"function": "fill"`, `"function": "none"`)
	a.about("get_hotspots", "")
	a.about("get_parallelization_patches", "")
	a.about("get_project_status", "")
}

func TestPatchAndTuningAnswers(t *testing.T) {
	a := analysed(t)
	const apply, rollback, timed = `"action": "apply", "suggestion_ids": `, `"action": "rollback", "suggestion_ids": `, `"config_name": "timed"`
	a.each("manage_patches", `"action": "apply"`, `"action": "load"`, `"action": "clear"`, apply+`["99"]`, apply+`["1", "99"]`, apply+`[1, 2]`, apply+`"2"`,
		`"action": "list"`, rollback+`["2", "3"]`, rollback+`["1", "99"]`, apply+`["1"]`, `"action": "clear"`, `"action": "load"`)
	a.about("get_project_status", "")
	a.about("get_parallelization_patches", `"pattern_id": "1"`)
	a.about("gather_data", small)
	a.addTimedConfiguration()
	a.each("run_auto_tuning", timed+`, "algorithm": "none"`, timed+`, "threads": 2`, timed+`, "threads": 2, "suggestion_ids": ["1"]`,
		timed+`, "threads": 2, "algorithm": "independent", "apply": true, "launcher": "env"`)
	a.about("get_project_status", "")
	a.about("get_execution_results", timed)
	a.about("create_execution_configuration", `"config_name": "changing", "script_body": "./prog 9; wc -l main.c"`)
	a.about("run_auto_tuning", `"config_name": "changing", "threads": 2, "suggestion_ids": ["1"], "apply": true`)
	a.shell(`sed -i 's/= pure(i);/= pure(i + 1);/; s/\(reduction(+:mean)\)/\1 nowait/' main.c`)
	a.each("manage_patches", apply+`["1"]`, `"action": "clear"`)
	a.shell(`sed -i 's/ nowait//' main.c`)
	a.about("run_auto_tuning", timed+`, "threads": 2, "suggestion_ids": ["1"]`)
	a.about("initialize_discopop_directory", `"reset": true`)
}

func TestJobAnswers(t *testing.T) {
	a := analysed(t)
	a.about("gather_data", small+`, "force": true, "background": true`)
	a.about("get_project_status", `"job_id": 1, "wait_seconds": 300`)
	a.about("create_execution_configuration", `"config_name": "slow", "script_body": "sleep 600"`)
	a.about("run_auto_tuning", `"config_name": "slow", "background": true`)
	a.each("get_project_status", "", `"cancel_job": true`, `"job_id": 9`)
	a.about("create_execution_configuration", `"config_name": "failing", "script_body": "exit 1"`)
	a.about("gather_data", `"config_name": "failing", "background": true`)
	a.about("get_project_status", `"wait_seconds": 300`)
}

func TestBuildAndAssemblyAnswers(t *testing.T) {
	const manifest, test = "[package]\nname = \"p\"\nversion = \"0.1.0\"\nedition = \"2021\"\n", "#[test]\nfn sums() { assert_eq!(1 + 1, 3); }\n#[test]\nfn passes() {}\n"
	a := newAgent(t, map[string]string{
		"good/Cargo.toml": manifest, "good/src/lib.rs": "fn unused() {}\n" + test,
		"bad/Cargo.toml": manifest, "bad/src/lib.rs": "pub fn f() -> i32 { \"text\" }\n",
		"make/Makefile": "all:\n\tcc -Wall -c a.c\nlink:\n\tcc b.c\n", "make/a.c": "int f(void) { int unused; return x; }\n", "make/b.c": "int g(void);\nint main(void) { return g(); }\n",
		"cmake/CMakeLists.txt": "cmake_minimum_required(VERSION 3.13)\nproject(p NONE)\nenable_testing()\nadd_test(NAME fails COMMAND false)\nadd_test(NAME passes COMMAND true)\n",
	})
	a.call("cargo", `"command": "build", "args": ["--offline"], "directory": "good"`)
	a.call("cargo", `"command": "test", "args": ["--offline", "--lib"], "directory": "good", "output_type": "test_failures", "timeout_seconds": 600`)
	a.call("cargo", `"command": "check", "args": ["--offline"], "directory": "bad"`)
	a.call("cargo", `"command": "build", "directory": "none"`)
	a.call("build", `"directory": "make"`)
	a.call("build", `"directory": "make", "args": ["link"]`)
	a.call("build", `"directory": "cmake"`)
	a.call("build", `"directory": "cmake", "output_type": "test_failures"`)
	a.call("build", `"command": "echo", "args": ["done"]`)
	a.call("build", `"command": "sleep", "args": ["60"], "timeout_seconds": 1`)
	const code = `"code": "int f(int n) { return n * n; }", "options": "-O2"`
	for _, members := range []string{code, code + `, "compiler": "local", "language": "c", "function": "f", "source_lines": true, "remarks": true`,
		code + `, "compare_options": "-O0", "offset": 1`, `"code": "wrong", "options": "-O2"`, `"file_path": "make/b.c"`, ""} {
		a.call("get_assembly", members)
	}
	a.call("list_compilers", "")
	a.call("list_compilers", `"query": "gcc", "language": "c"`)
}

func TestApplicationAnswers(t *testing.T) {
	a, codes := newAgent(t, nil), make(chan string, 10)
	a.call("tesseron__list_actions", "")
	host := tesseron.New(tesseron.App{ID: "counter", Name: "Counter"}, tesseron.Options{ManifestDir: wire.InstancesDir(a.home), OnEvent: func(e tesseron.Event) {
		if e.Kind == tesseron.Welcomed {
			codes <- e.ClaimCode
		}
	}})
	type amount struct {
		By int `json:"by"`
	}
	pt.Check(t, errors.Join(
		tesseron.AddAction(host, tesseron.Action{Name: "add", Description: "Add."}, func(_ context.Context, _ *tesseron.Call, in amount) (amount, error) { return in, nil }),
		host.AddResource(tesseron.Resource{Name: "count", Description: "The count.", Read: func(context.Context) (any, error) { return amount{1}, nil }}),
		host.Listen(),
	))
	defer func() { pt.Check(t, host.Close()) }()
	eventually(t, "the application is found", func() bool { return a.ask("tesseron__list_pending_claims", nil)["next_step"] != nil && len(codes) > 0 })
	a.call("tesseron__list_pending_claims", "")
	a.call("tesseron__claim_session", `"code": "wrong"`)
	a.note("tesseron__claim_session", "tesseron__claim_session with the code", a.ask("tesseron__claim_session", object{"code": <-codes}))
	a.call("tesseron__list_actions", "")
	a.call("tesseron__list_actions", `"app_id": "counter", "action": "add"`)
	a.call("tesseron__invoke_action", `"app_id": "counter", "action": "add", "args": {"by": 2}`)
	a.call("tesseron__invoke_action", `"app_id": "counter", "action": "add", "args": {"by": "x"}`)
	a.call("counter__add", `"by": 2`)
	a.call("tesseron__read_resource", `"app_id": "counter", "name": "count"`)
	a.call("tesseron__read_resource", `"app_id": "counter", "name": "none"`)
}

func TestCommandLine(t *testing.T) {
	u, tr := newUser(t, program(t)), newTranscript(t)
	for _, line := range []string{
		"--version", "-v", "none", "explain", "hotspots", "analyze . --args 3000 --tune-args 9 --json", "analyze", "analyse --json",
		"explain main.c:26", "explain main.c:26:3: --json", "explain main.c --json", "explain none.c:1", "hotspots", "hotspots --json -C .",
		"patches", "patches 1 --json", "patches --summary --json", "deps main.c:26", "deps main.c:26-27 --type RAW --direction intra_region --var a --json",
		"effects fill", "effects fill --json", "effects pure", "asm other.c", "asm other.c --json", "report -o report.html",
		"apply 1 --json", "apply 1", "apply 2 99", "apply 99", "parallelize . --args 9", "rollback", "rollback main.c", "parallelize . --args 9", "tune --ids 99",
		"call", "call get_project_status", `call manage_patches '{"action": "list"}'`, "call none", "cache stats", "cache clear", "completion bash",
		"--setup claude_code", "--verify claude_code", "--verify codex", "--status",
	} {
		code, stdout, _ := u.run(line)
		answer := decode(stdout)
		if answer["exit_status"] = code; stdout == "" {
			delete(answer, "text")
		}
		tr.note(strings.Fields(line)[0], "lathe "+line, answer)
	}
	u.expect("-v", 0, "lathe version")
}

func TestRoutes(t *testing.T) {
	u, tr, port := newUser(t, nil), newTranscript(t), freePort(t)
	u.serve("--http --http-port "+port, port)
	// The port is open before the token is written, and the first answer comes after.
	pt.Check(t, pt.Must(http.DefaultClient.Do(pt.Must(http.NewRequestWithContext(t.Context(), http.MethodGet, "http://127.0.0.1:"+port, nil)))).Body.Close())
	token := strings.TrimSpace(u.shell(`cat "$LATHE_HOME"/*token*`))
	for _, line := range []string{
		"GET /capabilities ", `POST /tool/get_project_status {"project_path": "."}`, "POST /tool/get_project_status {}", "POST /tool/none {}", "GET /tool/build ",
		`POST /message {"type": "note", "sessionId": "s", "data": 1}`, "POST /message x", "GET /sse?code=int%20x;&options=-O2&sessionId=s ", "GET /sse?code=wrong&options=-O2 ",
	} {
		parts := strings.SplitN(line, " ", 3)
		request := pt.Must(http.NewRequestWithContext(t.Context(), parts[0], "http://127.0.0.1:"+port+parts[1], strings.NewReader(parts[2])))
		request.Header.Set("Authorization", "Bearer "+token)
		response := pt.Must(http.DefaultClient.Do(request))
		body := string(pt.Must(io.ReadAll(response.Body)))
		pt.Check(t, response.Body.Close())
		answer := decode(body)
		for i, event := range strings.Split(body, "event: ")[1:] {
			name, data, _ := strings.Cut(event, "\ndata: ")
			answer[fmt.Sprint(i, " ", name)] = decode(data)
		}
		if tools, _ := answer["tools"].([]any); tools != nil {
			answer["tools"] = tools[:1] // TestTools has them all.
		}
		answer["http_status"] = response.StatusCode
		tr.note(parts[1], line, answer)
	}
}
