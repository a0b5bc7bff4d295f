package tools

import (
	"strings"
	"testing"

	pt "lathe/internal/testutil/projecttest"
)

func TestGatherNamesTheHotLoopsAndWhatFreesThem(t *testing.T) {
	t.Parallel()
	const source = `#include <stdlib.h>
int out[200];
int main(void) {
  int *row = malloc(50 * sizeof *row);
  for (int i = 0; i < 200; i++) {
    row[0] = i;
    for (int j = 1; j < 50; j++)
      row[j] = row[j - 1] % 7 + j;
    out[i] = row[49];
  }
  for (int i = 0; i < 2; i++)
    out[i] = 0;
  return out[0];
}
`
	p := pt.New(t, map[string]string{"src/main.c": source}, build, "./prog")
	s := session{t, Call{Env: p.Env, Dir: p.Root}, p.Path("src/main.c"), callTool}
	s.expect("gather_data", object{"config_name": "run"}, "hot_loops.0.line", "5", "hot_loops.0.rewrites", "[private_copy]", "hot_loops.0.basis", "observed", "hot_loops.1", "<nil>")
	// Nothing would free this loop.
	pt.Write(t, s.source, strings.Replace(source, "row[0] = i;", "row[0] = i + out[i / 2];", 1))
	s.expect("gather_data", object{"config_name": "run"}, "hot_loops.0.refused", "~`out` is written", "hot_loops.0.hints", "<nil>", "next_step", "~explain_parallelization")
	pt.Write(t, s.source, strings.Replace(source, "row[0] = i;", "int row[50] = {i};", 1))
	s.expect("gather_data", object{"config_name": "run"}, "hot_loops.0.rewrites", "<nil>", "hot_loops.0.refused", "<nil>", "hot_loops.1", "<nil>", "next_step", "~shows the suggestions")
}
