package enginetest

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
)

// grammar maps a symbol to its alternatives. In those, <symbol> is expanded anew, and <=symbol> is mostly
// expanded as elsewhere in the kernel. That makes loops which are independent, or very nearly.
type grammar map[string][]string

// cGrammar describes kernels for testdata/random/driver.h. They are defined for every input of randomInputs:
// the counter i and the inner j stay within 0 to 25, so that an <index> is within REACH and a <small> below SIDE.
var cGrammar = grammar{
	"kernel": {
		"<header> { <body> }", "<header> { <body> }", "<header> { <body> }", "<header> { <body> }", "<header> { <body> }",
		"unsigned t = 1; <header> { <maybe> t = <value>; <maybe> <=target> += t; } <optionally> result = t;",
		"unsigned sum = 0; <header> { <body> <maybe> sum += <value>; } result = sum;",
		"unsigned t[SIDE] = {0}; <header> { <fill> { <maybe> t[j] = <value> + j; } <fill> <=target> += t[<near j>]; } <optionally> result = t[1];",
		"int k = <step>; <header> { <maybe> <=array>[k] += <value>; <maybe> k += <step>; } result = k;",
		"unsigned *to = &<=array>[0]; <header> { <maybe> *to += <value>; <maybe> to[<step>] ^= 1; to += <step>; }",
		"unsigned *from = &<=array>[0]; for (unsigned *to = from; to < from + n; to++) { <optionally> *to += to[<step>]; }",
		"for (int round = 0; round < 3; round++) { <header> { <body> } unsigned *old = p; p = q; q = old; }",
		"if (<option>) lag = <step>; <header> { <body> }",
		"if (lag < n) return; <header> { <body> }",
		"{ const int before = lag; lag = m; <header> { <=array>[i + before] += <=array>[i + lag]; } }",
		"struct cell t = {1, 2}; <header> { <maybe> t.x = <value>; <maybe> t.y = (unsigned)i; <=target> += t.x + t.y; } <optionally> result = t.y;",
		"unsigned t = 1; <header> { offer(&t, <value>, <condition> || <option>); <=target> += t; } <optionally> result = t;",
		"<header> { <maybe> shared = (unsigned)i; <body> }",
		"unsigned most = 0; <header> { const unsigned x = <value>; <maybe> if (x > most) most = x; <maybe> <update> } result = most;",
		"unsigned t[SIDE] = {0}; <header> { <maybe> t[<small>] += <value>; <maybe> <=target> += <option> ? 1 : t[2]; } result = t[0] + 3 * t[2];",
		"unsigned t[SIDE] = {0}; <header> { <maybe> memset(t, (int)i, <=count> * sizeof *t); <fill> <=target> += t[<near j>]; }",
		"int i; for (i = <first>; i < n; i++) { <body> } <optionally> result = i;",
	},
	"header": {
		"for (int i = 0; i < n; i++)", "for (int i = 0; i < n; i++)", "for (int i = <first>; i < n; ++i)", "for (int i = <first>; i <= n; i += 2)",
		"for (int i = n - 1; i >= 0; i--)", "for (int i = n; i > <first>; i -= 3)", "for (int i = 0; i < n; i += m + 1)", "for (long i = 0; i != n; i++)",
		"for (short i = 0; i < n; i++)", "for (int i = 0; i < (n < m ? n : m); i++)",
		"for (unsigned c = 0; c < (unsigned)n; c++) <as i>", "for (size_t c = n; c > 0; c--) <as i>",
	},
	"first": {"0", "1", "2", "m"},
	"step":  {"0", "1", "1", "2", "-1", "m", "lag"},
	"body":  {"<statement>", "<statement>", "<statement> <statement>", "<statement> <statement> <statement>"},
	"statement": {
		"<maybe> <update>", "<maybe> <update>", "<maybe> <update>", "<maybe> { <inner> }", "<maybe> { <inner> }",
		"if (<condition>) { <update> } else { <update> }", "if (<condition>) continue;",
		"switch (<selector>) { case 0: <update> case 1: <update> break; default: break; }",
	},
	"update": {
		"<=target> = <value>;", "<=target> += <value>;", "<=target> += <value>;", "<=target> = <=target> * 5 + <value>;", "bump(&<=target>, <value>);",
		"put(&<=array>[0], <=index>, <value>);", "{ unsigned *at = &<=target>; *at ^= <value>; }",
		"{ unsigned *at = <option> ? &<=target> : &<target>; *at += <value>; }",
		"{ int at = <=index>; if (<condition>) at = <index>; <=array>[at] += <value>; }",
		"memset(&<=array>[<=row>], (int)i, <=count> * sizeof(unsigned));", "spread(&<=array>[<=row>], <=count>, <value>);",
		"memmove(&<=array>[<=row>], &<array>[<=row>], <=count> * sizeof(unsigned));",
		"cells[MIDDLE + <=index>] = cells[MIDDLE + <=index>];", "descend(&<=array>[<=row>], <=count>);",
		"bytes[4 * MIDDLE + <=index>] += (unsigned char)<value>;", "((unsigned char *)&<=array>[0])[4 * (<=index>) + <step>] ^= 1;",
	},
	"inner": {
		"<fill> { <maybe> <=cell> += <value>; }", "<fill> { <maybe> <=cell> = <=cell> * 3 + <=cell>; }",
		"int j = 0; while (j < <=count>) { <=cell> += <value>; j++; }", "int j = 0; do { <=cell> += <value>; } while (++j < <=count>);",
		"int j; for (j = 0; j < <=count>; j++) { if (<condition>) break; } <=cell> += <value>;",
		"for (int j = 0; j < <=count>; j++) { <=cell> += <value>; if (<condition>) j++; <=cell> ^= 1; }",
		"int j = 0; <fill> <=cell> ^= 1; { int last = 0; <fill> last = j; j = last; } <=cell> += <value>;",
		"unsigned *at = &<=array>[<=row>]; <fill> *at++ += <value>;",
	},
	"fill": {
		"for (int j = 0; j < <=count>; j++)", "for (int j = 0; j < <=count>; j++)", "for (int j = 0; j < <=count>; j++)",
		"for (int j = 0; j <= <=count>; j++)", "for (int j = 1; j < <=count>; j += 2)", "for (int j = <=count> - 1; j >= 0; j--)",
	},
	"selector": {"flag", "m", "lag", "i % 3"},
	"near j":   {"j", "j", "j", "j + 1", "0", "j / 2"},
	"count":    {"m", "m", "m", "4", "2", "(int)i", "(flag ? 5 : 4)"},
	"row":      {"i * m", "i * m", "4 * i", "i * s->stride", "i * (m + 1)", "i * lag", "i * (i + 1) / 2", "i * m + lag"},
	"cell": {
		"<=array>[<=row> + j]", "<=array>[<=row> + j]", "<=array>[<=row> + <near j>]", "<=array>[j * n + i]", "<=array>[j * m + i]", "<=array>[i + j]",
		"grid[i][<near j>]", "grid[j][i]", "grid[<=small>][j]", "rows[i][j]",
	},
	"target": {
		"<=array>[<=index>]", "<=array>[<=index>]", "<=array>[<=index>]", "<=array>[<=index>]", "<=array>[<=index>]",
		"cells[MIDDLE + <=index>].x", "cells[MIDDLE + <=index>].y", "grid[<=small>][<small>]", "rows[<=small>][1]",
	},
	"value": {
		"(unsigned)i", "(unsigned)i", "<=target>", "(h + MIDDLE)[<index>]", "<array>[<=index>]", "<=array>[<index>]", "get(&<array>[0], <index>)",
		"(<condition> ? <target> : 7)", "shared",
	},
	"array": {"(g + MIDDLE)", "(g + MIDDLE)", "(h + MIDDLE)", "p", "p", "q", "s->to", "s->from", "cursor"},
	"index": {
		"i", "i", "i", "i", "i", "i + 1", "i - 1", "2 * i", "2 * i + 1", "i + lag", "i - lag", "i + n", "i + 10", "n - 1 - i", "2 * n - i", "i * m", "i * lag",
		"i * m + lag", "i * i", "i / 2", "(i >> 1)", "i % 12", "i % (m + 1)", "(i + lag) % (n + 1)", "(i & 7)", "(i ^ 1)", "(i | 1)", "i * m / (n + 1)",
		"(unsigned char)(i * 32)", "(signed char)(i + 120)", "(unsigned)(i - lag) % 16", "order[i]", "shifted(i)", "clamped(i, m)", "clamped(i, n)",
		"(i < m ? i : i - m)", "(flag ? i : i + 1)", "lag", "0",
	},
	"small":      {"i", "i", "i", "i + 1", "m", "i / 2", "i % 8", "order[i]", "0"},
	"maybe":      {"", "", "", "if (<condition>)"},
	"optionally": {"", "", "if (<option>)"},
	"option":     {"flag", "!flag", "n > 12", "lag < 0", "m == 0"},
	"condition":  {"<option>", "<option>", "i % 2 == 0", "i < lag", "i >= m", "i == m", "i != lag", "i > 9", "i + lag < n", "(unsigned)(i - lag) < 4u", "h[i] % 3 == 0"},
}

