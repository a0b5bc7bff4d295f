package rewrite

import (
	"fmt"
	"slices"
	"strings"

	"lathe/internal/engine/ir"
	"lathe/internal/engine/verdict"
	"lathe/internal/source"
)

// taskCopies is what each task has its own of: the state of a backtracking search, and objects that hold sums. A nil one has nothing.
type taskCopies struct {
	*editor
	// objects are reached through a parameter. globals belong to the thread, which saves and loads them around each task.
	objects, globals []*verdict.Shared
	// These name the struct for the globals, and its two functions.
	record, save, load string
}

// partOf spells a sum in an object, or in a copy of it.
func partOf(s *verdict.Shared, sum verdict.Tally, copied string) string {
	switch {
	case copied != "" && sum.Member == "":
		return copied
	case copied != "":
		return copied + "." + sum.Member
	case s.Name == "this" || s.Kind == verdict.Pointee && sum.Member != "":
		return s.Name + "->" + sum.Member
	case s.Kind == verdict.Pointee:
		return "*" + s.Name
	default:
		return partOf(s, sum, s.Name)
	}
}

func (c *taskCopies) eachSum(visit func(i int, s *verdict.Shared, sum verdict.Tally)) {
	if c == nil {
		return
	}
	i := 0
	for _, s := range c.objects {
		for _, sum := range s.Sums {
			visit(i, s, sum)
			i++
		}
	}
}

func (c *taskCopies) hasSums() (has bool) {
	c.eachSum(func(int, *verdict.Shared, verdict.Tally) { has = true })
	return has
}

func sumName(s *verdict.Shared, sum verdict.Tally) string {
	if sum.Member != "" {
		return sum.Member
	}
	return s.Name
}

// declareSums declares the variables in which a group's tasks add up what their copies have counted.
func (c *taskCopies) declareSums(w *writer) (names []string) {
	c.eachSum(func(_ int, s *verdict.Shared, sum verdict.Tally) {
		names = append(names, c.newName(sumName(s, sum), "in", "tasks"))
		w.line("%s = %s;", declare(sum.Type.Spelling, names[len(names)-1]), startOf(sum, partOf(s, sum, "")))
	})
	return names
}

// startOf spells the value from which a part of a tally starts.
func startOf(sum verdict.Tally, whole string) string {
	if sum.Operator == "+" {
		return "0"
	}
	return whole
}

// joining spells the statement that joins a part to a tally.
func joining(sum verdict.Tally, whole, part string) string {
	if sum.Operator == "+" {
		return whole + " += " + part + ";"
	}
	return fmt.Sprintf("%[1]s = %[2]s %[3]s %[1]s ? %[2]s : %[1]s;", whole, part, map[string]string{"min": "<", "max": ">"}[sum.Operator])
}

func (c *taskCopies) addSums(w *writer, names []string) {
	c.eachSum(func(i int, s *verdict.Shared, sum verdict.Tally) {
		w.line("%s", joining(sum, partOf(s, sum, ""), names[i]))
	})
}

// make writes the copies for one task. It returns their names, and the task's first and last lines.
func (c *taskCopies) make(w *writer, t *task, sums []string) (names, before, after []string) {
	if c == nil {
		return nil, nil, nil
	}
	for _, s := range c.objects {
		name := c.newName(strings.Replace(s.Name, "this", "own", 1), "copy")
		names = append(names, name)
		argument := name
		switch {
		case s.Bytes != "":
			c.allocateLike(w, s, name)
			w.line("%s(%s, %s, %s);", c.library("memcpy", "string"), name, s.Name, s.Bytes)
			after = append(after, fmt.Sprintf("%s(%s);", c.library("free", "stdlib"), name))
		case s.Name == "this" || s.Kind == verdict.Pointee:
			spelling := "auto"
			if argument = "&" + name; !c.cxx {
				spelling = strings.TrimRight(s.Type.Spelling, " *")
				c.require(strings.HasSuffix(s.Type.Spelling, "*") && strings.Count(s.Type.Spelling, "*") == 1)
			}
			w.line("%s %s = *%s;", spelling, name, s.Name)
		default:
			w.line("auto %s = %s;", name, s.Name)
		}
		c.eachSum(func(i int, other *verdict.Shared, sum verdict.Tally) {
			if other == s && sum.Operator == "+" {
				w.line("%s = 0;", partOf(s, sum, name))
				after = append(after, "#pragma omp atomic", joining(sum, sums[i], partOf(s, sum, name)))
			} else if other == s {
				after = append(after, "#pragma omp critical", joining(sum, sums[i], partOf(s, sum, name)))
			}
		})
		c.redirect(t, s, name, argument)
	}
	if len(c.globals) > 0 {
		own, outer := c.newName("state"), c.newName("outer", "state")
		w.line("struct %s %s;", c.record, own)
		w.line("%s(&%s);", c.save, own)
		names, before = append(names, own), append(before, fmt.Sprintf("struct %s %s;", c.record, outer), fmt.Sprintf("%s(&%s);", c.save, outer), fmt.Sprintf("%s(&%s);", c.load, own))
		after = append(after, fmt.Sprintf("%s(&%s);", c.load, outer))
	}
	return names, before, after
}

