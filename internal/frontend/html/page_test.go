package html

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"lathe/internal/engine/instrument"
	"lathe/internal/engine/verdict"
	"lathe/internal/source"
	pt "lathe/internal/testutil/projecttest"
	"lathe/internal/workflow/pipeline"
	"lathe/internal/workflow/tune"
	"lathe/internal/workspace/project"
	"lathe/internal/workspace/wrapper"
)

func TestMain(m *testing.M) {
	wrapper.RunIfCalled(instrument.Rewrite)
	os.Exit(m.Run())
}

const (
	markupLine = `  puts("</code></script><img src=x onerror=alert(1)>{{.Name}} &amp; <!--"); // <script>alert(2)</script>`
	oddName    = "<img src=x onerror=alert(3)>'.c"
)

// mainSource reports its own time, which goes round 2.0, 2.1 and 2.2 with a pragma, and 4.0, 4.1 and 4.2 without.
var mainSource = `#include <stdio.h>
int a[900], b[900];
void smooth(int *v);
int main(int argc, char **argv) {
  for (int i = 0; i < 900; i++)
    a[i] = i * i % 7 + i * 3 % 11 + i * i * i % 13;
  for (int i = 1; i < 300; i++) {
    int previous = b[i - 1];
    previous *= 3;
    b[i] = previous % 17 + a[i];
  }
  smooth(b);
` + markupLine + `
  printf("%d <DP_EXEC_TIME>%d.%s</DP_EXEC_TIME>\n", b[299], __LINE__ == 14 ? 4 : 2, argv[1]);
}
` + strings.Repeat("// filler\n", 30)

func tunedProject(t *testing.T) *project.Project {
	p := pt.New(t, map[string]string{
		"main.c": mainSource,
		// As saved by an old Windows editor.
		oddName: "/* Gr\xf6\xdfe\r\n */\r\nvoid smooth(int *v) {\r\n  for (int i = 1; i < 50; i++)\r\n    v[i] += v[i - 1];\r\n}\r\n",

		".discopop/project/configs/run/execution_time.json": `{"enabled": true}`,
	}, "$CC $CFLAGS *.c -o prog", `echo >>"$HOME/runs"; ./prog $(($(wc -l <"$HOME/runs") % 3))`)
	pt.Must(pipeline.Gather(t.Context(), p, pipeline.Options{Config: "run", Timeout: time.Hour}))
	pt.Must(tune.Run(t.Context(), p, tune.Options{Config: "run", Threads: 2, Timeout: time.Hour}))
	return p
}

func writePage(t *testing.T, p *project.Project) string {
	var page bytes.Buffer
	pt.Check(t, Write(t.Context(), &page, p))
	if strings.Contains(page.String(), p.Root) {
		t.Error("a page that is passed on tells where the project lies")
	}
	path := t.TempDir() + "/report.html"
	pt.Write(t, path, page.String())
	return path
}

