package asm

import (
	"regexp"
	"slices"
	"strings"
)

// place is a line of source. file is empty for the compiled file, and a base name for any other.
// number is zero when the place is unknown.
type place struct {
	file   string
	number int
}

// line is a line of cleaned assembly, with the place that it was made from.
type line struct {
	text string
	place
}

// block is a label and what follows it, up to the next one.
type block struct {
	label string
	// function is the one that the block is part of, or empty for data.
	function string
	lines    []line
}

var (
	localLabel = regexp.MustCompile(`^(?:\.|\$|\d|[Ll](?:BB|tmp|CPI|JTI|func_|oh\d|_)|L\d+$|L[A-Z]{1,4}\d+$)`)
	// Labels may have a comment after them. MASM brackets a function with PROC and ENDP, and names data without a colon.
	labelLine  = regexp.MustCompile(`^(\S.*?):(?:\s+(?:[#;@]|//).*)?$`)
	masmLine   = regexp.MustCompile(`^(\S.*?)\s+(PROC|ENDP|D[BWDQ])(?:\s|$)`)
	masmData   = regexp.MustCompile(`^\s+(?:D[BWDQ]|ORG)\s`)
	masmOffset = regexp.MustCompile(`^\S+ = -?\d+`)
)

func isLocalLabel(name string) bool {
	return localLabel.MatchString(name)
}

func (l line) isInstruction() bool {
	text := strings.TrimLeft(l.text, " \t")
	return text != l.text && text != "" && !hasPrefix(text, ".", "#", ";", "//") && (text[0] > 'Z' || !masmData.MatchString(l.text))
}

// splitBlocks reads the listings of GNU-style compilers and of MSVC.
func splitBlocks(lines []line) []block {
	blocks := []block{{}}
	for _, l := range lines {
		last := &blocks[len(blocks)-1]
		label, frame := labelOf(l.text), masmOffset.MatchString(l.text)
		// The offsets of a function's variables come before its PROC.
		inFrame := last.label == "" && len(last.lines) > 0 && masmOffset.MatchString(last.lines[0].text)
		if (label != "" || frame) && !inFrame {
			blocks = append(blocks, block{})
			last = &blocks[len(blocks)-1]
		}
		if last.lines = append(last.lines, l); label != "" {
			last.label = label
		}
	}
	// Data may interrupt a function, as a jump table does.
	function, named := "", -1
	for i := range blocks {
		b := &blocks[i]
		if b.label != "" && !isLocalLabel(b.label) {
			named = i
		}
		if slices.ContainsFunc(b.lines, line.isInstruction) {
			if named >= 0 && (named == i || blocks[named].isBare()) {
				function = blocks[named].label
				blocks[named].function = function
			}
			b.function, named = function, -1
		} else if isLocalLabel(b.label) && b.isBare() {
			b.function = function
			if named >= 0 && blocks[named].isBare() {
				b.function = blocks[named].label
			}
		}
	}
	return blocks
}

// isBare reports whether nothing is emitted between the label and the next.
func (b block) isBare() bool {
	return !slices.ContainsFunc(b.lines, func(l line) bool {
		m := masmLine.FindStringSubmatch(l.text)
		return hasPrefix(l.text, " ", "\t") || m != nil && m[2][0] == 'D'
	})
}

func labelOf(text string) string {
	if hasPrefix(text, " ", "\t") {
		return ""
	} else if m := masmLine.FindStringSubmatch(text); m != nil && m[2] != "ENDP" {
		return m[1]
	} else if m := labelLine.FindStringSubmatch(text); m != nil {
		return strings.Trim(m[1], `"`)
	}
	return ""
}

// function sums up the blocks of one name.
type function struct {
	name         string
	instructions int
	// own says that some of it comes from the compiled file, as opposed to a header.
	own bool
}

func functionsOf(blocks []block) (functions []function) {
	index := map[string]int{}
	for _, b := range blocks {
		if b.function == "" {
			continue
		}
		if _, known := index[b.function]; !known {
			index[b.function], functions = len(functions), append(functions, function{name: b.function})
		}
		f := &functions[index[b.function]]
		for _, l := range b.lines {
			if l.isInstruction() {
				f.instructions++
				f.own = f.own || l.file == "" && l.number > 0
			}
		}
	}
	return functions
}

