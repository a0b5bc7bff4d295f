package main

import (
	"testing"

	pt "lathe/internal/testutil/projecttest"
)

func TestCheckFailsUntilTheFaultIsMended(t *testing.T) {
	t.Parallel()
	s := newSite(t, pt.Env(t), pt.Dir(t, map[string]string{"sum.c": `#include <stdlib.h>
int main(int argc, char **argv) {
    int n = argc > 1 ? atoi(argv[1]) : 0, sum = 0;
    #pragma omp parallel for
    for (int i = 0; i < n; i++)
        sum += i;
    return sum < 0;
}
`}))
	s.expect("check --args 9", exitUsage, "name its source file or folder too")
	s.expect("check sum.c", 0, "sum.c:4: not run", "never had two iterations")
	s.expect("check sum.c --args 9", exitFailure, "sum.c:4: fault", "6 │         sum += i;  ◀ writes sum", "+    #pragma omp parallel for reduction(+:sum)", "lathe apply 1")
	s.expect("apply 1", 0)
	s.expect("check --json", 0, `"verdict":"clean"`)
}
