package ir

import (
	"strconv"
	"strings"
)

// Op is an opcode, spelled as in the text.
type Op string

// The opcodes that lathe treats specially. Arithmetic and casts keep their own spelling.
const (
	Alloca      Op = "alloca"
	Load        Op = "load"
	Store       Op = "store"
	AtomicRMW   Op = "atomicrmw"
	CmpXchg     Op = "cmpxchg"
	GEP         Op = "getelementptr"
	Call        Op = "call" // also invoke
	Phi         Op = "phi"
	Select      Op = "select"
	ICmp        Op = "icmp"
	FCmp        Op = "fcmp"
	Br          Op = "br"
	Switch      Op = "switch"
	Ret         Op = "ret"
	Resume      Op = "resume"
	Unreachable Op = "unreachable"
	LandingPad  Op = "landingpad"
	InlineAsm   Op = "asm"
	// Unknown stands for anything else, and may touch any memory.
	Unknown Op = "unknown"
)

// Value is an operand.
type Value struct {
	Type *Type
	Text string
	// At most one of these three is set.
	Instr  *Instr
	Param  *Param
	Global *Global
	// Int is an integer constant, or the byte offset from Global.
	Int   int64
	IsInt bool
}

// Instr is an instruction.
type Instr struct {
	Op    Op
	Name  string
	Block *Block
	// Index is the position in the function.
	Index int
	// Line and EndLine index Module.Lines.
	Line, EndLine int
	// Type is the result's, where the text spells it or it is an operand's.
	Type *Type
	// Elem is the type that an alloca holds or a GEP steps over.
	Elem *Type
	// Args are the operands in the order of the text, without a call's callee.
	Args   []Value
	Callee Value
	// Copies are the structs that a call copies onto the stack from behind its arguments.
	Copies []Copy
	// Targets are a terminator's successors or a phi's predecessors. An invoke has normal, then unwind.
	Targets []*Block
	// Predicate is a comparison's, or the operation of an atomicrmw.
	Predicate string
	Volatile  bool
	Atomic    bool
	// NoSignedWrap and NoUnsignedWrap mark arithmetic whose overflow would be undefined.
	NoSignedWrap, NoUnsignedWrap bool
	MustTail                     bool
	Users                        []*Instr
	// Register marks the alloca of a scalar or a vector that is only loaded and stored, so that no pointer reaches it.
	Register bool

	attributeGroup, location, loopMetadata, typeTag int
	at                                              *Location
}

// Copy is a struct that is passed by value, straight from where it is stored.
type Copy struct {
	Arg  int
	Type *Type
}

// Value returns the instruction's result as an operand.
func (in *Instr) Value() Value { return Value{Type: in.Type, Text: in.Name, Instr: in} }

// Function returns the function that holds the instruction.
func (in *Instr) Function() *Function { return in.Block.Function }

// Address returns the pointer of a load, a store or an atomic operation.
func (in *Instr) Address() Value {
	if in.Op == Store {
		return in.Args[1]
	}
	return in.Args[0]
}

// Direct returns the function that a call names, or nil.
func (in *Instr) Direct() *Function {
	if in.Op != Call || in.Callee.Global == nil {
		return nil
	}
	return in.Callee.Global.Function
}

// CalleeName returns the symbol that a call names, or "".
func (in *Instr) CalleeName() string {
	if f := in.Direct(); f != nil {
		return f.Name
	}
	return ""
}

// CallsIntrinsic reports whether the call is of a family such as "llvm.memcpy".
func (in *Instr) CallsIntrinsic(family string) bool {
	rest, ok := strings.CutPrefix(in.CalleeName(), family)
	return ok && (rest == "" || rest[0] == '.')
}

// IsMarker reports whether the instruction only marks a lifetime or a variable.
func (in *Instr) IsMarker() bool {
	return in.CallsIntrinsic("llvm.lifetime") || in.CallsIntrinsic("llvm.dbg")
}

// CallHas reports whether a call or its callee carries an attribute such as "nounwind".
func (in *Instr) CallHas(attribute string) bool {
	callee := in.Direct()
	return in.Function().Module.groupHas(in.attributeGroup, attribute) || callee != nil && callee.Has(attribute)
}

