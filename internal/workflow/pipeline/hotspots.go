package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"lathe/internal/base/disk"
	"lathe/internal/engine/facts"
	"lathe/internal/engine/hotspot"
	"lathe/internal/engine/verdict"
	"lathe/internal/workspace/project"
)

// The kernel samples a few hundred times a second, so a short run is repeated until it has had this long.
const (
	enoughSampling = time.Second
	maxRepetitions = 25
	// fewSamples is where a share's standard error passes five points.
	fewSamples = 100
)

// Hotspots ranks the loops and functions of an analysis.
type Hotspots struct {
	Regions []hotspot.Region `json:"regions"`
	// Configs are the timed runs, in the order of each region's Amounts. Without any, the
	// ranking is by the work counted in the profile.
	Configs []string  `json:"configs,omitempty"`
	At      time.Time `json:"at,omitzero"`
	// Scripts is a digest of the configurations' names and scripts.
	Scripts string `json:"scripts,omitempty"`
	// Rough is set when even the longest run gave few samples.
	Rough bool `json:"rough,omitempty"`
}

// Timed reports whether the ranking was measured.
func (h *Hotspots) Timed() bool { return len(h.Configs) > 0 }

// Of returns a loop's region, or nil if the loop took no time.
func (h *Hotspots) Of(loop verdict.Loop) *hotspot.Region {
	at := slices.IndexFunc(h.Regions, func(r hotspot.Region) bool {
		if loop.Construct == verdict.Recursion {
			return r.Function != "" && r.Place == loop.Place
		}
		return r.Function == "" && r.Position == loop.Position
	})
	if at < 0 {
		return nil
	}
	return &h.Regions[at]
}

// Weight returns a loop's share of the measured time, or else of the counted work.
func (a *Analysis) Weight(loop verdict.Loop) float64 {
	if !a.Hotspots.Timed() {
		return a.Share(loop)
	}
	if region := a.Hotspots.Of(loop); region != nil {
		return region.Share
	}
	return 0
}

// regionsOf lists the loops and functions, each with the work counted in it.
func regionsOf(a *Analysis, index *facts.Index) []hotspot.Region {
	var regions []hotspot.Region
	for _, loop := range a.Loops {
		if loop.Construct != verdict.Recursion {
			regions = append(regions, hotspot.Region{Span: loop.Span, Amounts: []float64{float64(loop.Work)}})
		}
	}
	for _, f := range index.Functions {
		regions = append(regions, hotspot.Region{Span: f.Span, Function: f.Signatures[0], Amounts: []float64{float64(f.Work)}})
	}
	return regions
}

func rankByWork(a *Analysis, index *facts.Index) Hotspots {
	return Hotspots{Regions: hotspot.Rank(regionsOf(a, index), []float64{float64(a.Work)})}
}

func (g *gathering) hotspotScripts() string {
	var all []byte
	for _, config := range g.timed {
		if script := g.project.Script(config.Name, project.ExecuteScript); script != nil {
			all = fmt.Appendf(all, "%q %q\n", config.Name, *script)
		}
	}
	return disk.Hash(all)
}

// measure times the hotspot configurations on a plain build. A failure is recorded in the steps,
// and yields no runs. The error is only ever the context's.
func (g *gathering) measure(ctx context.Context) ([]hotspot.Run, error) {
	notRun := func(reason string) ([]hotspot.Run, error) {
		g.steps = append(g.steps, Step{Name: HotspotAnalysis, NotRun: reason})
		return nil, ctx.Err()
	}
	var b *build
	err := g.step(Step{Name: HotspotInstrumentation}, "building a plain copy to time", func(step *Step) (err error) {
		if b, err = g.newBuild(ctx, project.Hotspot); err != nil {
			return err
		}
		return b.compile(ctx, step, g.config)
	})
	if b != nil {
		defer b.scratch.Remove()
	}
	if err != nil {
		return notRun("hotspot_instrumentation_failed")
	}
	g.report("timing it")
	var runs []hotspot.Run
	reader := hotspot.NewReader(b.scratch.Root)
	for _, config := range g.timed {
		step := Step{Name: HotspotProfiling, Config: config.Name}
		run, err := g.timeRun(ctx, b, &step, config, reader)
		if step.Err, runs = err, append(runs, run); err != nil {
			g.steps = append(g.steps, step)
			return notRun("hotspot_profiling_failed")
		}
		g.steps = append(g.steps, step)
	}
	return runs, nil
}

func (g *gathering) timeRun(ctx context.Context, b *build, step *Step, config project.Configuration, reader *hotspot.Reader) (run hotspot.Run, err error) {
	if err := b.session.DiscardRuns(); err != nil {
		return run, err
	}
	for spent := time.Duration(0); spent < enoughSampling && run.Repetitions < maxRepetitions; run.Repetitions++ {
		if err := b.run(ctx, step, config); err != nil {
			return run, err
		}
		spent += step.Script.Elapsed
	}
	run.Samples, err = reader.Read(b.session.RunFolder())
	return run, err
}

// rank puts timed runs into an analysis.
func (g *gathering) rank(a *Analysis, index *facts.Index, runs []hotspot.Run) error {
	timed := Hotspots{Regions: hotspot.Time(regionsOf(a, index), runs), At: time.Now(), Scripts: g.hotspotScripts()}
	if len(timed.Regions) == 0 {
		return errors.New("the runs were too short for any sample to land in the project's code: give them an input that takes about a second")
	}
	for _, config := range g.timed {
		timed.Configs = append(timed.Configs, config.Name)
	}
	timed.Rough = !slices.ContainsFunc(runs, func(run hotspot.Run) bool { return len(run.Samples) >= fewSamples })
	a.Hotspots = timed
	return nil
}