func TestThePageInABrowser(t *testing.T) {
	b := startBrowser(t)
	p := tunedProject(t)
	b.open(writePage(t, p))
	const shownFile, shownLoops = `$$("article:not([hidden]) h3").map(h => h.textContent)`, `$$(".list a:not([hidden]) i").map(i => i.textContent)`

	// Source text is text.
	b.expect(`$$(".line[data-line='13'] code").map(c => c.textContent)`, []string{markupLine})
	b.expect(`[document.images.length, document.scripts.length]`, []int{0, 1})
	b.expect(`$$("article").at(-1).querySelector("[data-line='5']").textContent`, "    v[i] += v[i - 1];")

	// Each block is as wide as its loop's share, and the patch stands before its loop.
	a := pt.Must(pipeline.Load(p))
	first := slices.IndexFunc(a.Loops, func(l verdict.Loop) bool { return l.File == "main.c" })
	b.expect(fmt.Sprintf(`Math.abs(box(".block.parallel").width / box(".icicle").width - %v) < 0.01`, a.Share(a.Loops[first])), true)
	b.expect(`[$(".line.added").textContent.trim().slice(0, 24), $(".line.added").nextElementSibling.dataset.line]`, []string{"#pragma omp parallel for", "5"})

	// The arrow leads from the write to the read.
	b.click(fmt.Sprintf(`.block[href="#loop-%d"]`, first+1))
	b.expect(`$(".card[aria-current] .dependency").innerText.replace(/\s+/g, " ").trim()`,
		"one iteration writes b main.c:10 b[i] = previous % 17 + a[i]; a later one reads b main.c:8 int previous = b[i - 1];")
	b.expect(`["circle", "polygon"].map(s => {
		const r = box(".arcs .current " + s);
		return document.elementFromPoint(r.x + 200, r.y + r.height / 2).closest(".line").dataset.line;
	})`, []string{"10", "8"})

	// The list leads to another file, and can be filtered.
	b.expect(shownFile, []string{"main.c"})
	b.click(".list a:last-of-type")
	b.expect(shownFile, []string{oddName})
	b.click("#search")
	b.send("Input.insertText", object{"text": "SMOO"})
	b.expect(shownLoops, []string{oddName + ":4"})

	// Every timed run is a dot at its time.
	search := pt.Must(tune.LastSearch(p))
	var want []float64
	for _, trial := range search.Trials {
		want = append(want, trial.Times...)
	}
	b.expect(`const axis = box(".axis .runs"), end = parseFloat($(".axis .runs span:last-child").textContent);
		$$(".run").map(dot => Math.round((dot.getBoundingClientRect().x + 3 - axis.x) / axis.width * end * 10) / 10)`, want)
	b.expect(`[$$(".trial.chosen").length, box(".unpatched .range").width > 5, $(".figures").innerText.includes("faster on 2 threads")]`, []any{1, true, true})

	// Light and dark follow the system, until the button is pressed.
	const isDark = `getComputedStyle(document.body).backgroundColor.match(/\d+/)[0] < 100`
	for _, scheme := range []string{"light", "dark"} {
		b.send("Emulation.setEmulatedMedia", object{"features": []object{{"name": "prefers-color-scheme", "value": scheme}}})
		b.expect(isDark, scheme == "dark")
	}
	b.click("#theme")
	b.expect(isDark, false)
	b.resize(400, 800)
	b.expect(`document.documentElement.scrollWidth <= innerWidth`, true)
	if len(b.requests) != 1 || len(b.faults) > 0 {
		t.Errorf("the page requested %q, with the faults %q", b.requests, b.faults)
	}

	// After an edit the page has the text that was analysed, and it needs no script to show it.
	pt.Write(t, p.Path(oddName), "\n\n\nvoid smooth(int *v) {}\n")
	b.send("Emulation.setScriptExecutionDisabled", object{"value": true})
	b.open(writePage(t, p))
	b.expect(shownFile, []string{"main.c", oddName})
	b.expect(`[$(".warning").innerText.includes("changed after"), $$("article").at(-1).innerText.includes("v[i] += v[i - 1]")]`, []bool{true, true})
}

func TestALoopWithSeveralParentsIsDivided(t *testing.T) {
	nest := func(outcome string, share float64, inside ...int) *loop {
		return &loop{Loop: verdict.Loop{Inside: inside}, Verdict: outcome, Share: share}
	}
	// Loop 3 runs in loops 1 and 2, which run in loop 0. Loops 4 and 5 call each other.
	picture := newIcicle([]*loop{
		nest(sequential, 0.8), nest(parallel, 0.6, 0), nest(sequential, 0.2, 0), nest(parallel, 0.4, 0, 1, 2),
		nest(sequential, 0.1, 4, 5), nest(sequential, 0.05, 4, 5),
	})
	var got []string
	for _, b := range picture.Blocks {
		got = append(got, fmt.Sprintf("%d %.2f+%.2f", b.Row, b.Left, b.Width))
	}
	want := []string{"1 0.00+0.80", "2 0.00+0.60", "3 0.00+0.30", "2 0.60+0.20", "3 0.60+0.10", "1 0.80+0.10", "2 0.80+0.05"}
	if !slices.Equal(got, want) || !picture.Split || math.Abs(picture.Parallel-0.7) > 1e-9 {
		t.Errorf("the blocks are %q, of which %v is parallel", got, picture.Parallel)
	}
}

func TestAHugeSourceKeepsItsLoops(t *testing.T) {
	f := &file{lines: make([][]span, maxLines+1), wanted: make([]bool, maxLines+1), loops: map[int][]*loop{}}
	s := &shelf{files: map[string]*file{"huge.c": f}, opened: []*file{f}}
	s.list([]*loop{{Loop: verdict.Loop{Span: source.Span{Position: source.At("huge.c", 500, 1), EndLine: 501}}}})
	if parts := f.Stretches; len(parts) != 3 || parts[0].Lines != nil || parts[2].Lines != nil || len(parts[1].Lines[margin].Loops) != 1 {
		t.Errorf("the file has %d stretches", len(parts))
	}
}
