package asm

import (
	"regexp"
	"strings"
)

var (
	// branch and unconditional match the mnemonics of x86 and arm64.
	branch        = regexp.MustCompile(`^(?:j[a-z]+|b|br|b\.?(?:eq|ne|[cv][sc]|h[si]|l[oste]|g[te]|mi|pl|any|none|first|last|nlast)|[ct]bn?z)$`)
	unconditional = regexp.MustCompile(`^(?:jmp[lq]?|br?|ret[lq]?|ud2|brk)$`)
)

// stretch is a basic block: instructions that run one after the other.
type stretch struct {
	label        string
	instructions []line
	next         []int
}

func (l line) mnemonic() string {
	words := append(strings.Fields(l.text), "")
	if len(words) > 2 && (words[0] == "notrack" || words[0] == "rep") {
		return words[1]
	}
	return words[0]
}

// innermostLoops returns the loops of one function that hold no other, each with the instructions of all its paths.
func innermostLoops(blocks []block) (loops []stretch) {
	graph := flowOf(blocks)
	bodies := naturalLoops(graph)
	for head, body := range bodies {
		isOuter := false
		for other, inside := range body {
			isOuter = isOuter || inside && other != head && bodies[other] != nil
		}
		if body == nil || isOuter {
			continue
		}
		loop := stretch{label: graph[head].label}
		for i := range graph {
			if at := (head + i) % len(graph); body[at] {
				loop.instructions = append(loop.instructions, graph[at].instructions...)
			}
		}
		loops = append(loops, loop)
	}
	return loops
}

// flowOf cuts a function at its labels and branches, and links the pieces.
func flowOf(blocks []block) (graph []stretch) {
	starts := map[string]int{}
	for _, b := range blocks {
		starts[b.label], graph = len(graph), append(graph, stretch{label: b.label})
		for _, l := range b.lines {
			if last := &graph[len(graph)-1]; l.isInstruction() {
				if last.instructions = append(last.instructions, l); branch.MatchString(l.mnemonic()) || unconditional.MatchString(l.mnemonic()) {
					graph = append(graph, stretch{label: b.label})
				}
			}
		}
	}
	reached := make([]bool, len(graph))
	var computed []int
	for i := range graph {
		s, ending := &graph[i], ""
		if len(s.instructions) > 0 {
			last := s.instructions[len(s.instructions)-1]
			words := append([]string{""}, strings.Fields(withoutComment(last.text))...)
			if ending = last.mnemonic(); branch.MatchString(ending) {
				if target, known := starts[words[len(words)-1]]; known {
					s.next = append(s.next, target)
				} else if unconditional.MatchString(ending) {
					computed = append(computed, i)
				}
			}
		}
		if i+1 < len(graph) && !unconditional.MatchString(ending) && (len(s.instructions) > 0 || starts[s.label] == i || reached[i]) {
			s.next = append(s.next, i+1)
		}
		for _, next := range s.next {
			reached[next] = true
		}
	}
	// A jump through a table leads to the labels that nothing else reaches.
	for _, i := range computed {
		for target := 1; target < len(graph); target++ {
			if !reached[target] && starts[graph[target].label] == target {
				graph[i].next = append(graph[i].next, target)
			}
		}
	}
	return graph
}

// naturalLoops returns, for each stretch that a branch leads back to, the stretches from which that branch is reached.
// A branch to an earlier line is not enough: compilers put rare paths last, and jump back from there.
func naturalLoops(graph []stretch) [][]bool {
	before := make([][]int, len(graph))
	for i, s := range graph {
		for _, next := range s.next {
			before[next] = append(before[next], i)
		}
	}
	bodies, open, entered := make([][]bool, len(graph)), make([]bool, len(graph)), make([]int, len(graph))
	var backEdges [][2]int
	var visit func(at int)
	clock := 0
	visit = func(at int) {
		clock++
		entered[at], open[at] = clock, true
		for _, next := range graph[at].next {
			if open[next] {
				backEdges = append(backEdges, [2]int{at, next})
			} else if entered[next] == 0 {
				visit(next)
			}
		}
		open[at] = false
	}
	if len(graph) > 0 {
		visit(0)
	}
	for _, edge := range backEdges {
		head := edge[1]
		if bodies[head] == nil {
			bodies[head] = make([]bool, len(graph))
			bodies[head][head] = true
		}
		for pending := []int{edge[0]}; len(pending) > 0; pending = pending[1:] {
			// A second way into the loop must not pull in what lies before it.
			if at := pending[0]; !bodies[head][at] && entered[at] > entered[head] {
				bodies[head][at], pending = true, append(pending, before[at]...)
			}
		}
	}
	return bodies
}

var trailingComment = regexp.MustCompile(`\s+(?:#\s|#[A-Za-z]|;|//).*`)

func withoutComment(text string) string { return trailingComment.ReplaceAllString(text, "") }
