package rewrite

import (
	"fmt"
	"slices"
	"strings"

	"lathe/internal/engine/verdict"
)

// Short iterations share a seed in blocks, since seeding a Mersenne Twister takes as long as thousands of draws.
const seedBlock = 4096

// mixer is 2^64 divided by the golden ratio. Multiplying by it spreads neighbouring numbers far apart.
const mixer = "0x9e3779b97f4a7c15ULL"

// writeRandomStreams seeds a generator of the thread's own from one draw and the counter, so that the numbers do not depend on the thread.
func (d *draft) writeRandomStreams() {
	if !d.draws {
		return
	}
	w := d.w
	counter, first, stepsByOne := d.counter()
	if !d.require(counter != "" && !d.scheme.Staged) {
		return
	}
	var seeding, names []string
	for _, generator := range d.scheme.Reseeded {
		seeding, names = append(seeding, d.reseed(generator, counter)), append(names, generator.Name)
	}
	if len(d.judgement.Draws) > 0 {
		seed, name := d.replaceDraws(counter)
		seeding, names = append(seeding, seed), append(names, name)
	}
	d.say(RandomStreams, "The iterations no longer share %s, but seed a generator of their own from the counter. "+
		"The numbers differ from the serial program's, and are the same on any number of threads.", quoted(names...))
	inBlocks := d.grain < orderedGrain && stepsByOne && !d.isOrdered() && len(first) == 1 && d.rules.Latitude.AnyOrder &&
		!slices.ContainsFunc(d.scheme.Reseeded, func(generator *verdict.Datum) bool { return d.study.Randomness(generator) == verdict.RandomObject })
	if inBlocks {
		d.schedule = fmt.Sprintf("schedule(dynamic, %d)", seedBlock)
	}
	d.first = append(d.first, func() {
		if inBlocks && first.Bare() == "0" {
			w.open("if (%s %% %d == 0)", counter, seedBlock)
		} else if inBlocks {
			w.open("if ((%s - %s) %% %d == 0)", counter, first, seedBlock)
		}
		for _, line := range strings.Split(strings.Join(seeding, "\n"), "\n") {
			w.line("%s", line)
		}
		if inBlocks {
			w.close()
		}
	})
}

// reseed gives each thread its own generator, and returns the code that seeds it.
func (d *draft) reseed(generator *verdict.Datum, counter string) string {
	w, name, kind := d.w, generator.Name, d.study.Randomness(generator)
	if kind == verdict.RandomObject {
		return d.construct(generator, counter)
	}
	switch generator.Kind {
	case verdict.Named:
		d.rules.Clauses = append(d.rules.Clauses, "firstprivate("+name+")")
	case verdict.Static:
		d.excludes = append(d.excludes, d.study.LoopsUsing(generator)...)
		if !d.moveOutOfFunction(generator) {
			d.makeThreadLocal(generator, d.Tokens)
		}
	default:
		d.require(false)
	}
	if kind == verdict.Distribution {
		d.after = append(d.after, func() { w.line("%s.reset();", name) })
		return name + ".reset();"
	}
	seed := d.newName("base", "seed")
	// Afterwards the generator must be in one state, whatever the threads did.
	if kind == verdict.RandomEngine {
		d.before = append(d.before, func() { w.line("const auto %s = %s();", seed, name) })
		d.after = append(d.after, func() { w.line("%s.seed(%s);", name, seed) })
		if strings.Contains(generator.Type.Class+generator.Target.Class, "mersenne") {
			return fmt.Sprintf("%s.seed(%s + 1 + %s);", name, seed, counter)
		}
		sequence := d.newName("seeds")
		return fmt.Sprintf("std::seed_seq %s{static_cast<long long>(%s), static_cast<long long>(%s)};\n%s.seed(%[1]s);", sequence, seed, counter, name)
	}
	mixed, words := d.newName("mixed"), d.study.WordsOf(generator)
	d.before = append(d.before, func() { w.line("const unsigned long long %s = %s;", seed, name+words[0]) })
	seeding := fmt.Sprintf("unsigned long long %s = (%s + 1 + %s) * %s;", mixed, seed, counter, mixer)
	for i, word := range words {
		d.after = append(d.after, func() { w.line("%s = (%s * %s >> %d) | 1;", name+word, seed, mixer, 33-i) })
		seeding += fmt.Sprintf("\n%[1]s = (%[1]s ^ %[1]s >> 32) * %[2]s;\n%[3]s = (%[1]s >> 33) | 1;", mixed, mixer, name+word)
	}
	return seeding
}

// construct hides a generator of the program's own class behind one that each iteration makes from a seed.
func (d *draft) construct(generator *verdict.Datum, counter string) string {
	w, name, seed := d.w, generator.Name, d.newName("base", "seed")
	class := strings.TrimSuffix(generator.Type.Spelling, " *")
	d.require(generator.Kind == verdict.Named && class != "")
	d.before = append(d.before, func() {
		w.line("std::uint32_t %s;", seed)
		w.line("%s(&%s, static_cast<const void *>(&%s), sizeof %[2]s);", d.library("memcpy", "string"), seed, name)
	})
	if d.include("cstdint"); d.study.Iterations > d.study.Longest || !generator.IsLocal {
		d.after = append(d.after, func() { w.line("%s = %s(%s * 2654435761u + 1);", name, class, seed) })
	}
	return fmt.Sprintf("%s %s(static_cast<std::uint32_t>((%s + 1ULL + %s) * %s >> 33) | 1);", class, name, seed, counter, mixer)
}

