package flow

import (
	"regexp"
	"slices"

	"lathe/internal/engine/ir"
	"lathe/internal/engine/libmodel"
	"lathe/internal/engine/probe"
)

var stringStream = regexp.MustCompile(`^%"class\.std::(\w+::)?basic_([io]?stringstream|stringbuf)(\.base)?(\.\d+)?"$`)

// Stream returns the C++ stream that a call itself uses, and whether it uses one.
func (f *Function) Stream(call *ir.Instr) (Origins, bool) {
	if call.Op == ir.Call {
		if model := f.program.Target(call).Model; model != nil && model.Stream != libmodel.None {
			return f.Origins(call.Args[model.Stream]), true
		}
	}
	return nil, false
}

// IsStreamArgument reports whether a call's access is to the stream that it uses.
func (f *Function) IsStreamArgument(site probe.Site) bool {
	model := f.program.Target(site.Instr).Model
	return model != nil && model.Stream != libmodel.None && site.Instr.Args[model.Stream].Text == site.Address.Text
}

// IsStringStream reports whether some memory is known to be a string stream, whose use is no I/O.
func (o Origin) IsStringStream() bool {
	var t *ir.Type
	switch {
	case o.Depth > 0:
		return false
	case o.IsLocal():
		t = o.Instr.Elem
	case o.Global != nil:
		t = o.Global.Type
	default:
		return false
	}
	around := t.Around(max(o.Offset, 0))
	if o.Offset == AnyOffset {
		around = around[:min(len(around), 1)]
	}
	return slices.ContainsFunc(around, func(t *ir.Type) bool { return stringStream.MatchString(t.Text) })
}

// MayBeFile reports whether a stream is anything but one that the function was given, or a string stream with its own buffer.
func (f *Function) MayBeFile(streams Origins) bool {
	return slices.ContainsFunc(streams, func(o Origin) bool {
		return o.Param == nil && (!o.IsStringStream() || f.isRedirected(o.Root) || o.IsLocal() && o.Offset <= 0 && stringStream.MatchString(o.Instr.Elem.Text) &&
			slices.ContainsFunc(f.Load(Origins{{o.Root, 0, AnyOffset}}), func(held Origin) bool { return held.Root != o.Root && !held.IsConstant() }))
	})
}

// isRedirected reports whether the function gives a stream another buffer.
func (f *Function) isRedirected(stream Root) bool {
	return slices.ContainsFunc(f.Body().Instrs, func(in *ir.Instr) bool {
		return in.Op == ir.Call && len(in.Args) == 2 && in.Direct() != nil && in.Direct().Signature().Name == "std::basic_ios::rdbuf" && f.Origins(in.Args[0]).Includes(stream)
	})
}
