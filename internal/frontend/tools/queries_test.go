package tools

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	pt "lathe/internal/testutil/projecttest"
)

const shop = `#include <cstdio>
#include <cstdlib>
static int visits;
struct Stock { int items[64]; int total; };
static void fill(int *dst, int n, int lag) {
  for (int i = 1; i < n; i++)
    dst[i] = dst[i - lag] + i;
}
static void restock(Stock &stock, int lag) {
  fill(stock.items, 64, lag);
  stock.total = 1;
}
static int price(int x) { return 2 * x; }
static int price(double x) { return static_cast<int>(x); }
static void mark(int *out) {
  for (int k = 0; k < 64; k++)
    out[k] = price(k);
}
void audit() { visits++; }
int main(int argc, char **argv) {
  static Stock stock;
  restock(stock, argc > 1 ? std::atoi(argv[1]) : 0);
  mark(stock.items);
  std::printf("%d\n", stock.items[9] + price(0.5));
}
`

// sessionWith has a project of one C++ file, and the configurations given as pairs of name and script.
func sessionWith(t *testing.T, source string, configs ...string) session {
	s := newSession(t)
	s.source = filepath.Join(s.caller.Dir, "shop.cpp")
	s.edit(source)
	s.expect("initialize_discopop_directory", nil, "status", "success")
	s.expect("set_compile_script", object{"script_body": "$CXX $CXXFLAGS shop.cpp -o prog"}, "status", "success")
	for i := 0; i < len(configs); i += 2 {
		s.expect("create_execution_configuration", object{"config_name": configs[i], "script_body": configs[i+1]}, "status", "success")
	}
	return s
}

func (s session) edit(source string) { pt.Check(s, os.WriteFile(s.source, []byte(source), 0o600)) }

func TestDependencyAndEffectQueries(t *testing.T) {
	s := sessionWith(t, shop, "run", "./prog", "lagged", "./prog 1", "idle", "true")
	s.expect("get_side_effects", object{"function": "fill"}, "status", "error", "message", "~gather_data")
	s.expect("get_hotspots", nil, "status", "success", "num_regions", "0", "next_step", "~gather_data")
	s.expect("gather_data", object{"config_name": "run"}, "suggestions_found", "2")
	s.expect("compare_side_effects", nil, "message", "~only one analysis")

	s.expect("gather_data", object{"config_name": "run", "extra_config_names": []string{"idle"}}, "message", "~configuration idle: no instrumented program ran")
	s.expect("gather_data", object{"config_name": "run", "extra_config_names": []string{"lagged"}}, "suggestions_found", "1")
	s.expect("gather_data", object{"config_name": "run", "extra_config_names": "lagged,run"}, "steps.profiling.status", "skipped")
	s.expect("explain_parallelization", object{"file_path": "shop.cpp", "start_line": 6}, "regions.0.outcome", "rejected", "regions.0.evidence.entries", "2")

	lines := func(start, end int, more object) object {
		more["file_path"], more["start_line"], more["end_line"] = "shop.cpp", start, end
		return more
	}
	s.expect("get_data_dependencies", lines(6, 7, object{"var_name": "stock"}),
		"incoming_excluded_due_to_var_name_filter", "true", "dependencies.incoming", "[]",
		"dependencies.intra_region.0.dep_type", "RAW", "dependencies.intra_region.0.var_name", "dst", "dependencies.intra_region.0.carried_by", "[6]",
		"dependencies.intra_region.1.dep_type", "WAR", "dependencies.intra_region.1.carried_by", "<nil>", "dependencies.outgoing.0.sink", "17")
	s.expect("get_data_dependencies", lines(24, 24, object{"dep_types": "RAW"}), "num_dependencies", "1",
		"dependencies.incoming.0.source", "17", "dependencies.incoming.0.var_name", "stock", "dependencies.incoming.0.member", "items")
	s.expect("get_data_dependencies", lines(7, 7, object{"directions": "Incoming", "dep_types": "raw"}),
		"dependencies.incoming.0.source", "5", "dependencies.incoming.0.origin", "static", "dependencies.outgoing", "[]")
	s.expect("get_data_dependencies", lines(1, 2, object{}), "num_dependencies", "0", "next_step", "~Nothing matches")
	s.expect("get_data_dependencies", lines(7, 6, object{}), "message", "~swap")
	s.expect("get_data_dependencies", lines(6, 7, object{"dep_types": "RAR"}), "message", "~RAW, WAR, WAW")

	s.expect("get_side_effects", object{"function": "restock"}, "function.name", "restock(Stock&, int)", "function.end_line", "12",
		"coverage", "executed", "pure_on_observed_inputs", "false", "summary.by_access.write", "2", "summary.contributing_callees", "[fill(int*, int, int)]",
		"writes.0.name", "total", "writes.0.member_of", "[stock]", "writes.0.sites.0.via", "<nil>",
		"writes.1.name", "dst", "writes.1.outside_names", "[stock]", "writes.1.sites.0.line", "7")
	s.expect("get_side_effects", object{"function": "restock", "include_callees": false}, "summary.num_effects", "1")
	s.expect("get_side_effects", object{"function": "restock", "var_name": "dst", "access": "read"}, "summary.num_effects", "1", "writes", "[]")
	s.expect("get_side_effects", object{"function": "main", "kinds": "parameter"}, "performs_file_io", "true", "unprofiled_calls", "[atoi printf]", "writes", "[]")
	s.expect("get_side_effects", object{"function": "price"}, "status", "ambiguous", "num_candidates", "2")
	for _, pick := range []object{{"function": "price(double)"}, {"function": "_ZL5priced"}, {"function": "price", "line": 14}} {
		s.expect("get_side_effects", pick, "function.start_line", "14", "pure_on_observed_inputs", "true")
	}
	s.expect("get_side_effects", object{"function": "audit"}, "coverage", "not_executed", "pure_on_observed_inputs", "<nil>",
		"writes.0.name", "visits", "writes.0.source", "static")
	s.expect("get_side_effects", object{"function": "restok"}, "message", "~nearest names are restock")
	s.expect("get_side_effects", object{"function": "fill", "line": 22}, "message", "~shop.cpp:5-8")
}

