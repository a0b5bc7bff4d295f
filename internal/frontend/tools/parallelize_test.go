package tools

import (
	"encoding/json"
	"strings"
	"testing"

	"lathe/internal/frontend/answer"
	pt "lathe/internal/testutil/projecttest"
)

func TestParallelizeInOneCall(t *testing.T) {
	t.Parallel()
	// The program reports the same time with any pragma, so that the outcome does not depend on the machine.
	failing := strings.Replace(program, "sum);\n", "sum);\n  puts(\"<DP_EXEC_TIME>100</DP_EXEC_TIME>\");\n  return 3;\n", 1)
	dir := pt.Dir(t, map[string]string{"main.c": failing, ".discopop/project/configs/parallelize_tune/execution_time.json": `{"enabled": true}`})
	s := session{T: t, caller: Call{Env: pt.Env(t), Dir: dir}, call: callUncompared}
	s.expect("parallelize", object{"path": "main.c", "allow": []string{"anything"}}, "message", "~random_streams")
	s.expect("parallelize", object{"path": "main.c"}, "status", "error", "message", "~exit_status")
	s.expect("parallelize", object{"path": "main.c", "exit_status": []int{3}, "apply": true},
		"speedup", "1", "conclusive", "true", "diff", "", "suggestion_ids", "[]", "blocked.0.file", "main.c", "blocked.0.line", "7")
	if got := pt.Read(t, s.caller.Dir+"/main.c"); got != failing {
		t.Errorf("the source became %s", got)
	}

	host := NewHost(All(), nil)
	defer host.Close()
	s.call = func(t *testing.T, caller Call, name string, arguments json.RawMessage) Answer {
		return host.Run(t.Context(), caller, name, arguments)
	}
	s.expect("parallelize", object{"path": ".", "exit_status": []int{3}, "background": true}, "status", "started", "job_id", "1")
	s.expect("get_project_status", object{"wait_seconds": 600}, "job.state", "finished", "job.result.speedup", "1")
}

func TestALongDiffIsCutAtALine(t *testing.T) {
	for _, line := range []string{"+ a[i] = 0;\n", "+\x01\x02\t\"<é>\"\n"} {
		result := &answer.Parallelized{Diff: strings.Repeat(line, 2000)}
		cutDiff(result)
		result.Status, result.Remarks = answer.Success, result.In(Wording)
		if size := len(encode(result)); size >= 6000 || size < 5000 || !result.DiffTruncated || !strings.HasSuffix(result.Diff, line) {
			t.Errorf("the answer has %d bytes: %s", size, encode(result))
		}
	}
	short := &answer.Parallelized{Diff: "+ a\n"}
	if cutDiff(short); short.Diff != "+ a\n" || short.DiffTruncated {
		t.Errorf("got %+v", short)
	}
}

func TestSuggestionsAsLines(t *testing.T) {
	t.Parallel()
	s := analysedSession(t)
	lines := func(arguments string) string {
		return s.call(t, s.caller, "get_parallelization_suggestions", json.RawMessage(`{"project_path": "."`+arguments+`}`)).Text
	}
	if got := lines(""); !strings.HasPrefix(got, "Estimate") || strings.Count(got, " src/main.c:") != 2 || strings.Count(got, "| proved") != 2 {
		t.Errorf("got %s", got)
	}
	if got := lines(`, "limit": 1, "file_path": "src/main.c"`); strings.Count(got, " src/main.c:") != 1 {
		t.Errorf("with a limit, got %s", got)
	}
	s.expect("get_parallelization_suggestions", object{"file_path": "none.c"}, "status", "error")
}