// allocateLike declares a pointer of a parameter's type to a new block. One to the rows of a table has no plain spelling.
func (c *taskCopies) allocateLike(w *writer, s *verdict.Shared, name string) {
	call := fmt.Sprintf("%s(%s)", c.library("malloc", "stdlib"), s.Bytes)
	switch {
	case s.Object.Kind != ir.Array:
		w.allocate(s.Type.Spelling, name, call)
		return
	case c.cxx:
		w.line("auto *%s = static_cast<decltype(%s)>(%s);", name, s.Name, call)
	default: // A task only passes its copy on.
		w.line("void *%s = %s;", name, call)
	}
	w.abortIfNull(name)
}

// redirect makes a task's calls use a copy.
func (c *taskCopies) redirect(t *task, s *verdict.Shared, name, argument string) {
	for _, call := range t.calls {
		if code := call.code; s.Name == "this" {
			if code.Has(0, "this", "->") {
				c.replace(code[0].Start, code[1].End(), "")
			}
			c.inner = slices.Insert(c.inner, 0, Edit{verdict.Range{Start: code[0].Start, End: code[0].Start}, name + "."})
			continue
		}
		for i, token := range call.code {
			if token.Text != s.Name || call.code.At(i-1).Is(".", "->") {
				continue
			}
			if argument == name || call.code.At(i+1).Is(",", ")") {
				c.replace(token.Start, token.End(), argument)
			} else if call.code.At(i + 1).Is("->") {
				c.replace(token.Start, call.code[i+1].End(), name+".")
			} else {
				c.replace(token.Start, token.End(), "("+argument+")")
			}
		}
	}
}

// writeHelpers writes the struct for the globals, and the functions that copy them into and out of it.
func (c *taskCopies) writeHelpers(w *writer, function string) {
	if c == nil || len(c.globals) == 0 {
		return
	}
	w.comment("What " + function + " changes and restores. Each task works on a copy, in its thread's own variables.")
	w.open("struct %s", c.record)
	for _, s := range c.globals {
		c.require(s.Type.Spelling != "")
		w.line("%s%s;", declare(s.Type.Spelling, s.Name), c.extentsOf(s.Datum))
	}
	w.closeWith("};")
	state := c.newName("saved")
	for _, helper := range []struct{ name, qualifier string }{{c.save, ""}, {c.load, "const "}} {
		w.lines = append(w.lines, "")
		w.openFunction(fmt.Sprintf("static void %s(%sstruct %s *%s)", helper.name, helper.qualifier, c.record, state))
		for _, s := range c.globals {
			to, from := state+"->"+s.Name, s.Name
			if helper.name == c.load {
				to, from = from, to
			}
			if s.Type.Kind == ir.Array && c.require(s.Type.IsPlain) {
				w.line("%s(%s, %s, sizeof %s);", c.library("memcpy", "string"), to, from, s.Name)
			} else {
				w.line("%s = %s;", to, from)
			}
		}
		w.close()
	}
	w.lines = append(w.lines, "")
}

// extentsOf spells a global array's as its declaration does.
func (e *editor) extentsOf(d *verdict.Datum) (extents string) {
	if file := e.files(d.Declared.File); file != nil {
		line := file.From(d.Declared.Line, 1, d.Declared.Line)
		for at := line.Index(d.Name) + 1; at > 0 && line.Has(at, "[") && line.Closer(at) > at+1; at = line.Closer(at) + 1 {
			extents += line[at : line.Closer(at)+1].String()
		}
	}
	if strings.Count(extents, "[") != len(d.Type.Extents) {
		extents = ""
		for _, extent := range d.Type.Extents {
			extents += fmt.Sprintf("[%d]", extent)
		}
	}
	return extents
}

