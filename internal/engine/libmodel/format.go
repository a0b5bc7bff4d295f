package libmodel

import (
	"regexp"
	"strconv"
	"strings"

	"lathe/internal/engine/ir"
)

var (
	printConversion = regexp.MustCompile(`%[-+ #0']*(\*|\d*)(\.\*|\.\d*)?([hlLqjzt]*)((?s:.?))`)
	scanConversion  = regexp.MustCompile(`%(\*?)(\d*)([hlLqjzt]*)(\[\^?\]?[^\]]*\]|(?s:.?))`)
	integerBytes    = map[string]int64{"hh": 1, "h": 2, "": 4}
	floatBytes      = map[string]int64{"": 4, "l": 8, "L": 16}
)

// withFormat adds the accesses that a printf or scanf format implies. Those of a format that cannot be read are unmeasured.
func (m *Model) withFormat(call *ir.Instr) *Model {
	position, parse := m.prints, printAccesses
	if position == None {
		position, parse = m.scans, scanAccesses
	}
	if position >= len(call.Args) {
		return nil
	}
	format, isConstant := constantText(call.Args[position])
	if accesses, ok := parse(format, position+1); ok && isConstant {
		extended := m.with(accesses...)
		extended.ignoresAll = true
		return extended
	}
	for i := position + 1; i < len(call.Args); i++ {
		if !holdsPointer(call.Args[i]) {
			continue
		}
		if m.scans != None || MayStoreCount(call.Args[position]) {
			m = m.with(Access{Arg: i, Write: true, Size: unmeasured})
		}
		m = m.with(Access{Arg: i, Size: unmeasured})
	}
	return m
}

func constantText(v ir.Value) (string, bool) {
	if v.Global == nil || v.Int != 0 {
		return "", false
	}
	return v.Global.StringValue()
}

var countConversion = regexp.MustCompile(`%[^a-zA-Z%]*[hlLqjzt]*n`)

// MayStoreCount reports whether a printf format may have %n, which writes to its argument.
func MayStoreCount(format ir.Value) bool {
	text, isConstant := constantText(format)
	return !isConstant || countConversion.MatchString(text)
}

func printAccesses(format string, arg int) (accesses []Access, ok bool) {
	for _, match := range printConversion.FindAllStringSubmatch(format, -1) {
		width, precision, length, verb := match[1], match[2], match[3], match[4]
		size := Size{Measure: String, Arg: None, Times: None}
		if width == "*" {
			arg++
		}
		if precision == ".*" {
			size.Arg = arg
			arg++
		} else if precision != "" {
			size.Bytes, _ = strconv.ParseInt(precision[1:], 10, 32) // a lone dot means 0
		}
		switch {
		case verb == "%":
			continue
		case verb == "s" && length == "":
			if precision == "" || size.Arg != None || size.Bytes > 0 {
				accesses = append(accesses, Access{Arg: arg, Size: size})
			}
		case verb == "" || !strings.Contains("diouxXeEfFgGaAcp", verb):
			return nil, false
		}
		arg++
	}
	return accesses, true
}

func scanAccesses(format string, arg int) (accesses []Access, ok bool) {
	converted := 0
	for _, match := range scanConversion.FindAllStringSubmatch(format, -1) {
		skipped, length, verb := match[1] == "*", match[3], match[4]
		if skipped || verb == "%" {
			continue
		}
		width, _ := strconv.ParseInt(match[2], 10, 32) // no width means 0
		if verb != "n" {
			converted++
		}
		size := Size{Arg: None, Times: None, Bytes: 8, LeastResult: converted}
		switch {
		case verb == "":
			return nil, false
		case strings.Contains("diouxXn", verb):
			if bytes, narrow := integerBytes[length]; narrow {
				size.Bytes = bytes
			}
		case strings.Contains("eEfFgGaA", verb):
			size.Bytes = floatBytes[length]
		case verb == "c" && length == "":
			size.Bytes = max(width, 1)
		case (verb == "s" || verb[0] == '[') && length == "":
			// After a failed match the buffer may hold no terminator, so a width also bounds the search.
			size.Measure, size.Bytes = String, width+min(width, 1)
		case verb != "p":
			return nil, false
		}
		accesses = append(accesses, Access{Arg: arg, Write: true, Size: size})
		arg++
	}
	return accesses, true
}