// cxxGrammar has further alternatives for C++.
var cxxGrammar = grammar{
	"kernel": {
		"for (auto it = u.begin() + MIDDLE; it != u.begin() + MIDDLE + n; ++it) { <optionally> *it += it[<step>]; }",
		"for (Vector &row : nested) { <optionally> row[m] += <row value>; }",
		"auto work = [&](int i) { <update> }; <header> { <maybe> work(i); }",
		"Vector own(LENGTH); Vector &view = <option> ? own : u; <header> { own[MIDDLE + <=index>] += view[MIDDLE + <=index>]; } result = own[MIDDLE + 3];",
	},
	"row value": {"row[0]", "nested[1][0]", "nested[m][1]", "u[m]"},
	"array":     {"(u.data() + MIDDLE)", "(w.begin() + MIDDLE)", "(first.data() + MIDDLE)"},
	"target":    {"u[MIDDLE + <=index>]", "u[MIDDLE + <=index>]", "w.at(MIDDLE + <=index>)", "first[MIDDLE + <=index>]", "nested[<=small>][<small>]", "sheet.at(i, 1)"},
	"cell":      {"nested[i][j]", "nested[j][i]", "sheet.at(i, j)", "sheet.at(j, i)", "u[MIDDLE + <=row> + j]"},
	"index":     {"std::min<int>(i, m)", "std::max<int>(i, lag)"},
	"update": {
		"std::swap(<=target>, <target>);", "std::fill_n(&<=array>[<=row>], <=count>, <value>);", "{ unsigned *from = &<=array>[<=row>]; std::reverse(from, from + <=count>); }",
		"{ unsigned &at = <=target>; at += <value>; }", "{ Vector own(3, <value>); <=target> += own[2]; }",
	},
}