// move is one change that a search makes to its state.
type move struct {
	source.Statement
	// target is empty for a call.
	target, value source.Tokens
	operator      string
	// isOnPath is set when every way to a recursive call passes it, or every way from one.
	isOnPath bool
}

var inverses = map[string][]string{"=": {"="}, "+=": {"-="}, "-=": {"+="}, "^=": {"^=", "|="}, "|=": {"&=", "^="}, "&=": {"|="}, "*=": {"/="}, "/=": {"*="},
	"<<=": {">>="}, ">>=": {"<<="}, "++": {"--"}, "--": {"++"}}

// movesIn lists those of a block, given the offsets of the code that writes the state.
func movesIn(block []source.Statement, writes, calls []int) (moves []move) {
	isOnPath := slices.ContainsFunc(block, func(s source.Statement) bool { return slices.ContainsFunc(calls, s.Holds) })
	for _, s := range block {
		if len(s.Parts) > 0 {
			if slices.ContainsFunc(writes, s.Header.Holds) {
				moves = append(moves, move{Statement: source.Statement{Tokens: s.Header}, isOnPath: isOnPath})
			}
			for _, part := range partsOf(s) {
				moves = append(moves, movesIn(part, writes, calls)...)
			}
			continue
		}
		for _, code := range s.Tokens[:len(s.Tokens)-1].Split(",") {
			if slices.ContainsFunc(writes, code.Holds) {
				moves = append(moves, movesOf(source.Statement{Tokens: code}, isOnPath)...)
			}
		}
	}
	return moves
}

func movesOf(s source.Statement, isOnPath bool) (moves []move) {
	for i, t := range s.Tokens {
		if !t.Is("++", "--") {
			continue
		}
		target := s.Tokens[max(s.Enclosing(i)+1, 0):i]
		if len(target) == 0 {
			if target = s.Tokens[i+1:]; s.Enclosing(i) >= 0 {
				target = s.Tokens[i+1 : s.Closer(s.Enclosing(i))]
			}
		}
		moves = append(moves, move{s, target, nil, t.Text, isOnPath})
	}
	for operator := range inverses {
		sides := s.Split(operator)
		for _, target := range sides[:len(sides)-1] {
			if strings.HasSuffix(operator, "=") && !isDeclaration(target) {
				moves = append(moves, move{s, target, sides[len(sides)-1], operator, isOnPath})
			}
		}
	}
	if len(moves) == 0 {
		moves = append(moves, move{Statement: s, isOnPath: isOnPath})
	}
	return moves
}

// undoes reports whether a later move can take back an earlier one.
func (m move) undoes(earlier move) bool {
	if m.Start() <= earlier.Start() || m.target.Bare() != earlier.target.Bare() {
		return false
	}
	return m.operator == "" || slices.Contains(inverses[earlier.operator], m.operator) && (!slices.Contains([]string{"+=", "-=", "*=", "/="}, m.operator) || m.value.Bare() == earlier.value.Bare())
}

// leftOver returns a move that the function does not take back, or nil. isVarying says whether a name changes from one call to its sibling.
func leftOver(moves []move, calls []int, isVarying func(source.Token) bool) *move {
	for i, m := range moves {
		isPaired := slices.ContainsFunc(moves, func(other move) bool {
			return m.isOnPath && other.isOnPath && (m.undoes(other) || other.undoes(m)) &&
				slices.ContainsFunc(calls, func(call int) bool {
					return min(m.Start(), other.Start()) < call && call < max(m.Start(), other.Start())
				})
		})
		// An early return takes back what the end of the function would have.
		isRepeated := !m.isOnPath && slices.ContainsFunc(moves, func(other move) bool { return other.isOnPath && other.Start() > calls[0] && other.Bare() == m.Bare() })
		// Each choice overwrites the last in this level's own place.
		isSlot := m.isOnPath && m.operator == "=" && m.End() < calls[len(calls)-1] && m.target.Index("[") >= 0 && !slices.ContainsFunc(m.target, isVarying)
		if !isPaired && !isRepeated && !isSlot {
			return &moves[i]
		}
	}
	return nil
}
