package ir

import (
	"cmp"
	"strings"
)

// Body is a parsed function body.
type Body struct {
	// Blocks are in the order of the text; the first is the entry.
	Blocks []*Block
	Instrs []*Instr
	// Loops lists outer loops before the loops in them.
	Loops []*Loop

	declarations map[string]*declaration
	byName       map[string]*Instr
}

// Block is a basic block. It has at least one instruction.
type Block struct {
	Function *Function
	// Name has no sigil. Clang names blocks after the statement: for.cond, if.then.
	Name         string
	Index        int
	Instrs       []*Instr
	Succs, Preds []*Block
	// Loop is the innermost loop around the block, or nil.
	Loop *Loop

	dominator *Block
	// order is the position in reverse postorder, from 1; 0 marks an unreachable block.
	order int
}

// Terminator returns the block's last instruction.
func (b *Block) Terminator() *Instr { return b.Instrs[len(b.Instrs)-1] }

type declaration struct {
	variable, location int
	block              *Block
	source             *Variable
}

// Body parses the function on first use. A declaration has an empty one.
func (f *Function) Body() *Body {
	if f.body == nil {
		f.body = &Body{declarations: map[string]*declaration{}, byName: map[string]*Instr{}}
		f.link(f.readInstrs())
		f.body.findDominators()
		f.body.findLoops()
		f.body.findRegisters()
	}
	return f.body
}

// continues reports whether a line belongs to the instruction above it.
func continues(line string) bool {
	return strings.HasPrefix(line, "    ") && !strings.HasPrefix(line, "    #") || strings.HasPrefix(line, "  ]")
}

func (f *Function) readInstrs() (labels [][]string) {
	m, body := f.Module, f.body
	block := &Block{Function: f}
	for i := f.Line + 1; i < f.EndLine; i++ {
		text := m.Lines[i]
		if text == "" || text[0] == ';' {
			continue
		}
		if text[0] != ' ' {
			block = &Block{Function: f, Name: text[:skipName(text, 0)]}
			continue
		}
		first := i
		for i+1 < f.EndLine && continues(m.Lines[i+1]) {
			i++
		}
		if i > first {
			text = strings.Join(m.Lines[first:i+1], "\n")
		}
		c := lex(text, m.tokenBuffer)
		m.tokenBuffer = c.tokens
		if c.peek().kind == tokenAttribute || c.done() {
			if c.accept("#dbg_declare") {
				args := c.group()
				address, variable, expression, location := args.item(), args.item(), args.item(), args.item()
				body.declare(block, address.source(), variable.source(), expression.source(), numberAfterSigil(location.source()))
			}
			continue
		}
		in := &Instr{Block: block, Index: len(body.Instrs), Line: first, EndLine: i,
			attributeGroup: -1, location: -1, loopMetadata: -1, typeTag: -1}
		parser := instrParser{Module: m, in: in}
		parser.parse(c)
		if in.CallsIntrinsic("llvm.dbg.declare") && len(in.Args) >= 3 {
			body.declare(block, in.Args[0].Text, in.Args[1].Text, in.Args[2].Text, in.location)
		}
		if len(block.Instrs) == 0 {
			block.Index = len(body.Blocks)
			body.Blocks = append(body.Blocks, block)
		}
		block.Instrs, body.Instrs = append(block.Instrs, in), append(body.Instrs, in)
		labels = append(labels, parser.labels)
	}
	return labels
}

func (b *Body) declare(block *Block, address, variable, expression string, location int) {
	name := strings.TrimPrefix(address, "ptr ")
	declared := &declaration{variable: numberAfterSigil(variable), location: location, block: block}
	if _, known := b.declarations[name]; !known {
		b.declarations[name] = declared
	}
	if rest, ok := strings.CutSuffix(expression, "DW_OP_deref)"); ok {
		_, offset, _ := strings.Cut(strings.TrimSuffix(rest, ", "), "DW_OP_plus_uconst, ")
		b.declarations[name+"+"+cmp.Or(offset, "0")] = declared
	}
}

// link resolves the names of values and blocks.
func (f *Function) link(labels [][]string) {
	body := f.body
	blocks, params := map[string]*Block{}, map[string]*Param{}
	for _, b := range body.Blocks {
		blocks["%"+b.Name] = b
	}
	for _, p := range f.Params {
		params[p.Name] = p
	}
	for _, in := range body.Instrs {
		if in.Name != "" {
			body.byName[in.Name] = in
		}
	}
	resolve := func(user *Instr, v *Value) {
		if !strings.HasPrefix(v.Text, "%") {
			return
		}
		if v.Instr, v.Param = body.byName[v.Text], params[v.Text]; v.Instr != nil {
			v.Instr.Users = append(v.Instr.Users, user)
		}
	}
	for i, in := range body.Instrs {
		resolve(in, &in.Callee)
		for a := range in.Args {
			resolve(in, &in.Args[a])
		}
		for _, label := range labels[i] {
			target := blocks[label]
			if target == nil {
				target = body.Blocks[0] // the entry block may have no label
			}
			in.Targets = append(in.Targets, target)
		}
	}
	for _, b := range body.Blocks {
		if last := b.Terminator(); last.Op != Phi {
			b.Succs = last.Targets
		}
		for _, succ := range b.Succs {
			succ.Preds = append(succ.Preds, b)
		}
	}
}

// Is reports whether clang named the block so, apart from the number that makes it unique.
func (b *Block) Is(name string) bool { return strings.TrimRight(b.Name, "0123456789") == name }
