package rewrite

import (
	"slices"
	"strings"

	"lathe/internal/source"
)

// fold is a statement that joins a value to a number, with the same result in any order.
type fold struct {
	source.Statement
	target source.Tokens
	// kind is the operator, "max", "min", or "+" with the modulus.
	kind string
	// isAtomic is set when `omp atomic` takes the statement.
	isAtomic bool
}

// foldsOf returns the folds that make up a statement, perhaps under an `if`, or nil.
func (f *forks) foldsOf(s source.Statement) (folds []fold) {
	var calls []source.Tokens
	for _, call := range f.callsIn(s.Tokens) {
		calls = append(calls, call.code)
	}
	if f.code.EffectsOf(rangeOf(s.Tokens), rangesOf(calls)...).MixesNumbers {
		return nil
	}
	if own := foldOf(s); own != nil {
		return []fold{*own}
	}
	if !s.Is("if") || len(s.Parts) > 1 || !isPlainTest(s.Header) {
		return nil
	}
	for _, inner := range s.Parts[0].Body() {
		own := foldOf(inner)
		if own == nil || contains(s.Header, own.target) {
			return nil
		}
		own.isAtomic = false
		folds = append(folds, *own)
	}
	return folds
}

func foldOf(s source.Statement) *fold {
	if s.Is("if") {
		return comparisonOf(s)
	}
	code := s.Tokens[:len(s.Tokens)-1]
	if len(s.Parts) > 0 || len(code) < 2 || len(code.Split(",")) > 1 {
		return nil
	}
	if code[0].Is("++", "--") {
		return &fold{s, code[1:], "+", true}
	} else if code[len(code)-1].Is("++", "--") && code.Index("=", "+=", "-=") < 0 {
		return &fold{s, code[:len(code)-1], "+", true}
	}
	for _, operator := range []string{"+=", "-=", "*=", "|=", "&=", "^="} {
		if sides := code.Split(operator); len(sides) == 2 && len(code.Split("=")) == 1 && !contains(sides[1], sides[0]) {
			return &fold{s, sides[0], strings.ReplaceAll(operator[:1], "-", "+"), true}
		}
	}
	sides := code.Split("=")
	if len(sides) != 2 {
		return nil
	}
	if kind := kindOf(sides[0], sides[1]); kind != "" {
		return &fold{s, sides[0], kind, false}
	}
	return nil
}

// kindOf names the operator of `x = x + y`, `x = (x + y) % m` and `x = max(x, y)`, or returns "".
func kindOf(target, value source.Tokens) string {
	isOperand := func(operands []source.Tokens) bool {
		uses := slices.DeleteFunc(slices.Clone(operands), func(operand source.Tokens) bool { return !contains(operand, target) })
		return len(operands) > 1 && len(uses) == 1 && uses[0].Bare() == target.Bare()
	}
	isSum := func(code source.Tokens) bool {
		return isOperand(code.Split("+")) && !slices.ContainsFunc([]string{"?", "<<", ">>", "<", ">", "==", "!=", "&", "|", "^", "&&", "||"},
			func(weaker string) bool { return len(code.Split(weaker)) > 1 })
	}
	last, open := len(value)-1, value.Index("(")
	switch sides := value.Split("%"); {
	case isSum(value):
		return "+"
	case len(sides) == 2 && len(sides[1]) == 1 && sides[0].Closer(0) == len(sides[0])-1 && isSum(sides[0][1:len(sides[0])-1]):
		return "+%" + sides[1].Bare()
	case open > 0 && value.Closer(open) == last && isOperand(value[open+1:last].Split(",")):
		name := strings.TrimPrefix(strings.TrimPrefix(strings.ToLower(value[:open].Bare()), "std::"), "f")
		if name == "max" || name == "min" {
			return name
		}
	}
	return ""
}

// comparisonOf reads `if (y > x) x = y;` and its kin.
func comparisonOf(s source.Statement) *fold {
	body := s.Parts[0].Body()
	if len(s.Parts) > 1 || len(body) != 1 || len(body[0].Parts) > 0 {
		return nil
	}
	sides := body[0].Tokens[:len(body[0].Tokens)-1].Split("=")
	if len(sides) != 2 || contains(sides[1], sides[0]) || sides[1].Index("(") >= 0 {
		return nil
	}
	target, value := sides[0].Bare(), sides[1].Bare()
	switch strings.Replace(s.Header.Bare(), "=", "", 1) {
	case value + ">" + target, target + "<" + value:
		return &fold{s, sides[0], "max", false}
	case value + "<" + target, target + ">" + value:
		return &fold{s, sides[0], "min", false}
	default:
		return nil
	}
}