// moveOutOfFunction puts a callee's static generator before that function, where the loop can seed it. It reports whether it was in one.
func (d *draft) moveOutOfFunction(generator *verdict.Datum) bool {
	file, s, ok := d.declarationOfStatic(generator)
	if !ok {
		return false
	}
	code := file.Tokens
	open := code.Enclosing(indexAt(file, s.Start()))
	closer := open - 1
	for code.At(closer).Is("const", "noexcept") {
		closer--
	}
	if !code.At(closer).Is(")") || file == d.file && code[open:code.Closer(open)].Holds(d.Start()) {
		return false
	}
	owner, ok := readFunction(file, code.Opener(closer)-1)
	isNamedElsewhere := code[:owner.start].Mentions(generator.Name) || code[min(owner.end, len(code)):].Mentions(generator.Name) || file != d.file && d.mentions(generator.Name)
	if !d.require(ok && code.Enclosing(owner.start) < 0 && !isNamedElsewhere && len(s.Split(",")) == 1 && s.Is("static")) {
		return true
	}
	declaration := s.String()
	if generator.Type.IsPlain && !d.cxx {
		declaration += "\n#pragma omp threadprivate(" + generator.Name + ")"
	} else {
		declaration = "static thread_local " + s.Tokens[1:].String()
	}
	above := file.LineStart(file.Line(code[owner.start].Start))
	for line := file.Line(above) - 1; line > 0 && strings.HasPrefix(strings.TrimSpace(file.LineText(line)), "//"); line-- {
		above = file.LineStart(line)
	}
	d.edit(generator.Declared.File, above, above, declaration+"\n\n")
	d.removeStatement(generator.Declared.File, s)
	return true
}

var drawResults = map[string][2]string{
	"rand":    {"int", "(int)(z % (RAND_MAX + 1ULL))"},
	"random":  {"long", "(long)(z >> 33)"},
	"lrand48": {"long", "(long)(z >> 33)"},
	"drand48": {"double", "(z >> 11) / 9007199254740992.0"},
}

// replaceDraws routes the loop's calls of rand through a function with a state for each thread. It returns the code that seeds that.
func (d *draft) replaceDraws(counter string) (seeding, function string) {
	draws := d.judgement.Draws
	name := draws[0].File
	file := d.files(name)
	if !d.require(file != nil && (d.cxx || name == d.name)) {
		return "", ""
	}
	state, next, first, spelled := d.newName("random", "stream"), d.newName("next", "random"), len(file.Text), ""
	for _, draw := range draws {
		at, found := file.TokenAt(draw.Line, draw.Column)
		start := file.Tokens.At(at).Start
		for file.Tokens.At(at).Is("std", "::") {
			at++
		}
		call := file.Tokens.At(at)
		if !d.require(found && draw.File == name && drawResults[call.Text][0] != "" && (function == "" || function == call.Text)) {
			return "", ""
		}
		if function, spelled, first = call.Text, file.Text[start:call.End()], min(first, start); name == d.name && d.Holds(start) {
			d.replace(start, call.End(), next)
		} else {
			d.edit(name, start, call.End(), next)
		}
	}
	includes := topIncludes(file, first)
	if !d.require(len(includes) > 0) {
		return "", ""
	}
	w := &writer{editor: d.editor, lines: []string{"", ""}}
	w.comment("A parallel loop seeds this for each thread. While it is 0, the numbers come from " + function + ".")
	linkage := "static"
	if d.cxx {
		w.open("inline unsigned long long &%s()", state)
		w.line("static thread_local unsigned long long state = 0;")
		w.line("return state;")
		w.close()
		state, linkage = state+"()", "inline"
	} else {
		w.line("static unsigned long long %s;", state)
		w.line("#pragma omp threadprivate(%s)", state)
	}
	w.lines = append(w.lines, "")
	w.open("%s %s %s(%s)", linkage, drawResults[function][0], next, map[bool]string{false: "void"}[d.cxx])
	w.under("if (!"+state+")", "return "+spelled+"();")
	w.line("unsigned long long z = %s += %s;", state, mixer)
	w.line("z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9ULL;")
	w.line("z = (z ^ z >> 27) * 0x94d049bb133111ebULL;")
	w.line("z ^= z >> 31;")
	w.line("return %s;", drawResults[function][1])
	w.close()
	end := withComment(file, includes[len(includes)-1].End())
	d.edit(name, end, end, strings.Join(w.lines, "\n"))

	seed, draw := d.newName("base", "seed"), spelled+"()"
	if function == "drand48" {
		draw = "lrand48()"
	}
	d.before = append(d.before, func() { d.w.line("const unsigned long long %s = (%s + 1ULL) << 32;", seed, draw) })
	d.leave = slices.Insert(d.leave, 0, func() { d.w.line("%s = 0;", state) })
	return fmt.Sprintf("%s = %s + %s;", state, seed, counter), function
}