func TestComparingARefactoring(t *testing.T) {
	s := sessionWith(t, shop, "run", "./prog")
	s.expect("gather_data", object{"config_name": "run"}, "suggestions_found", "2")

	renamed := "// moved down\n\n" + strings.NewReplacer("dst", "cells", "out", "into", "k = 0; k < 64; k++", "n = 0; n < 64; n++", "[k] = price(k)", "[n] = price(n)").Replace(shop)
	s.edit(renamed)
	s.expect("compare_side_effects", nil, "message", "~only one analysis")
	s.expect("gather_data", object{"config_name": "run"}, "suggestions_found", "2")
	s.expect("compare_side_effects", nil, "changed", "false", "changed_functions", "[]", "parallel_loops_gone", "<nil>")

	s.edit(strings.NewReplacer("return 2 * x;", `std::puts("priced"); return visits += x;`, "  stock.total = 1;\n", "", "fill(stock.items, 64, lag);", "").Replace(renamed))
	s.expect("gather_data", object{"config_name": "run"}, "suggestions_found", "0")
	s.expect("compare_side_effects", object{"function": "mark"}, "changed", "true", "changed_functions.1", "<nil>",
		"changed_functions.0.appeared.writes.0.name", "visits", "changed_functions.0.appeared.io", "true", "changed_functions.0.vanished", "<nil>",
		"loops_no_longer_parallel.0.function", "mark", "loops_no_longer_parallel.0.reason", "~visits")
	s.expect("compare_side_effects", nil, "changed_functions.0.vanished.writes.0.name", "stock",
		"removed_functions", "[fill(int*, int, int)]", "parallel_loops_gone.0.function", "fill")
	s.expect("compare_side_effects", object{"function": "nothing"}, "message", "~no function")
}

// With an argument, nearly all the time goes to a loop that the profiled input hardly runs.
const lopsided = `#include <cstdio>
static volatile double sink;
static void spin(long turns) {
  double x = 1;
  for (long i = 0; i < turns; i++)
    x += 1 / (x + 1);
  sink = x;
}
int main(int argc, char **) {
  static int v[20000];
  for (int i = 0; i < 20000; i++)
    v[i] = i * argc;
  spin(argc > 1 ? 60000000 : 2);
  std::printf("%d\n", v[7]);
}
`

func TestHotspotsByWorkAndByTime(t *testing.T) {
	s := sessionWith(t, lopsided, "run", "./prog", "large", "./prog large", "broken", "exit 3")
	s.expect("gather_data", object{"config_name": "run"}, "hotspot_detection_enabled", "false")
	s.expect("get_hotspots", object{"region_type": "loop"}, "ranked_by", "profiled_work", "note", "~Nothing was timed",
		"regions.0.line", "11", "regions.0.hotness", "YES", "regions.0.pattern_id", "1", "regions.0.runtimes", "<nil>")

	s.expect("gather_data", object{"config_name": "run", "hotspot_config_names": "broken"}, "status", "success", "warning", "~hotspot_profiling failed",
		"steps.hotspot_profiling.0.returncode", "3", "steps.hotspot_analysis.reason", "hotspot_profiling_failed")
	s.call = callUncompared
	s.expect("gather_data", object{"config_name": "run", "hotspot_config_names": "large"}, "hotspot_detection_enabled", "true",
		"steps.hotspot_profiling.0.config", "large", "steps.hotspot_analysis.status", "success", "steps.profiling.status", "skipped")
	s.expect("gather_data", object{"config_name": "run", "hotspot_config_names": "large"}, "steps.hotspot_profiling.0.status", "skipped")
	s.expect("get_hotspots", object{"region_type": "loop", "limit": 1}, "ranked_by", "measured_time", "regions.0.line", "5", "warning", "~one input")
	s.expect("get_hotspots", object{"region_type": "function"}, "regions", "~name:spin(long)")
	s.expect("get_hotspots", object{"hotness": []string{}}, "message", "~hotness is empty")
	s.expect("get_parallelization_patches", nil, "ranked_by", "measured_time")
	s.expect("get_project_status", nil, "hotspot_results", "true", "pipeline.hotspot_detection.stale", "false")
}
