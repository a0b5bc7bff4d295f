package main

import (
	"path/filepath"
	"strings"
	"testing"

	pt "lathe/internal/testutil/projecttest"
)

func TestMeasuringAnEditAfterAnAnalysisWithABudget(t *testing.T) {
	t.Parallel()
	const program = `#include <stdio.h>
long a[5000], total;
void add(int step) {
  for (int i = 0; i < 5000; i++) a[i] = a[i] * 3 / 4 + i * step;
}
int main(void) {
  for (int step = 0; step < 60000; step++) add(step);
  printf("sum %ld\n", a[77]);
}
`
	s := newSite(t, pt.Env(t), pt.Dir(t, map[string]string{"main.c": program}))
	s.expect("analyze main.c --profile-seconds 1", 0, "parallel", "of about", "iterations seen")
	s.expect("effects add", 0, "recording was paused")
	s.expect("measure --threads 1,2", 0, "| sum ", "1 thread ", "2 threads", "same output")
	s.expect("measure --threads many", exitFailure, "--threads cannot hold")
	pt.Write(t, filepath.Join(s.dir, "main.c"), strings.Replace(program, "60000", "10", 1))
	s.expect("measure --against analysis", exitFailure, "other output", "the output differs: line 1 of standard output")
}
