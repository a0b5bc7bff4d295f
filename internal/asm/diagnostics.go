package asm

import (
	"fmt"
	"regexp"
	"strings"

	"lathe/internal/base/buildlog"
)

const (
	maxErrors, maxWarnings = 10, 5
	maxDiagnostic          = 800
)

// msvcPlace matches the start of a message of MSVC, or of clang in cl mode.
var msvcPlace = regexp.MustCompile(`^(\S.*?)\((\d+)(?:,(\d+))?\) ?: ((?:fatal )?error|warning|note|remark|info)(?: ([A-Z]+\d+))?: `)

// readOutput sorts what a compiler printed into remarks and diagnostics.
func (c *compilation) readOutput(printed string, l language, paths buildlog.Paths, own func(file string) string) {
	var rest strings.Builder
	for text := range strings.Lines(printed) {
		text = inGNUForm(strings.TrimRight(text, "\r\n"))
		if r, isRemark := readRemark(text, own); isRemark {
			c.remarks = append(c.remarks, r)
		} else {
			rest.WriteString(text + "\n")
		}
	}
	var report buildlog.Report
	if l == rust {
		report = readRustc(rest.String())
	} else {
		report, _ = buildlog.ReadNative(buildlog.Log{Stdout: strings.NewReader(""), Stderr: strings.NewReader(rest.String())}, paths) // A string cannot fail to be read.
	}
	c.takeDiagnostics(report)
	if unread := strings.TrimSpace(rest.String()); c.failed && len(c.diagnostics) == 0 && unread != "" {
		c.diagnostics = []string{buildlog.Clip(unread, 2*maxDiagnostic)}
	}
}

func (c *compilation) takeDiagnostics(report buildlog.Report) {
	list, limit := report.Warnings, maxWarnings
	if c.failed {
		list, limit = report.Errors, maxErrors
	}
	for _, entry := range list.Entries[:min(limit, len(list.Entries))] {
		c.diagnostics = append(c.diagnostics, buildlog.Clip(entry, maxDiagnostic))
	}
	if omitted := list.Total - len(c.diagnostics); omitted > 0 {
		c.diagnostics = append(c.diagnostics, fmt.Sprintf("(and %d more)", omitted))
	}
}

var (
	// rustcMessage has groups for the severity, the rest of the headline, the place and what follows.
	rustcMessage = regexp.MustCompile(`(?s)^(error|warning)([:\[][^\n]*)(?:\n *--> ([^\n]*))?(.*)`)
	rustcSummary = regexp.MustCompile(`^: (?:aborting due to|\d+ warnings? emitted)`)
)

// readRustc reads the form that is meant for people, the only one that the service passes on.
func readRustc(printed string) (report buildlog.Report) {
	for paragraph := range strings.SplitSeq(printed, "\n\n") {
		if m := rustcMessage.FindStringSubmatch(strings.TrimSpace(paragraph)); m != nil && !rustcSummary.MatchString(m[2]) {
			list := map[string]*buildlog.List{"error": &report.Errors, "warning": &report.Warnings}[m[1]]
			list.Add(strings.TrimPrefix(m[3]+": ", ": ") + m[1] + m[2] + m[4])
		}
	}
	return report
}

// inGNUForm turns "a.c(2): error C2065: x" into "a.c:2: error: C2065: x".
func inGNUForm(text string) string {
	if !strings.Contains(text, "):") && !strings.Contains(text, ") :") {
		return text
	}
	m := msvcPlace.FindStringSubmatch(text)
	if m == nil {
		return text
	}
	start := strings.TrimSuffix(m[1]+":"+m[2]+":"+m[3], ":") + ": " + m[4] + ": "
	if m[5] != "" {
		start += m[5] + ": "
	}
	return start + text[len(m[0]):]
}

func describeFailure(c compilation) string {
	return strings.Join(append(append([]string{compilerLabel + c.compiler, "Compilation failed."}, c.diagnostics...), c.notes...), "\n")
}
