package tools

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	pt "lathe/internal/testutil/projecttest"
)

const referencePath = "../../../docs/tool-reference.md"

var updateReference = flag.Bool("update-reference", false, "write docs/tool-reference.md anew")

func TestTheReferenceIsCurrent(t *testing.T) {
	want := reference()
	if *updateReference {
		pt.Write(t, referencePath, want)
	}
	if got, _ := os.ReadFile(referencePath); string(got) != want {
		t.Error("docs/tool-reference.md is stale: run `make docs`")
	}
}

// reference describes the tools as an agent sees them, from their schemas.
func reference() string {
	var page strings.Builder
	page.WriteString("# Tool reference\n\nGenerated from the code by `make docs`. [tools.md](tools.md) has what the tools share. Required arguments are bold.\n\n")
	page.WriteString("| Tool | Effects | Offered by `--tools` |\n|---|---|---|\n")
	for _, tool := range All() {
		var sets []string
		for _, set := range []Set{AllTools, AnalysisTools, ReadOnlyTools} {
			if set.Offers(tool) {
				sets = append(sets, string(set))
			}
		}
		fmt.Fprintf(&page, "| [`%[1]s`](#%[1]s) | %s | %s |\n", tool.Name, effectsOf(tool.Annotations), strings.Join(sets, ", "))
	}
	for _, tool := range All() {
		fmt.Fprintf(&page, "\n## %s\n\n%s\n", tool.Name, markdown(tool.Description))
		if len(tool.params) > 0 {
			page.WriteString("\n| Argument | Type | Default | Meaning |\n|---|---|---|---|\n")
		}
		for _, p := range tool.params {
			name, kind, fallback := "`"+p.name+"`", string(p.kind), ""
			if p.required {
				name = "**" + name + "**"
			}
			if p.choices != nil {
				kind = "`" + strings.Join(p.choices, "`, `") + "`"
			}
			if p.fallback != nil {
				fallback = fmt.Sprintf("`%s`", pt.Must(json.Marshal(p.fallback)))
			}
			fmt.Fprintf(&page, "| %s | %s | %s | %s |\n", name, kind, fallback, strings.ReplaceAll(markdown(p.about), "|", `\|`))
		}
	}
	fmt.Fprintf(&page, "\n## The server's instructions\n\n```text\n%s\n```\n", AllTools.Instructions())
	return page.String()
}

func effectsOf(hints Annotations) string {
	effects := []string{"writes"}
	if hints.ReadOnly {
		effects = []string{"reads"}
	} else if hints.Destructive {
		effects = []string{"overwrites"}
	}
	if hints.OpenWorld {
		effects = append(effects, "may reach outside lathe")
	}
	return strings.Join(effects, ", ")
}

// markdown escapes what would be taken for markup outside backticks.
func markdown(text string) string {
	parts := strings.Split(text, "`")
	for pair := range slices.Chunk(parts, 2) {
		pair[0] = strings.NewReplacer("<", `\<`, "*", `\*`, "$", `\$`, "__", `\_\_`).Replace(pair[0])
	}
	return strings.Join(parts, "`")
}