// ownFirst puts the compiled file's functions before those of its headers.
func ownFirst(functions []function) []function {
	isOwn := func(f function) bool { return f.own }
	others := slices.DeleteFunc(slices.Clone(functions), isOwn)
	return append(slices.DeleteFunc(slices.Clone(functions), func(f function) bool { return !isOwn(f) }), others...)
}

// narrow keeps some functions, and the data that they refer to.
func narrow(blocks []block, names map[string]bool) []block {
	kept := make([]bool, len(blocks))
	var pending, data []int
	for i, b := range blocks {
		if kept[i] = names[b.function]; kept[i] {
			pending = append(pending, i)
		} else if b.function == "" && b.label != "" {
			data = append(data, i)
		}
	}
	for len(pending) > 0 {
		var text strings.Builder
		for _, i := range pending {
			for _, l := range blocks[i].lines {
				text.WriteString(l.text + "\n")
			}
		}
		pending = nil
		for _, i := range data {
			if !kept[i] && mentions(text.String(), blocks[i].label) {
				kept[i], pending = true, append(pending, i)
			}
		}
	}
	var narrowed []block
	for i, b := range blocks {
		if kept[i] {
			narrowed = append(narrowed, b)
		}
	}
	return narrowed
}

// matching takes the strictest reading of a name that some function fits. A function's clones,
// such as its cold part, go with it.
func matching(functions []function, wanted string) map[string]bool {
	for _, fits := range []func(name string) bool{
		func(name string) bool { return squeeze(name) == squeeze(wanted) },
		func(name string) bool { return bareName(name) == wanted },
		func(name string) bool { return strings.HasSuffix(bareName(name), "::"+wanted) },
		func(name string) bool { return isOperator(name, wanted) },
		func(name string) bool { return mentions(name, wanted) && strings.ContainsAny(wanted, "(<") },
		func(name string) bool { return strings.HasPrefix(wanted, "operator") && mentions(name, wanted) },
	} {
		names := map[string]bool{}
		for _, f := range functions {
			if fits(f.name) || fits(cloneSuffix.ReplaceAllString(f.name, "")) {
				names[f.name] = true
			}
		}
		if len(names) > 0 {
			return names
		}
	}
	return nil
}

func squeeze(name string) string { return strings.ReplaceAll(name, " ", "") }

// isOperator reports whether name is the operator that wanted spells, with or without its class.
func isOperator(name, wanted string) bool {
	scope, symbol, asked := strings.Cut(wanted, "operator")
	owner, rest, found := strings.Cut(name, "operator")
	if !asked || !found || !strings.HasPrefix(squeeze(rest), squeeze(symbol)+"(") {
		return false
	}
	return scope == "" || strings.HasSuffix("::"+bareName(owner), "::"+bareName(scope))
}

var cloneSuffix = regexp.MustCompile(`(?: \[clone [^\]]*\]| \(\.[\w.]+\)|\.(?:cold|part|isra|constprop|omp_outlined|_omp_fn)[\w.]*)+$`)

// bareName drops the return type, template arguments, parameters and qualifiers.
func bareName(name string) string {
	name = strings.ReplaceAll(name, "(anonymous namespace)::", "")
	var bare []byte
	for i, depth := 0, 0; i < len(name); i++ {
		switch b := name[i]; {
		case b == '(' && depth == 0:
			i = len(name)
		case b == '<' || b == '[':
			depth++
		case (b == '>' || b == ']') && depth > 0:
			depth--
		case depth > 0:
		case b == ' ':
			bare = bare[:0]
		default:
			bare = append(bare, b)
		}
	}
	return strings.Trim(strings.ReplaceAll(string(bare), "::::", "::"), ":*&")
}

// mentions reports whether text has name as a whole word.
func mentions(text, name string) bool {
	inWord := func(i int) bool {
		return i >= 0 && i < len(text) && (text[i] == '_' || text[i] == '.' || text[i] >= '0' && text[i] <= '9' || text[i]|0x20 >= 'a' && text[i]|0x20 <= 'z')
	}
	for from := 0; from < len(text); from++ {
		found := strings.Index(text[from:], name)
		if found < 0 {
			break
		}
		if from += found; !inWord(from-1) && !inWord(from+len(name)) {
			return true
		}
	}
	return false
}
