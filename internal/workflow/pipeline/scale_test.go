package pipeline

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"lathe/internal/engine/instrument"
	pt "lathe/internal/testutil/projecttest"
	"lathe/internal/workspace/wrapper"
)

func TestMain(m *testing.M) {
	wrapper.RunIfCalled(instrument.Rewrite)
	os.Exit(m.Run())
}

// generatedUnit has ten loops: six parallel, and four that are not. It uses the previous unit's data.
const generatedUnit = `#include "all.h"
double data_N[64];
static double scratch[8];
static long total;
static double weigh(const double *v, int n) {
  double sum = 0;
  for (int i = 0; i < n; i++) sum += v[i] * i;
  return sum;
}
void unit_N(const double *previous) {
  double peak = 0;
  for (int i = 0; i < 64; i++) data_N[i] = previous[i] * 0.5 + N;
  for (int i = 1; i < 64; i++) data_N[i] += data_N[i - 1] * 0.01;
  for (int i = 0; i < 64; i++) if (data_N[i] > peak) peak = data_N[i];
  for (int i = 0; i < 64; i++) {
    for (int k = 0; k < 8; k++) scratch[k] = data_N[i] + k;
    data_N[i] = weigh(scratch, 8) / (peak + 1);
  }
  for (int i = 0; i < 64; i++) total += (long)data_N[i];
  for (int i = 0; i < 64; i++) record(data_N[i]);
  for (int i = 0; i < 64; i++) if (data_N[i] < 0) break;
  while (total > 9) total /= 2;
}
`

func generatedProject(units int) map[string]string {
	files := map[string]string{
		"all.h":    "void record(double);\n",
		"Makefile": "prog: $(patsubst %.c,%.o,$(wildcard *.c))\n\t$(CC) $^ -o $@\n",
	}
	var declarations, calls strings.Builder
	previous := "start"
	for unit := range units {
		number := fmt.Sprint(unit)
		files["unit"+number+".c"] = strings.ReplaceAll(generatedUnit, "N", number)
		fmt.Fprintf(&declarations, "extern double data_%d[];\nvoid unit_%[1]d(const double *);\n", unit)
		fmt.Fprintf(&calls, "    unit_%d(%s);\n", unit, previous)
		previous = "data_" + number
	}
	files["main.c"] = declarations.String() + "static double start[64], last;\nvoid record(double x) { last += x; }\n" +
		"int main(void) {\n  for (int round = 0; round < 2; round++) {\n" + calls.String() + "  }\n}\n"
	return files
}

func ownUsage(b *testing.B) (cpu time.Duration, peakMiB float64) {
	var usage syscall.Rusage
	pt.Check(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()), float64(usage.Maxrss) / 1024
}

// BenchmarkScale reports the CPU time and peak memory of lathe's own process, which leaves out the compilers.
func BenchmarkScale(b *testing.B) {
	var smallest time.Duration
	for _, units := range []int{300, 3000} {
		b.Run(fmt.Sprint(units, "-files"), func(b *testing.B) {
			p := pt.New(b, generatedProject(units), "make -s -j$(nproc)", "./prog")
			var spent time.Duration
			for b.Loop() {
				before, _ := ownUsage(b)
				done, err := Gather(b.Context(), p, Options{Config: "run", Timeout: time.Hour, Force: true})
				pt.Check(b, err)
				after, peak := ownUsage(b)
				if a := done.Analysis; len(a.Loops) != 10*units+1 || len(a.Suggestions) != 6*units {
					b.Fatalf("%d loops and %d suggestions", len(a.Loops), len(a.Suggestions))
				}
				spent = after - before
				b.ReportMetric(spent.Seconds(), "own-cpu-s")
				b.ReportMetric(peak, "peak-MiB")
			}
			if smallest == 0 {
				smallest = spent
			}
			b.ReportMetric(float64(spent)/float64(smallest), "x-smallest")
		})
	}
}
