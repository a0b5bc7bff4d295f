package team

import (
	"slices"
	"strings"

	"lathe/internal/source"
)

// Directive is an OpenMP pragma as the source has it.
type Directive struct {
	// Text is all of it, with its continuation lines. It is empty for one that a macro makes.
	Text    string
	words   source.Tokens
	names   []string
	clauses []clause
}

type clause struct {
	name string
	// tokens are all of the clause, and arguments those between its brackets.
	tokens, arguments source.Tokens
}

var directiveWords = strings.Fields("parallel for simd sections section single master masked task taskloop teams distribute target loop")

// ParseDirective reads a `#pragma omp` line.
func ParseDirective(text string) Directive {
	pragmas := source.Lex(text).Pragmas()
	if len(pragmas) == 0 || !pragmas[0].IsOpenMP() {
		return Directive{}
	}
	d := Directive{Text: text, words: pragmas[0].Words}
	rest := d.words[1:]
	for ; len(rest) > 0 && slices.Contains(directiveWords, rest[0].Text); rest = rest[1:] {
		d.names = append(d.names, rest[0].Text)
	}
	for len(rest) > 0 {
		c := clause{name: rest[0].Text, tokens: rest[:1]}
		if rest.Has(1, "(") && rest.Closer(1) > 0 {
			c.tokens, c.arguments = rest[:rest.Closer(1)+1], rest[2:rest.Closer(1)]
		}
		if rest = rest[len(c.tokens):]; c.name != "," {
			d.clauses = append(d.clauses, c)
		}
	}
	return d
}

// DirectiveAt returns the directive that starts on a line of a file, with its token.
func DirectiveAt(file *source.File, line int) (Directive, source.Token) {
	if t := file.From(line, 1, line).At(0); t.Kind == source.Directive && t.Inner().Has(0, "pragma") {
		return ParseDirective(t.Text), t
	}
	return Directive{}, source.Token{}
}

// String spells the directive on one line, without comments.
func (d Directive) String() string { return "#pragma " + d.words.String() }

// Name is the directive without its clauses, such as "parallel for".
func (d Directive) Name() string { return strings.Join(d.names, " ") }

// Clauses returns the name of each.
func (d Directive) Clauses() (names []string) {
	for _, c := range d.clauses {
		names = append(names, c.name)
	}
	return names
}

// Arguments returns what stands in the brackets of a clause, without spacing.
func (d Directive) Arguments(name string) string {
	if at := slices.Index(d.Clauses(), name); at >= 0 {
		return d.clauses[at].arguments.Bare()
	}
	return ""
}

func (d Directive) is(names ...string) bool {
	return slices.ContainsFunc(d.names, func(name string) bool { return slices.Contains(names, name) })
}

func (d Directive) has(clause string) bool { return slices.Contains(d.Clauses(), clause) }

func (d Directive) hasLoop() bool { return d.is("for", "simd", "taskloop", "distribute", "loop") }

// items returns the variables of a clause, each with its section if it has one.
func (c clause) items() []source.Tokens {
	parts := c.arguments.Split(":")
	list := parts[len(parts)-1]
	if c.name == "linear" {
		list = parts[0]
	}
	return slices.DeleteFunc(list.Split(","), func(item source.Tokens) bool { return len(item) == 0 })
}

func (c clause) operator() operator {
	words := c.arguments.Split(":")[0].Split(",")
	if op := operator(words[len(words)-1].Bare()); op != "-" {
		return op
	}
	return "+"
}

var sharingClauses = strings.Fields("shared private firstprivate lastprivate reduction linear")

// sharing returns the first clause that says how a variable is shared.
func (d Directive) sharing(variable string) clause {
	for _, c := range d.clauses {
		if slices.Contains(sharingClauses, c.name) && slices.ContainsFunc(c.items(), func(item source.Tokens) bool { return item.Bare() == variable }) {
			return c
		}
	}
	return clause{}
}

// cut removes some bytes and the blanks before them, but no line break.
func (d Directive) cut(start, end int) Directive {
	return ParseDirective(strings.TrimRight(d.Text[:start], " \t") + strings.Repeat(" \\\n", strings.Count(d.Text[start:end], "\n")) + d.Text[end:])
}

// Without returns the directive without a clause.
func (d Directive) Without(name string) Directive {
	if at := slices.Index(d.Clauses(), name); at >= 0 {
		return d.withoutClause(d.clauses[at])
	}
	return d
}

func (d Directive) withoutClause(c clause) Directive {
	first := slices.Index(d.words, c.tokens[0])
	start, end := c.tokens[0].Start, c.tokens[len(c.tokens)-1].End()
	if d.words.At(first - 1).Is(",") {
		start = d.words[first-1].Start
	} else if next := d.words.At(first + len(c.tokens)); next.Is(",") {
		end = next.End()
	}
	return d.cut(start, end)
}

// With returns the directive with one more clause.
func (d Directive) With(clause string) Directive {
	end := d.words[len(d.words)-1].End()
	return ParseDirective(d.Text[:end] + " " + clause + d.Text[end:])
}

// share moves a variable into a clause. Only a reduction has an operator.
func (d Directive) share(variable, name string, op operator) Directive {
	for c := d.sharing(variable); c.name != ""; c = d.sharing(variable) {
		items := c.items()
		switch at := slices.IndexFunc(items, func(item source.Tokens) bool { return item.Bare() == variable }); {
		case len(items) == 1:
			d = d.withoutClause(c)
		case at == 0 && !strings.Contains(d.Text[items[0][0].Start:items[1].At(0).Start], "\n"):
			d = ParseDirective(d.Text[:items[0][0].Start] + d.Text[items[1][0].Start:])
		case at == 0:
			d = d.cut(items[0][0].Start, items[1][0].Start)
		default:
			d = d.cut(items[at-1][len(items[at-1])-1].End(), items[at][len(items[at])-1].End())
		}
	}
	for _, c := range d.clauses {
		if c.name == name && len(c.arguments) > 0 && (op == "" && c.arguments.Index(":") < 0 || op != "" && c.operator() == op) {
			end := c.arguments[len(c.arguments)-1].End()
			return ParseDirective(d.Text[:end] + ", " + variable + d.Text[end:])
		}
	}
	if op != "" {
		return d.With(name + "(" + string(op) + ":" + variable + ")")
	}
	return d.With(name + "(" + variable + ")")
}

// Apply returns a file's text with those of the edits that are for it.
func Apply(name, text string, edits []Edit) string {
	for _, edit := range edits {
		if edit.File != name {
			continue
		}
		if _, t := DirectiveAt(source.NewFile(text), edit.Line); t.Text != "" {
			text = text[:t.Start] + edit.Text + text[t.End():]
		}
	}
	return text
}
