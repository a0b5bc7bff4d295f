package verdict

import (
	"fmt"
	"strings"

	"lathe/internal/engine/flow"
	"lathe/internal/engine/ir"
	"lathe/internal/engine/probe"
	"lathe/internal/engine/profile"
)

// end is one side of a dependency, as the user would point at it.
type end struct {
	at Place
	// text is the place in words, with the calls that lead there.
	text string
	// call is the library function that makes the access, or "".
	call string
}

func (l *instance) describe(f *frame, in *ir.Instr) end {
	f, in = l.userView(f, in)
	e := end{at: l.lineOf(in), call: flow.CalleeName(in)}
	if e.text = l.where(e.at); e.call != "" {
		e.text += " by `" + e.call + "`"
	}
	if f != l.root {
		e.text += " in `" + flow.DisplayName(f.fn.Function) + "`"
		if f.parent != l.root && flow.CalleeName(f.outermost(in)) != "" {
			e.text += " (under `" + flow.CalleeName(f.outermost(in)) + "`)"
		}
	}
	return e
}

// frameFor also places an access that recursion has folded out of the loop's frames.
func (l *instance) frameFor(access profile.Access) *frame {
	if f := l.locate(access); f != nil {
		return f
	}
	if access.Context == nil {
		return l.root
	}
	return &frame{fn: l.Of(access.Context.Function), call: l.loop.Header.Terminator(), parent: l.root, recursive: true}
}

func (l *instance) reportObserved(d *profile.Dependency, v *variable) {
	sinkFrame, sourceFrame := l.frameFor(d.Sink), l.frameFor(d.Source)
	name := l.nameAccess(sinkFrame, d.Sink.Instr, d.Sink.Address)
	if l.explained[name.name] {
		return
	}
	sink := l.describe(sinkFrame, d.Sink.Instr)
	source := sink
	if d.Source.Site != nil && d.Source.Instr != nil {
		source = l.describe(sourceFrame, d.Source.Instr)
		other := l.nameAccess(sourceFrame, d.Source.Instr, d.Source.Address)
		for _, alias := range append([]string{other.name}, other.aliases...) {
			name.add(alias)
		}
	}
	first := map[profile.DependencyType]string{profile.RAW: "written", profile.WAR: "read", profile.WAW: "written"}[d.Type]
	second := map[probe.Kind]string{probe.Read: "read", probe.Write: "overwritten", probe.Free: "freed"}[d.Sink.Kind]
	when := "in a later iteration"
	if !l.carries(d) {
		when = "later"
	}
	obstacle := l.reportDependency(CarriedDependency, name, v,
		fmt.Sprintf("%s is %s at %s and %s %s at %s (%s)", name, first, source.text, second, when, sink.text, d.Type),
		Dependency{Type: d.Type.String(), Source: source.at, Sink: sink.at, Observed: true})
	obstacle.under(l.placeOf(d.Source), l.placeOf(d.Sink)).about(l.memoryOf(d.Source), l.memoryOf(d.Sink))
	if strings.Contains(sink.call, "_Bit_reference") && l.hasOwnBits() {
		obstacle.Hint = unpackedBitsHint
	}
}

func (l *instance) reportRegister(v *variable) {
	write, read := v.firstWrite(), l.exposedRead(v.root.Instr)
	name, written := label{name: v.name}, l.lineOf(write)
	if read == nil {
		l.reportDependency(StaticDependency, name, v,
			fmt.Sprintf("%s may be written at %s by several iterations (WAW)", name, l.where(written)),
			Dependency{Type: "WAW", Source: written, Sink: written}).underAll(l.root, v.uses).about(v.memory)
		return
	}
	message := "it is neither a reduction (one associative operator in its own type, and no other use) nor advanced by a fixed step"
	if v.isNearlyReduction {
		message = v.objection
	} else if write.Index < read.Index && v.skippingPath() != "" {
		message = "the value is then an earlier iteration's" + v.skippingPath()
	}
	l.reportDependency(StaticDependency, name, nil,
		fmt.Sprintf("%s is written at %s and may be read in a later iteration at %s (RAW); %s",
			name, l.where(written), l.where(l.lineOf(read)), message),
		Dependency{Type: "RAW", Source: written, Sink: l.lineOf(read)}).underAll(l.root, v.carriers()).about(v.memory)
}

// reportConflict explains why the code lets two accesses of different iterations meet, although the run showed nothing.
func (l *instance) reportConflict(write, other access, v *variable) {
	name := l.labelOf(write)
	if name.name == "" && v != nil {
		name.add(v.name)
	}
	here, there := l.describe(write.frame, write.in), l.describe(other.frame, other.in)
	dependency := Dependency{Type: "WAW", Source: here.at, Sink: there.at}
	if !other.writes {
		dependency.Type = "RAW"
	}
	var message string
	switch address := l.addressOf(write); {
	case write.in == other.in && other.writes && !write.ran:
		message = fmt.Sprintf("%s may be written by several iterations at %s, which did not run", name, here.text)
	case write.in == other.in && other.writes && address.isInvariant():
		message = fmt.Sprintf("%s is written at %s, at the same place whatever the iteration", name, here.text)
	case write.in == other.in && other.writes:
		message = fmt.Sprintf("%s is written at %s, at an index that other iterations get too on some inputs", name, here.text)
	case !other.ran:
		message = fmt.Sprintf("the access to %s at %s did not run, and may meet that of another iteration at %s", name, there.text, here.text)
	case !write.ran:
		message = fmt.Sprintf("the access to %s at %s did not run, and may meet that of another iteration at %s", name, here.text, there.text)
	default:
		message = fmt.Sprintf("%s is written at %s, and on some inputs another iteration uses the same element at %s", name, here.text, there.text)
	}
	obstacle := l.reportDependency(StaticDependency, name, v, message+" ("+dependency.Type+")", dependency)
	obstacle.under(write.place(), other.place()).about(write.shared)
	if m := l.meet(write, other); !m.collides && m.needsRun {
		obstacle.Hint = "profile an input on which that line runs"
	}
}

// reportDependency adds an obstacle, unless one about the same data has been given.
func (l *instance) reportDependency(kind ReasonKind, name label, v *variable, message string, d Dependency) *Obstacle {
	if l.explained[name.name] {
		return &Obstacle{}
	}
	for _, alias := range append(name.aliases, name.name) {
		l.explained[alias] = true
	}
	// That an array's elements depend on each other needs no word on clauses.
	if v != nil && v.objection != "" && (v.isScalar() || d.Type == "WAW" && v.kind != sectionVariable) {
		message += "; no clause helps: " + v.objection
	}
	d.Variable, d.Element = name.name, name.element
	obstacle := l.refuse(kind, "%s", message)
	obstacle.Dependency = &d
	return obstacle
}