// IsCast reports whether the instruction converts its one operand.
func (in *Instr) IsCast() bool { return operandShapes[in.Op] == castShape }

// IsBinary reports whether the instruction is arithmetic on two operands.
func (in *Instr) IsBinary() bool { return operandShapes[in.Op] == binaryShape }

type shape uint8

const (
	unknownShape shape = iota
	binaryShape        // one type, then two values
	castShape
	listShape // typed values
)

var operandShapes = func() map[Op]shape {
	shapes := map[Op]shape{}
	for kind, names := range map[shape]string{
		binaryShape: "add sub mul sdiv udiv srem urem shl lshr ashr and or xor fadd fsub fmul fdiv frem",
		castShape: "trunc zext sext fptrunc fpext fptoui fptosi uitofp sitofp ptrtoint ptrtoaddr inttoptr " +
			"bitcast addrspacecast",
		listShape: "store atomicrmw cmpxchg select fneg freeze extractvalue insertvalue extractelement " +
			"insertelement shufflevector ret resume unreachable fence br",
	} {
		for _, name := range strings.Fields(names) {
			shapes[Op(name)] = kind
		}
	}
	return shapes
}()

// leastOperands lets users of an understood instruction index Args without checks.
var leastOperands = map[Op]int{
	Load: 1, Store: 2, AtomicRMW: 2, CmpXchg: 3, GEP: 1, Select: 3, Switch: 1, "fneg": 1, "freeze": 1,
	"extractvalue": 1, "insertvalue": 2,
}

// instrParser fills in one instruction. Locals are resolved once the whole body is read.
type instrParser struct {
	*Module
	in     *Instr
	labels []string
}

func (p *instrParser) parse(c cursor) {
	in := p.in
	p.cutAttachments(&c)
	if c.peek().kind == tokenLocal {
		in.Name = c.next().text
		c.accept("=")
	}
	in.MustTail = c.accept("musttail")
	_ = c.accept("tail") || c.accept("notail")
	in.Op, in.Type = Op(c.next().text), otherType
	whole := c
	for i, t := range c.tokens {
		if t.text == "label" && i+1 < len(c.tokens) {
			p.labels = append(p.labels, c.tokens[i+1].text)
		}
		switch t.text {
		case "volatile":
			in.Volatile = true
		case "atomic":
			in.Atomic = true
		case "nsw":
			in.NoSignedWrap = true
		case "nuw":
			in.NoUnsignedWrap = true
		}
	}
	in.Atomic = in.Atomic || in.Op == AtomicRMW || in.Op == CmpXchg
	if !p.parseOperands(c) || len(in.Args) < leastOperands[in.Op] {
		in.Op, in.Args = Unknown, nil
		for _, t := range whole.tokens {
			if t.kind == tokenLocal || t.kind == tokenGlobal {
				in.Args = append(in.Args, p.value(otherType, cursor{c.text, []token{t}}))
			}
		}
	}
}

func (p *instrParser) cutAttachments(c *cursor) {
	for n := len(c.tokens); n >= 3 && c.tokens[n-3].text == "," && c.tokens[n-2].kind == tokenMetadata &&
		c.tokens[n-1].kind == tokenMetadata; n -= 3 {
		switch id := numberAfterSigil(c.tokens[n-1].text); c.tokens[n-2].text {
		case "!dbg":
			p.in.location = id
		case "!tbaa":
			p.in.typeTag = id
		case "!llvm.loop":
			p.in.loopMetadata = id
		}
		c.tokens = c.tokens[:n-3]
	}
}

