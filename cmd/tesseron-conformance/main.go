// Tesseron-conformance tests a Tesseron host library through a host program. See docs/conformance.md.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"regexp"
	"slices"
	"syscall"

	"lathe/internal/tesseron/conformance"
	"lathe/internal/tesseron/conformance/gohost"
)

func main() {
	fixtures := flag.String("fixtures", "", "a folder of more scenarios, such as upstream's fixtures")
	only := flag.String("run", "", "run only the scenarios whose id matches this regular expression")
	verbose := flag.Bool("v", false, "show every exchange")
	goHost := flag.Bool("go-host", false, "be the host program of lathe's Go library")
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "Usage: tesseron-conformance [flags] HOST_PROGRAM [ARG...]")
		flag.PrintDefaults()
	}
	if flag.Parse(); *goHost {
		if err := gohost.Run(os.Getenv("TESSERON_FIXTURE"), false); err != nil {
			log.Fatal(err)
		}
		return
	}
	if flag.NArg() == 0 {
		flag.Usage()
		os.Exit(2)
	}
	scenarios, err := choose(*fixtures, *only)
	if err != nil {
		fmt.Fprintln(os.Stderr, "tesseron-conformance:", err)
		os.Exit(2)
	}
	if !play(scenarios, flag.Args(), *verbose) {
		os.Exit(1)
	}
}

func choose(fixtures, only string) ([]conformance.Scenario, error) {
	wanted, err := regexp.Compile(only)
	if err != nil {
		return nil, err
	}
	scenarios, err := conformance.BuiltIn()
	if err == nil && fixtures != "" {
		var more []conformance.Scenario
		more, err = conformance.Load(fixtures)
		scenarios = append(scenarios, more...)
	}
	scenarios = slices.DeleteFunc(scenarios, func(s conformance.Scenario) bool { return !wanted.MatchString(s.ID) })
	if err == nil && len(scenarios) == 0 {
		return nil, fmt.Errorf("no scenario matches %q", only)
	}
	return scenarios, err
}

func play(scenarios []conformance.Scenario, command []string, verbose bool) (allPassed bool) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	passed := 0
	for _, scenario := range scenarios {
		if ctx.Err() != nil {
			break
		}
		transcript, err := scenario.Run(ctx, command, os.Environ())
		if err != nil {
			fmt.Printf("FAIL %s: %s\n     %v\n", scenario.ID, scenario.Title, err)
		} else {
			fmt.Printf("ok   %s\n", scenario.ID)
			passed++
		}
		if err != nil || verbose {
			fmt.Println(transcript)
		}
	}
	fmt.Printf("%d of %d passed\n", passed, len(scenarios))
	return passed == len(scenarios)
}
