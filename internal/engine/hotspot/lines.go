package hotspot

import (
	"cmp"
	"debug/dwarf"
	"debug/elf"
	"path/filepath"
	"slices"
	"sort"

	"lathe/internal/source"
)

// lineTables maps the addresses of one program or library to the project's positions.
type lineTables struct {
	root string
	// rows are by address. Each holds until the next; one outside the project has no File.
	rows []row
	// inlined holds the call sites of inlined code.
	inlined []inlinedCall
	files   map[string]string
	known   map[uint64][]source.Position
}

type row struct {
	address uint64
	source.Position
	ends bool
}

type inlinedCall struct {
	first, end uint64
	source.Position
}

// readLineTables returns empty tables for a file without any, such as a system library.
func readLineTables(path, root string) *lineTables {
	t := &lineTables{root: root, files: map[string]string{}, known: map[uint64][]source.Position{}}
	file, err := elf.Open(path)
	if err != nil {
		return t
	}
	defer file.Close()
	data, err := file.DWARF()
	if err != nil {
		return t
	}
	var files []*dwarf.LineFile
	var dir string
	for entries := data.Reader(); ; {
		entry, err := entries.Next()
		if err != nil || entry == nil {
			break
		}
		switch entry.Tag {
		case dwarf.TagCompileUnit:
			dir, _ = entry.Val(dwarf.AttrCompDir).(string)
			files = t.addRows(data, entry, dir)
		case dwarf.TagInlinedSubroutine:
			t.addInlined(data, entry, files, dir)
		default:
		}
	}
	// The end of one sequence may share its address with the start of the next.
	slices.SortStableFunc(t.rows, func(a, b row) int {
		if a.address == b.address && a.ends != b.ends {
			return map[bool]int{true: -1, false: 1}[a.ends]
		}
		return cmp.Compare(a.address, b.address)
	})
	return t
}

func (t *lineTables) position(file *dwarf.LineFile, dir string, line, column int) source.Position {
	if file == nil {
		return source.Position{}
	}
	path := file.Name
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	if _, known := t.files[path]; !known {
		resolved, _ := filepath.EvalSymlinks(path) // a file that is gone lies outside the project
		relative, err := filepath.Rel(t.root, resolved)
		if err != nil || !filepath.IsLocal(relative) {
			relative = ""
		}
		t.files[path] = filepath.ToSlash(relative)
	}
	return source.At(t.files[path], line, column)
}

func (t *lineTables) addRows(data *dwarf.Data, unit *dwarf.Entry, dir string) []*dwarf.LineFile {
	lines, err := data.LineReader(unit)
	if err != nil || lines == nil {
		return nil
	}
	for line := (dwarf.LineEntry{}); lines.Next(&line) == nil; {
		// Line 0 is code merged from several lines. The row before it is the best guess.
		if line.EndSequence {
			t.rows = append(t.rows, row{address: line.Address, ends: true})
		} else if line.Line != 0 {
			t.rows = append(t.rows, row{address: line.Address, Position: t.position(line.File, dir, line.Line, line.Column)})
		}
	}
	return lines.Files()
}

func (t *lineTables) addInlined(data *dwarf.Data, entry *dwarf.Entry, files []*dwarf.LineFile, dir string) {
	number := func(attribute dwarf.Attr) int {
		value, _ := entry.Val(attribute).(int64)
		return int(value)
	}
	ranges, err := data.Ranges(entry)
	if index := number(dwarf.AttrCallFile); err == nil && index >= 0 && index < len(files) {
		at := t.position(files[index], dir, number(dwarf.AttrCallLine), number(dwarf.AttrCallColumn))
		for _, r := range ranges {
			if at.File != "" {
				t.inlined = append(t.inlined, inlinedCall{r[0], r[1], at})
			}
		}
	}
}

func (t *lineTables) positionsAt(address uint64) []source.Position {
	positions, known := t.known[address]
	if known {
		return positions
	}
	if i := sort.Search(len(t.rows), func(i int) bool { return t.rows[i].address > address }) - 1; i >= 0 && t.rows[i].File != "" {
		positions = append(positions, t.rows[i].Position)
	}
	for _, call := range t.inlined {
		if address >= call.first && address < call.end {
			positions = append(positions, call.Position)
		}
	}
	t.known[address] = positions
	return positions
}