func (p *instrParser) parseOperands(c cursor) bool {
	in := p.in
	for (in.Op == ICmp || in.Op == FCmp || in.Op == AtomicRMW) && !c.done() && !startsType(c.peek()) {
		in.Predicate = c.next().text
	}
	skipToType(&c)
	switch kind := operandShapes[in.Op]; {
	case in.Op == Call || in.Op == "invoke" || in.Op == "callbr":
		return p.parseCall(c)
	case in.Op == Alloca || in.Op == GEP || in.Op == Load:
		item := c.item()
		in.Elem, in.Type = p.parseType(&item, 0), namedTypes["ptr"]
		if in.Op == Load {
			in.Type = in.Elem
		}
		p.typedList(c)
	case kind == binaryShape || in.Op == ICmp || in.Op == FCmp:
		in.Type = p.parseType(&c, 0)
		in.Args = []Value{p.value(in.Type, c.item()), p.value(in.Type, c.item())}
		if kind != binaryShape {
			in.Type = namedTypes["i1"]
		}
	case kind == castShape:
		return p.parseCast(c)
	case in.Op == Phi:
		for in.Type = p.parseType(&c, 0); !c.done(); c.accept(",") {
			pair := c.group()
			in.Args = append(in.Args, p.value(in.Type, pair.item()))
			p.labels = append(p.labels, pair.next().text)
		}
	case in.Op == Switch:
		p.typedList(c.item())
		for i, t := range c.tokens {
			if t.kind == tokenNumber {
				in.Args = append(in.Args, p.value(otherType, cursor{c.text, c.tokens[i : i+1]}))
			}
		}
	case in.Op == LandingPad:
		in.Type = p.parseType(&c, 0)
	case kind == listShape:
		p.typedList(c)
		if len(in.Args) > 0 && in.Op != "extractvalue" && in.Op != "extractelement" {
			in.Type = in.Args[len(in.Args)-1].Type
		}
	default:
		return false
	}
	return true
}

func (p *instrParser) parseCast(c cursor) bool {
	for i := len(c.tokens) - 1; i > 0; i-- {
		if c.tokens[i].text == "to" {
			p.typedList(cursor{c.text, c.tokens[:i]})
			c.tokens = c.tokens[i+1:]
			p.in.Type = p.parseType(&c, 0)
			break
		}
	}
	return len(p.in.Args) == 1
}

func (p *instrParser) parseCall(c cursor) bool {
	in := p.in
	in.Op, in.Type = Call, p.parseType(&c, 0)
	if c.peek().text == "(" {
		c.group()
	}
	if c.peek().text == "asm" {
		in.Op = InlineAsm
		for !c.done() && c.peek().text != "(" {
			c.next()
		}
	} else if t := c.next(); t.kind == tokenLocal || t.kind == tokenGlobal {
		in.Callee = p.value(namedTypes["ptr"], cursor{c.text, []token{t}})
	} else {
		return false
	}
	for args := c.group(); !args.done(); {
		item := args.item()
		if item.accept("metadata") {
			in.Args = append(in.Args, Value{Type: otherType, Text: item.source()})
		} else if item.peek().text != "..." {
			in.Args = append(in.Args, p.typedValue(item))
			p.noteCopy(item)
		}
	}
	if t := c.peek(); t.kind == tokenAttribute {
		in.attributeGroup = numberAfterSigil(t.text)
	}
	return true
}

func (p *instrParser) noteCopy(argument cursor) {
	for !argument.done() {
		if argument.next().text == "byval" && argument.peek().text == "(" {
			inside := argument.group()
			p.in.Copies = append(p.in.Copies, Copy{len(p.in.Args) - 1, p.parseType(&inside, 0)})
		}
	}
}

// typedList reads "type value" items, passing over labels, alignments and orderings.
func (p *instrParser) typedList(c cursor) {
	for !c.done() {
		if item := c.item(); startsType(item.peek()) && item.peek().text != "label" && item.peek().text != "void" {
			p.in.Args = append(p.in.Args, p.typedValue(item))
		}
	}
}

var constantWords = map[string]bool{
	"true": true, "false": true, "null": true, "undef": true, "poison": true, "zeroinitializer": true,
	"none": true, "c": true, "splat": true, "getelementptr": true, "blockaddress": true,
	"dso_local_equivalent": true, "no_cfi": true, "icmp": true, "select": true,
}

func (p *instrParser) typedValue(c cursor) Value {
	t := p.parseType(&c, 0)
	for c.peek().kind == tokenWord && !constantWords[c.peek().text] && operandShapes[Op(c.peek().text)] == unknownShape {
		if attribute := c.next().text; attribute == "align" {
			c.next()
		} else if c.peek().text == "(" {
			c.group()
		}
	}
	return p.value(t, c)
}

