package ir

import (
	"regexp"
	"strings"

	"github.com/ianlancetaylor/demangle"
)

// Signature is what a C++ function's symbol says of it. It is spelled alike for libstdc++ and libc++.
type Signature struct {
	// Name is qualified, and has no template arguments. It is empty for a C function.
	Name string
	// Params are the types of the source's parameters, such as "char const*".
	Params []string
	// Const marks a method that leaves its object alone.
	Const bool
}

var (
	abiNames = regexp.MustCompile(`\b(__1|__cxx11|__fs|_V2)::|\[abi:\w+\]`)
	// The mangling has abbreviations for the streams of char.
	abbreviations = strings.NewReplacer("std::ostream", "std::basic_ostream", "std::istream", "std::basic_istream", "std::iostream", "std::basic_iostream")
)

// Signature demangles the function's name on first use.
func (f *Function) Signature() *Signature {
	if f.signature != nil {
		return f.signature
	}
	f.signature = &Signature{}
	tree, _ := demangle.ToAST(f.Name) // A C function has none.
	typed, ok := tree.(*demangle.Typed)
	if !ok {
		return f.signature
	}
	spell := func(part demangle.AST, options ...demangle.Option) string {
		return abiNames.ReplaceAllString(demangle.ASTToString(part, options...), "")
	}
	kind := typed.Type
	if method, ok := kind.(*demangle.MethodWithQualifiers); ok {
		kind, f.signature.Const = method.Method, method.Qualifiers != nil && strings.Contains(spell(method.Qualifiers), "const")
	}
	if function, ok := kind.(*demangle.FunctionType); ok {
		f.signature.Name = spell(typed.Name, demangle.NoTemplateParams)
		if scope, method, _ := strings.Cut(strings.TrimPrefix(f.signature.Name, "std::"), "::"); strings.HasSuffix(scope, "stream") {
			f.signature.Name = abbreviations.Replace("std::"+scope) + "::" + method
		}
		for _, param := range function.Args {
			f.signature.Params = append(f.signature.Params, abbreviations.Replace(spell(param)))
		}
	}
	return f.signature
}
