// Package html writes a project's analysis and tuning as one web page that loads nothing else.
// All of the project's text goes through html/template, and the page may run only its own script.
package html

import (
	"cmp"
	"context"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"lathe/internal/frontend/answer"
	"lathe/internal/frontend/terminal"
	"lathe/internal/transform/patch"
	"lathe/internal/workflow/estimate"
	"lathe/internal/workflow/pipeline"
	"lathe/internal/workflow/tune"
	"lathe/internal/workspace/project"
)

var (
	//go:embed page.html
	markup string
	//go:embed page.css
	styles string
	//go:embed page.js
	script string
)

// page is what the template shows.
type page struct {
	Name, Config, Compiler string
	Analysed               time.Time
	Warnings               []string
	// TimedOn names the configurations behind the shares, and is empty if those are of counted work.
	TimedOn string
	// Loops has the hottest first.
	Loops []*loop
	// Parallel counts those with a suggestion, and Of spells how many there are.
	Parallel int
	Of       string
	Estimate estimate.Estimate
	Icicle   icicle
	Files    []*file
	Tuning   *chart

	Styles     template.CSS
	Script     template.JS
	ScriptHash string
}

// Write renders the project's last analysis and search.
func Write(ctx context.Context, w io.Writer, p *project.Project) error {
	a, err := pipeline.Load(p)
	if err != nil {
		return err
	}
	freshness, err := a.Freshness(ctx, p)
	if err != nil {
		return err
	}
	tree, err := patch.OpenTree(p)
	if err != nil {
		return err
	}
	search, err := tune.LastSearch(p)
	if err != nil {
		return err
	}
	hash := sha256.Sum256([]byte(script))
	content := page{
		Name: filepath.Base(p.Root), Config: a.Config, Compiler: filepath.Base(a.Compiler), Analysed: a.At,
		TimedOn: strings.Join(a.Hotspots.Configs, ", "), Estimate: answer.EstimateOf(a),
		Styles: template.CSS(styles), Script: template.JS(script), ScriptHash: base64.StdEncoding.EncodeToString(hash[:]),
	}
	content.Parallel, content.Of = terminal.Tally(a)
	if freshness.OtherBuild {
		content.Warnings = append(content.Warnings, "Another version of lathe made this analysis: `lathe analyze` renews it.")
	}
	if len(freshness.Changed) > 0 {
		content.Warnings = append(content.Warnings, pipeline.Excerpt(freshness.Changed)+" changed after the analysis. The sources are shown as they were then: `lathe analyze` renews them.")
	}
	content.Warnings = append(content.Warnings, a.Warnings...)

	shelf := newShelf(p, a)
	loops, err := describeLoops(a, tree, shelf)
	if err != nil {
		return err
	}
	if search != nil {
		if content.Tuning, err = newChart(p, a, search, loops); err != nil {
			return err
		}
	}
	content.Icicle = newIcicle(loops)
	content.Loops = slices.SortedStableFunc(slices.Values(loops), func(x, y *loop) int {
		return cmp.Or(cmp.Compare(y.Share, x.Share), cmp.Compare(y.Work, x.Work))
	})
	content.Files = shelf.list(content.Loops)
	return render(w, content)
}

func render(w io.Writer, content page) error {
	t, err := template.New("page").Funcs(template.FuncMap{
		"percent":     terminal.Percent,
		"count":       terminal.Count[int],
		"text":        terminal.Harmless,
		"prose":       prose,
		"forecast":    answer.Forecast,
		"consequence": func(allow string) string { return answer.Consequences[allow] },
		"at":          func(share float64) string { return fmt.Sprintf("%.3f%%", 100*share) },
	}).Parse(markup)
	if err != nil {
		return err
	}
	return t.Execute(w, content)
}

// prose splits a message at its backticks, between which it quotes code.
func prose(message string) []span {
	var spans []span
	for i, part := range strings.Split(terminal.Harmless(message), "`") {
		spans = append(spans, span{Text: part, Class: []string{"", "code"}[i%2]})
	}
	return spans
}