// generator makes the kernels of one program.
type generator struct {
	*rand.Rand
	isCXX bool
	// usual holds the kernel's expansions of <=symbol>.
	usual map[string]string
}

var grammarSymbol = regexp.MustCompile(`<(=?)([a-z][a-z ]*)>`)

func (g *generator) expand(text string) string {
	const oneSlipIn = 8
	return grammarSymbol.ReplaceAllStringFunc(text, func(symbol string) string {
		name := strings.Trim(symbol, "<=>")
		alternatives := cGrammar[name]
		if g.isCXX {
			alternatives = slices.Concat(alternatives, cxxGrammar[name])
		}
		if len(alternatives) == 0 {
			return symbol // a template's argument, or <as i>
		}
		fresh := func() string { return g.expand(alternatives[g.IntN(len(alternatives))]) }
		if symbol[1] != '=' || g.IntN(oneSlipIn) == 0 {
			return fresh()
		}
		if g.usual[name] == "" {
			g.usual[name] = fresh()
		}
		return g.usual[name]
	})
}

// randomProgram returns a program with one kernel on each line after the first.
func randomProgram(seed uint64, isCXX bool, kernels int) string {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0)), isCXX: isCXX}
	lines, callers, names := []string{`#include "driver.h"`}, "", ""
	for k := range kernels {
		g.usual = map[string]string{}
		body := strings.ReplaceAll(g.expand("<kernel>"), "<as i> {", "{ const int i = (int)c;")
		lines = append(lines, fmt.Sprintf("static void kernel%d(PARAMETERS) { %s }", k, body))
		second := []string{"APART", "APART", "BY_OPTION", "BY_OPTION", "GLOBAL_BY_OPTION", "SAME"}
		callers += fmt.Sprintf("CALLER(call%d, kernel%d, %s)\n", k, k, second[g.IntN(len(second))])
		names += fmt.Sprintf("call%d, ", k)
	}
	return strings.Join(lines, "\n") + fmt.Sprintf(`
%sstatic const caller callers[] = {%s};
int main(int argc, char **argv) { return drive(callers, %d, argc, argv); }
`, callers, names, kernels)
}

// profiledInput is small and harmless: n, m, lag, flag and sharing.
const profiledInput = "6 8 9 0 0"

// randomInputs returns the arguments for some calls of each kernel.
func randomInputs(seed uint64, count int) string {
	r, inputs := rand.New(rand.NewPCG(seed, 1)), profiledInput+" 0 0 0 1 0 24 0 0 1 1 24 1 1 0 3"
	for range count {
		inputs += fmt.Sprintf(" %d %d %d %d %d", r.IntN(25), r.IntN(13), r.IntN(28)-6, r.IntN(2), r.IntN(2)*r.IntN(5))
	}
	return inputs
}
