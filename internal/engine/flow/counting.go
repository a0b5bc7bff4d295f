package flow

import (
	"regexp"
	"slices"

	"lathe/internal/engine/ir"
)

// The methods by which libstdc++ and libc++ count the owners of a shared_ptr, and those that the last owner calls.
var (
	countingMethod = regexp.MustCompile(`^std::(_Sp_counted_base::_M_(add_ref_copy|weak_add_ref|release|weak_release|release_last_use\w*)|` +
		`__shared_(weak_)?count::__(add|release)_(shared|weak))$`)
	disposingMethods = []string{"_M_dispose", "_M_destroy", "__on_zero_shared"}
)

func countsReferences(f *ir.Function) bool { return countingMethod.MatchString(f.QualifiedName()) }

// disposers returns the methods that destroy what a shared_ptr owns, for each type in the program.
func (p *Program) disposers() []*ir.Function {
	if p.disposing == nil {
		p.disposing = []*ir.Function{}
		for _, module := range p.Modules {
			for _, f := range module.Functions {
				if f.Defined && p.Definition(f.Global) == f.Global && slices.Contains(disposingMethods, f.ShortName()) && f.IsVirtual() && p.IsStandard(f) &&
					f.QualifiedName() != "std::_Sp_counted_base::_M_destroy" { // which all its subclasses override
					p.disposing = append(p.disposing, f)
				}
			}
		}
	}
	return p.disposing
}
