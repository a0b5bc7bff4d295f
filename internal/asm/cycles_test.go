package asm

import (
	"strings"
	"testing"

	"lathe/internal/testutil/explorertest"
)

const nests = `namespace ns { extern double table[64]; double work(double); }
double chain(const double *a, long n) {
    double s = 0;
    for (long i = 0; i < n; i++) s += a[i];
    return s;
}
void nest(double *a, long n) {
    for (long i = 0; i < n; i++)
        for (long j = 0; j < n; j++) a[j] = ns::work(ns::table[3]);
}
int flat(int x) { return x + 1; }
`

func TestCyclesOfInnermostLoops(t *testing.T) {
	t.Parallel()
	c := newCaller(t, explorertest.New(t).URL, nil)
	clang := newestClang(c.Env)
	const x86 = "-O1 -march=skylake --target=x86_64-linux-gnu"
	// An addition takes four cycles on Skylake, and each waits for the last.
	expect(t, c, Request{Code: nests, Compiler: clang, Options: x86, Cycles: true},
		`chain\(.*\(line 4\), \d instructions: 4\.[01] cycles per iteration on skylake \([01]\.\d if`, `nest\(.*\(line 9\).* cycles .*without its calls`, `!(?s)  nest\(.*  nest\(|no estimate`)
	for _, r := range []Request{{Compiler: "gcc"}, {Compiler: "g122"}, {Compiler: clang, Options: "--target=aarch64-linux-gnu"}, {Compiler: clang, Options: "-fno-pic"}} {
		r.Code, r.Cycles, r.Options = nests, true, r.Options+" -O1"
		expect(t, c, r, `chain\(.* cycles per iteration on \w`, `nest\(.* cycles per iteration`, `!no estimate`)
	}
	expect(t, c, Request{Code: nests, Compiler: "gcc", Options: "-O2", Function: "flat", Cycles: true}, `No loop`)
}

func TestLoopsFollowTheFlowAndNotTheLayout(t *testing.T) {
	for listing, want := range map[string]string{
		"f:| test a| je .L2|.L1:| ret|.L2:| inc a| jmp .L1":                                      "",
		"f:| jmp .L2|.L1:| inc a|.L2:| cmp a| jl .L1| ret":                                       ".L2: cmp jl inc",
		"f:|.L1:| mov a|.L2:| dec a| jne .L2| dec b| jne .L1| ret":                               ".L2: dec jne",
		"f:|.L1:| test a| js .L3|.L2:| dec a| jne .L1| ret|.L3:| neg a| jmp .L2":                 ".L1: test js dec jne neg jmp",
		"f:|.L1:| jmp rax|.L2:| inc a| jmp .L1|.L3:| ret":                                        ".L1: jmp inc jmp",
		"f:|.L1:| subs x0, x0, #1| b.ne .L1 // back|.L2:| sub x1, x1, #1| cbnz x1, .L2| b other": ".L1: subs b.ne .L2: sub cbnz",
	} {
		var lines []line
		for text := range strings.SplitSeq(listing, "|") {
			lines = append(lines, line{text: text})
		}
		var got []string
		for _, loop := range innermostLoops(splitBlocks(lines)[1:]) {
			got = append(got, loop.label+":")
			for _, l := range loop.instructions {
				got = append(got, l.mnemonic())
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s has the loops %q", listing, got)
		}
	}
}
