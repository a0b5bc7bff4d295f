package releasetest

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	pt "lathe/internal/testutil/projecttest"
)

// keepsAll compares lists of facts, of which a later lathe may have more.
func keepsAll(t *testing.T, facts []string) (want []string) {
	slices.Sort(facts)
	if frozen(t, facts, &want) {
		for _, fact := range want {
			if !slices.Contains(facts, fact) {
				t.Errorf("this no longer holds: %s", fact)
			}
		}
	}
	return want
}

func TestTools(t *testing.T) {
	u := newUser(t, nil)
	var facts []string
	for _, set := range []string{"all", "analysis", "readonly"} {
		for _, tool := range pt.Must(u.connect("--tools "+set).ListTools(t.Context(), nil)).Tools {
			add := func(format string, args ...any) { facts = append(facts, tool.Name+" "+fmt.Sprintf(format, args...)) }
			if add("is in the set %s", set); set != "all" {
				continue
			}
			add("has the hints %s", pt.Must(json.Marshal(tool.Annotations)))
			var schema struct {
				Required   []string
				Properties map[string]object
			}
			pt.Check(t, json.Unmarshal(pt.Must(json.Marshal(tool.InputSchema)), &schema))
			for name, property := range schema.Properties {
				add("takes %s", name)
				if !slices.Contains(schema.Required, name) {
					add("works without %s", name)
				}
				for key, value := range property {
					if choices, _ := value.([]any); key == "enum" {
						for _, choice := range choices {
							add("takes %s = %v", name, choice)
						}
					} else if key != "description" {
						add("takes %s with the %s %s", name, key, pt.Must(json.Marshal(value)))
					}
				}
			}
		}
	}
	want := keepsAll(t, facts)
	for _, fact := range facts {
		tool, name, isArgument := strings.Cut(fact, " takes ")
		isNew := isArgument && !strings.Contains(name, " ") && !slices.Contains(want, fact)
		if isNew && slices.Contains(want, tool+" is in the set all") && !slices.Contains(facts, tool+" works without "+name) {
			t.Errorf("%s requires the new argument %s", tool, name)
		}
	}
}

var (
	commandLine = regexp.MustCompile(`(?m)^  ([a-z]+) +[A-Z]`)
	aliasLine   = regexp.MustCompile(`(?m)^Aliases:\n  (.*)`)
	flagLine    = regexp.MustCompile(`(?m)^ +(?:(-\w), )?(--[\w-]+)( \S+)?  .*?(?: \(default ([^()]*)\))?$`)
)

func TestCommandsAndFlags(t *testing.T) {
	u := newUser(t, nil)
	var facts []string
	for queue := []string{""}; len(queue) > 0; queue = queue[1:] {
		help, command := u.expect("help"+queue[0], 0), "lathe"+queue[0]
		facts = append(facts, command)
		for _, found := range commandLine.FindAllStringSubmatch(help[strings.Index(help, "Usage:"):], -1) {
			if found[1] != "lathe" {
				queue = append(queue, queue[0]+" "+found[1])
			}
		}
		if found := aliasLine.FindStringSubmatch(help); found != nil {
			for alias := range strings.SplitSeq(found[1], ", ") {
				facts = append(facts, command+" is also called "+alias)
			}
		}
		for _, found := range flagLine.FindAllStringSubmatch(help, -1) {
			about := map[string]string{" takes ": map[bool]string{true: "no value", false: "a value"}[found[3] == ""], " is also ": found[1], " defaults to ": found[4]}
			maps.DeleteFunc(about, func(_, value string) bool { return value == "" })
			// What -v does is in TestCommandLine: it stands for --verbose beside a setup flag.
			for relation, value := range about {
				if value != "-v" {
					facts = append(facts, command+" "+found[2]+relation+value)
				}
			}
		}
	}
	keepsAll(t, facts)
}