func (p *instrParser) value(t *Type, c cursor) Value {
	first := c.peek()
	v := Value{Type: t, Text: first.text}
	switch {
	case first.kind == tokenGlobal:
		v.Global = p.symbols[unquote(first.text[1:])]
	case first.text == "true":
		v.Int, v.IsInt = 1, true
	case first.text == "false":
		v.IsInt = true
	case first.kind == tokenNumber:
		if n, err := strconv.ParseInt(first.text, 10, 64); err == nil && t.Kind != FloatType {
			v.Int, v.IsInt = n, true
		}
	case first.kind != tokenLocal:
		p.constantExpression(&v, c)
	}
	return v
}

// constantExpression keeps the text, and traces a constant address to its global.
func (p *instrParser) constantExpression(v *Value, c cursor) {
	rest := c
	if word := rest.peek().text; rest.peek().kind == tokenWord {
		rest.next()
		compound := word == "getelementptr" || word == "splat" || word == "blockaddress" || word == "icmp" ||
			operandShapes[Op(word)] != unknownShape
		for compound && !rest.done() && rest.peek().text != "(" {
			if rest.next().text == "inrange" && rest.peek().text == "(" {
				rest.group()
			}
		}
		if !compound {
			return
		}
	}
	inside := rest.group()
	c.tokens = c.tokens[:len(c.tokens)-len(rest.tokens)]
	v.Text = c.source()
	if globals := p.globalsIn(c); len(globals) > 0 {
		v.Global = globals[0]
	}
	if c.peek().text == "getelementptr" && len(c.tokens) < maxTypeNesting {
		item := inside.item()
		gep := instrParser{Module: p.Module, in: &Instr{Elem: p.parseType(&item, 0)}}
		if gep.typedList(inside); len(gep.in.Args) > 0 {
			v.Int = gep.in.Args[0].Int
			for _, step := range gep.in.Steps() {
				v.Int += step.Index.Int * step.Stride
			}
		}
	}
}

// Step is one index of a GEP. It moves the address by Index times Stride bytes.
type Step struct {
	Index  Value
	Stride int64
	// Field marks a step into a struct, whose Index is its byte offset.
	Field bool
	// Len is that of the array which the step stays within, or 0. It is also 0 for a struct's short last member, which programs let run on.
	Len int64
}

func (v Value) isLastMember() bool {
	return v.Is(GEP) && len(v.Instr.Args) == 3 && v.Instr.Elem.Kind == StructType && v.Instr.Args[2].Int == int64(len(v.Instr.Elem.Fields))-1 &&
		v.Instr.Elem.Fields[len(v.Instr.Elem.Fields)-1].Len <= longestOpenMember
}

// longestOpenMember is the most elements of a last member that stands for more.
const longestOpenMember = 8

// Steps decodes a GEP's indexes.
func (in *Instr) Steps() []Step {
	var steps []Step
	t, isLast := &Type{Elem: in.Elem}, len(in.Args) > 2 && in.Args[0].isLastMember()
	for _, index := range in.Args[1:] {
		switch {
		case t.Elem != nil:
			step := Step{Index: index, Stride: t.Elem.Size}
			if !isLast {
				step.Len = t.Len
			}
			steps, t, isLast = append(steps, step), t.Elem, isLast && len(steps) == 0
		case index.IsInt && index.Int >= 0 && index.Int < int64(len(t.Fields)):
			steps = append(steps, Step{Value{Type: index.Type, Int: t.Offsets[index.Int], IsInt: true}, 1, true, 0})
			t, isLast = t.Fields[index.Int], index.Int == int64(len(t.Fields))-1 && t.Fields[index.Int].Len <= longestOpenMember
		}
	}
	return steps
}

// Pointee returns the type of what an address points to, where the instruction or symbol that yields it says so, or nil.
func (v Value) Pointee() *Type {
	switch {
	case v.Global != nil && v.Int == 0:
		return v.Global.Type
	case v.Is(Alloca):
		return v.Instr.Elem
	case !v.Is(GEP):
		return nil
	}
	t := &Type{Elem: v.Instr.Elem}
	for _, index := range v.Instr.Args[1:] {
		if t.Elem != nil {
			t = t.Elem
		} else if index.Int >= 0 && index.Int < int64(len(t.Fields)) {
			t = t.Fields[index.Int]
		}
	}
	return t
}
