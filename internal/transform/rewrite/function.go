package rewrite

import (
	"slices"

	"lathe/internal/source"
)

// function is a definition or a declaration as it is written. Its fields are indexes in its file's tokens.
type function struct {
	file *source.File
	// specifiers is where `static` or the type would start, after a template's head.
	start, specifiers, name, closer int
	// body is empty for a declaration, whose end is its semicolon.
	body source.Statement
	end  int
}

var specifiers = []string{"static", "inline", "constexpr", "extern", "__inline", "__inline__"}

// readFunction reads the one whose name is at an index.
func readFunction(file *source.File, name int) (f function, ok bool) {
	code := file.Tokens
	f = function{file: file, start: name, name: name, closer: code.Closer(name + 1)}
	if !code.Has(name+1, "(") || f.closer < 0 {
		return f, false
	}
	for f.start > 0 && !code[f.start-1].Is(";", "{", "}", ":") && code[f.start-1].Kind != source.Directive {
		f.start--
	}
	for f.specifiers = f.start; code.Has(f.specifiers, "template", "<"); {
		f.specifiers = angleEnd(code, f.specifiers+1) + 1
	}
	for code.Has(f.specifiers, "[", "[") {
		f.specifiers = code.Closer(f.specifiers) + 1
	}
	after := code[f.closer:].Index("{", ";")
	if f.end = f.closer + after; after < 0 || f.specifiers >= code.NameStart(name) || code[f.start:name].Index("=", "return", "virtual", "friend") >= 0 {
		return f, false
	}
	if code[f.end].Is(";") {
		return f, true
	}
	f.body, ok = code.Statement(f.end)
	f.end += len(f.body.Tokens) - 1
	return f, ok
}

// angleEnd returns the index of the bracket that closes a template's list, or the last token's.
func angleEnd(code source.Tokens, open int) int {
	for depth := 0; open < len(code)-1; open++ {
		if code[open].Is("<") {
			depth++
		} else if code[open].Is(">", ">>") {
			if depth -= len(code[open].Text); depth <= 0 {
				break
			}
		}
	}
	return open
}

func (f function) tokens() source.Tokens { return f.file.Tokens[f.start : f.end+1] }

func (f function) parameters() source.Tokens {
	if list := f.file.Tokens[f.name+2 : f.closer]; list.Bare() != "void" {
		return list
	}
	return nil
}

// isQualified reports whether the definition stands outside its class or namespace.
func (f function) isQualified() bool { return f.file.Tokens.At(f.name - 1).Is("::") }

// result spells the type that the function returns, or is "" where the compiler deduces it.
func (f function) result() string {
	code := f.file.Tokens
	words := slices.DeleteFunc(slices.Clone(code[f.specifiers:code.NameStart(f.name)]), func(t source.Token) bool { return t.Is(specifiers...) })
	if trailing := code[f.closer : f.end-max(len(f.body.Tokens)-1, 0)]; words.Bare() == "auto" {
		words = nil
		if arrow := trailing.Index("->"); arrow >= 0 {
			words = trailing[arrow+1:]
		}
	}
	if words.Has(0, "const") && words.Index("*") < 0 {
		words = words[1:]
	}
	return words.String()
}

// declarationsOf finds those of a function, by its name and its number of parameters, outside any function's body.
func declarationsOf(definition function, file *source.File) (found []function) {
	name, code := definition.file.Tokens[definition.name].Text, file.Tokens
	for i, t := range code {
		if t.Text != name || !code.At(i-1).Is("*", "&", ">") && code.At(i-1).Kind != source.Word {
			continue
		}
		f, ok := readFunction(file, i)
		scope := code.Enclosing(i)
		if ok && len(f.body.Tokens) == 0 && (scope < 0 || code[scope].Is("{") && !code.At(scope-1).Is(")", "const", "else", "do")) &&
			len(f.parameters().Split(",")) == len(definition.parameters().Split(",")) {
			found = append(found, f)
		}
	}
	return found
}
