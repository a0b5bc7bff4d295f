package asm

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/ianlancetaylor/demangle"
)

var (
	labelDefinition = regexp.MustCompile(`^("[^"]+"|[\w.$@?\x{80}-\x{10FFFF}]+):\s*(.*)`)
	quotedText      = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)
	// bookkeeping matches the sections that are for debuggers, unwinders and linkers.
	bookkeeping = regexp.MustCompile(`^"?(?:\.(?:z?debug|eh_frame|gcc_except_table|note|comment|drectve|[xp]data|llvm|rustc)|__DWARF|__LD|__TEXT,__(?:eh_frame|gcc_except_tab))`)

	dataDirectives = setOf(".byte .short .value .word .hword .2byte .long .int .4byte .quad .xword .8byte .octa .float .single .double .zero .space .skip .fill")
	textDirectives = setOf(".ascii .asciz .string .base64")
)

func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

// statement is a label, an instruction or a piece of data, as the compiler spelled it.
type statement struct {
	label, operation, operands string
	place
	// owner is the label that a piece of data follows.
	owner string
}

func (s statement) isData() bool {
	return dataDirectives[s.operation] || textDirectives[s.operation]
}

// cleaner reads the assembler input that gcc, clang and rustc write.
type cleaner struct {
	own        func(file string) string
	statements []statement
	files      map[string]string
	exported   []string

	at    place
	owner string
	// skipping holds in a section of bookkeeping, and wasSkipping is for a return to the one before.
	skipping, wasSkipping bool
}

// clean keeps instructions, and the labels and data that they use or that are exported, as Compiler
// Explorer does. own maps the name of a source file to that in a place.
func clean(raw string, own func(file string) string) []line {
	c := &cleaner{own: own, files: map[string]string{}}
	for text := range strings.Lines(raw) {
		c.read(strings.TrimSpace(text))
	}
	used := c.usedLabels()
	readable := map[string]string{}
	rename := func(symbol string) string {
		if readable[symbol] == "" {
			readable[symbol] = demangled(symbol)
		}
		return readable[symbol]
	}
	var lines []line
	for _, s := range c.statements {
		switch {
		case s.label != "":
			if used[s.label] {
				lines = append(lines, line{text: rename(s.label) + ":"})
			}
		case !s.isData() || s.owner == "" || used[s.owner]:
			if !textDirectives[s.operation] {
				s.operands = mapSymbols(strings.ReplaceAll(s.operands, "\t", " "), rename)
			}
			lines = append(lines, line{strings.TrimRight(fmt.Sprintf("        %-7s %s", s.operation, s.operands), " "), s.place})
		}
	}
	return lines
}

func (c *cleaner) read(text string) {
	if text == "" || hasPrefix(text, "#", "//", ";", "@", "/*") {
		return
	}
	operation, operands := text, ""
	if space := strings.IndexAny(text, " \t"); space >= 0 {
		operation, operands = text[:space], strings.TrimSpace(text[space:])
	}
	if strings.Contains(operation, ":") || text[0] == '"' {
		if m := labelDefinition.FindStringSubmatch(text); m != nil {
			c.readLabel(m[1])
			c.read(m[2])
			return
		}
	}
	s := statement{operation: operation, operands: operands}
	switch {
	case s.isData():
		s.owner = c.owner
	case text[0] == '.':
		c.readDirective(operation, operands)
		return
	case strings.HasPrefix(operands, "= "): // An alias.
		return
	default:
		s.place, c.owner = c.at, ""
	}
	if !c.skipping {
		c.statements = append(c.statements, s)
	}
}

func (c *cleaner) readLabel(name string) {
	if !c.skipping {
		c.statements, c.owner = append(c.statements, statement{label: name}), name
	}
}

func (c *cleaner) readDirective(name, operands string) {
	fields := strings.Fields(operands)
	switch name {
	case ".section", ".pushsection", ".text", ".data", ".bss":
		c.skipping, c.wasSkipping = bookkeeping.MatchString(operands), c.skipping
	case ".previous", ".popsection":
		c.skipping = c.wasSkipping
	case ".globl", ".global":
		c.exported = append(c.exported, operands)
	case ".cfi_endproc", ".seh_endproc":
		c.at = place{}
	case ".file", ".cv_file":
		// A .file may give a folder and then a name. In a .cv_file, a checksum follows the name.
		names := quotedText.FindAllString(operands, 2)
		if name == ".cv_file" {
			names = names[:min(1, len(names))]
		}
		path := ""
		for _, quoted := range names {
			part, _ := strconv.Unquote(quoted) // A name that Go cannot read is not the user's file.
			path = anchored(path, part)
		}
		if path != "" {
			c.files[fields[0]] = c.own(filepath.ToSlash(path))
		}
	case ".loc", ".cv_loc":
		if name == ".cv_loc" && len(fields) > 0 {
			fields = fields[1:]
		}
		if len(fields) >= 2 {
			number, _ := strconv.Atoi(fields[1])
			c.at = place{c.files[fields[0]], number}
		}
	}
}

// usedLabels finds the functions and exported data, and all that can be reached from an instruction or from those.
func (c *cleaner) usedLabels() map[string]bool {
	pending, function := c.exported, ""
	pointsTo := map[string][]string{}
	for _, s := range c.statements {
		switch {
		case s.label != "" && !isLocalLabel(s.label):
			function = s.label
		case s.label != "" && s.label[0] >= '0' && s.label[0] <= '9': // Inline assembly refers to 1: as 1b or 1f.
			pending = append(pending, s.label)
		case s.label != "" || textDirectives[s.operation]:
		case s.isData():
			pointsTo[s.owner] = append(pointsTo[s.owner], symbolsOf(s.operands)...)
		default:
			pending = append(append(pending, function), symbolsOf(s.operands)...)
		}
	}
	used := map[string]bool{}
	for len(pending) > 0 {
		name := pending[len(pending)-1]
		if pending = pending[:len(pending)-1]; !used[name] {
			used[name], pending = true, append(pending, pointsTo[name]...)
		}
	}
	return used
}

func demangled(symbol string) string {
	const longest = 12 // As a power of two.
	name := strings.Trim(symbol, `"`)
	if readable, ok := demangleMSVC(name); ok {
		return readable
	}
	if strings.HasPrefix(name, "__Z") || strings.HasPrefix(name, "__R") { // Mach-O adds an underscore.
		name = name[1:]
	}
	if readable, err := demangle.ToString(name, demangle.MaxLength(longest)); err == nil {
		return readable
	}
	return symbol
}

// mapSymbols replaces each word of an operand list that could be a symbol.
func mapSymbols(text string, replace func(symbol string) string) string {
	inSymbol := func(b byte) bool {
		return b == '_' || b == '.' || b == '$' || b >= 0x80 || b >= '0' && b <= '9' || b|0x20 >= 'a' && b|0x20 <= 'z'
	}
	var out strings.Builder
	for text != "" {
		end := 1
		switch {
		case text[0] == '"':
			end += strings.IndexByte(text[1:], '"') + 1
		case text[0] == '$' || !inSymbol(text[0]): // AT&T syntax marks an address with a dollar.
			out.WriteByte(text[0])
			text = text[1:]
			continue
		default:
			for end < len(text) && inSymbol(text[end]) {
				end++
			}
		}
		out.WriteString(replace(text[:end]))
		text = text[end:]
	}
	return out.String()
}

func symbolsOf(text string) (symbols []string) {
	mapSymbols(text, func(symbol string) string {
		symbols = append(symbols, symbol)
		return ""
	})
	return symbols
}
