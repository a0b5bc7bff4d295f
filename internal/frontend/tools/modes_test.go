package tools

import (
	"encoding/json"
	"regexp"
	"sync"
	"testing"

	"lathe/cache"
)

// Forward makes a call through a forwarder and a daemon. Those import this package, so the
// external test package supplies it.
var Forward func(t *testing.T, caller Call, name string, arguments json.RawMessage) Answer

var (
	throughDaemon bool
	// transcripts has each test's answers from the first pass, which the second uses up.
	transcripts      = map[string][]string{}
	transcriptsMutex sync.Mutex
	hosts            sync.Map
)

// runInBothModes runs every test in-process, and again through a daemon.
func runInBothModes(m *testing.M) int {
	if code := m.Run(); code != 0 || len(transcripts) == 0 {
		return code
	}
	throughDaemon = true
	return m.Run()
}

// callTool calls a tool in the current mode, and fails the test if the two modes answer differently.
func callTool(t *testing.T, caller Call, name string, arguments json.RawMessage) Answer {
	t.Helper()
	var answer Answer
	if throughDaemon {
		answer = Forward(t, caller, name, arguments)
	} else {
		host, known := hosts.LoadOrStore(t, NewHost(All(), cache.InMemory()))
		if !known {
			t.Cleanup(host.(*Host).Close)
		}
		answer = host.(*Host).Run(t.Context(), caller, name, arguments)
	}

	transcriptsMutex.Lock()
	defer transcriptsMutex.Unlock()
	got, earlier := steady(answer.Text), transcripts[t.Name()]
	switch {
	case !throughDaemon:
		transcripts[t.Name()] = append(earlier, got)
	case len(earlier) == 0:
		t.Errorf("%s was called only through the daemon", name)
	default:
		if transcripts[t.Name()] = earlier[1:]; got != earlier[0] {
			t.Errorf("%s %s answers differently in-process and through the daemon:\n%s\n%s", name, arguments, earlier[0], got)
		}
	}
	return answer
}

// varying matches what differs between any two runs: temporary folders, dates, measured times and what is predicted from them.
var varying = regexp.MustCompile(`/Test[^/"]*\d/|/lathe-\d+|\d{4}-\d\d-\d\d \d\d:\d\d:\d\d|"\w*time(_s)?":[\d.e-]+|after [\d.]+m?s|` +
	`"(The program runs for only|The same program took from) [^"]*",?|"conclusive":\w+,"estimate":\{[^}]*\}`)

func steady(answer string) string {
	return varying.ReplaceAllString(answer, "~")
}

// callUncompared is callTool for answers that hold measurements.
func callUncompared(t *testing.T, caller Call, name string, arguments json.RawMessage) Answer {
	host := NewHost(All(), nil)
	defer host.Close()
	return host.Run(t.Context(), caller, name, arguments)
}
