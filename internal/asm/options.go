package asm

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"lathe/internal/base/buildlog"
	"lathe/internal/base/proc"
)

// option is a flag, followed by its value if that is a word of its own.
type option []string

// dialect is the grammar of one kind of driver. Showing assembly is a read, so a dialect admits only
// what shapes the code, and nothing that loads a program or writes outside the scratch folder.
type dialect struct {
	// separate flags take the next word as their value, and inputs name a file or folder to read.
	separate, inputs []string
	// An option, with its words joined by a space, must match allowed and not match refused.
	allowed, refused *regexp.Regexp
}

var (
	gnuDialect = dialect{
		separate: []string{"-D", "-U", "-x", "-target", "-arch", "--param", "-mllvm", "-Xclang", "-Xpreprocessor", "-Xassembler", "-Xlinker", "-o", "-MF", "-MT", "-MQ", "-MJ"},
		inputs:   []string{"-I", "-isystem", "-iquote", "-idirafter", "-include", "-imacros", "-isysroot", "--sysroot=", "--sysroot", "-fprofile-use=", "-fprofile-instr-use="},
		allowed: regexp.MustCompile(`^(?:-[DU]|-(?:[OfmWg]|R(?:no-)?pass|--?std|std|pedantic|nostdinc|-param|-target=|target |arch )[^/]*$|` +
			`-x ?c(?:\+\+)?$|-Xpreprocessor -fopenmp$|-(?:w|ansi|pthread|pipe|pg|S|c)$)`),
		refused: regexp.MustCompile(`^-(?:W[alp],|f[\w-]*(?:plugin|module|offload|compare-debug)|mllvm .*(?:load|plugin|config|Xclang|@)|gen-)|\.\.$`),
	}
	msvcDialect = dialect{
		separate: []string{"/D", "/U", "-D", "-U"},
		inputs:   []string{"/I", "-I", "/FI", "/imsvc"},
		allowed:  regexp.MustCompile(`^[/-](?:[DU]|(?:[OGWwQJcm]|EH|M[DT]|Z[7cilop]|RTC|T[CP]$|arch:|std:|fp:|favor:|openmp|permissive|utf-8|nologo|sdl|guard:|volatile:|constexpr:|await|bigobj|diagnostics:|fsanitize=|vlen)[^/]*$)`),
		refused:  regexp.MustCompile(`^[/-](?:W[alp],|mllvm|clang:|config|win)`),
	}
	rustDialect = dialect{
		separate: []string{"-C", "--codegen", "-A", "-W", "-D", "-F", "--cfg", "--edition", "--target", "--crate-type", "--crate-name", "--cap-lints"},
		allowed:  regexp.MustCompile(`^(?:-[Og]$|--cfg[ =]|(?:-[CAWDF]|--(?:codegen|edition|target|crate-type|crate-name|cap-lints)[ =])[^/]*$)`),
		refused:  regexp.MustCompile(`^(?:-C|--codegen).*(?:incremental|link|dlltool|load|plugin|@)|\.\.$`),
	}

	// needless matches what a copied command line has for its linker or its listing, and is left out.
	needless = regexp.MustCompile(`^(?:-[lL]\S+|-static|-shared|-rdynamic|/FA[csu]*)$`)

	// surelyMSVC tells such an option from a path, wherever it stands.
	surelyMSVC = regexp.MustCompile(`(?:^|\s)/(?:O[12dxst]\b|std:|arch:|fp:|EH[sa]|W\d\b)`)
)

func isMSVCStyle(options string) bool {
	return strings.HasPrefix(options, "/") || surelyMSVC.MatchString(options)
}

func (j job) dialect() dialect {
	switch {
	case j.language == rust:
		return rustDialect
	case j.msvc:
		return msvcDialect
	default:
		return gnuDialect
	}
}

// parseOptions reads a caller's options for a local compiler. No shell ever sees them.
func parseOptions(text string, d dialect, dir string) ([]option, error) {
	words, err := shellquote.Split(text)
	if err != nil {
		return nil, fmt.Errorf("the options cannot be split into words: %w", err)
	}
	admitted, refused := d.sift(words, dir)
	refused = slices.DeleteFunc(refused, func(o option) bool { return len(o) == 1 && needless.MatchString(o[0]) })
	if len(refused) > 0 {
		return nil, fmt.Errorf("a local compiler takes only options that shape the code, and none that names an output, loads a program or lacks its value: leave out %s",
			buildlog.Clip(joinOptions(refused), maxLineLength))
	}
	return admitted, nil
}

// sift groups words into options, and makes the paths of inputs absolute.
func (d dialect) sift(words []string, dir string) (admitted, refused []option) {
	for len(words) > 0 {
		length := 1
		if flag := words[0]; slices.Contains(d.separate, flag) || slices.Contains(d.inputs, flag) {
			length = 2
		}
		if length > len(words) {
			return admitted, append(refused, words)
		}
		o := option(words[:length:length])
		words = words[length:]
		// Should a driver group the words otherwise, no value may turn out to be an option.
		disguised := length == 2 && hasPrefix(o[1], "@", "-", "/") && o[0] != "-mllvm" && o[0] != "-Xpreprocessor"
		if input, isInput := d.anchor(o, dir); isInput {
			admitted = append(admitted, input)
		} else if text := strings.Join(o, " "); !disguised && d.allowed.MatchString(text) && !d.refused.MatchString(text) {
			admitted = append(admitted, o)
		} else {
			refused = append(refused, o)
		}
	}
	return admitted, refused
}

func (d dialect) anchor(o option, dir string) (option, bool) {
	for _, flag := range d.inputs {
		path, matches := strings.CutPrefix(strings.Join(o, ""), flag)
		if !matches {
			continue
		}
		// A forced include that is not here is one for the compiler to search for.
		searched := flag == "-include" && filepath.IsLocal(path) && !hasPrefix(path, "@", "-") && !exists(filepath.Join(dir, path))
		if !filepath.IsAbs(path) && !searched {
			path = filepath.Join(dir, path)
		}
		if strings.HasSuffix(flag, "=") || flag == "-I" || flag[0] == '/' {
			return option{flag + path}, true // To cl, a path on its own looks like an option.
		}
		return option{flag, path}, true
	}
	return nil, false
}

// portable keeps those of a project's options that mean the same on another machine.
func portable(options []option, msvc bool) []option {
	return slices.DeleteFunc(slices.Clone(options), func(o option) bool {
		return !hasPrefix(o[0], "-D", "-U") && (msvc || !hasPrefix(o[0], "-O", "-std", "-f", "-m") || strings.Contains(o[0], "/"))
	})
}

var gnuEquivalents = map[string]option{
	"Od": {"-O0"}, "O1": {"-Os"}, "Os": {"-Os"}, "O2": {"-O2"}, "Ox": {"-O2"}, "Ob0": {"-fno-inline"}, "Oy-": {"-fno-omit-frame-pointer"},
	"arch:AVX": {"-mavx"}, "arch:AVX2": {"-march=x86-64-v3"}, "arch:AVX512": {"-march=x86-64-v4"}, "fp:fast": {"-ffast-math"},
	"GR-": {"-fno-rtti"}, "GS-": {"-fno-stack-protector"}, "openmp": {"-fopenmp"}, "W3": {"-Wall"}, "W4": {"-Wall", "-Wextra"}, "WX": {"-Werror"},
	"std:c++latest": {"-std=c++2b"}, "std:clatest": {"-std=c2x"},
	"EHsc": nil, "nologo": nil, "c": nil, "utf-8": nil, "permissive-": nil, "MD": nil, "MT": nil,
}

// translateMSVC returns the options that ask gcc or clang for the same, and those that none does.
func translateMSVC(options []option) (translated, dropped []option) {
	for _, o := range options {
		name := o[0][1:]
		switch equivalent, known := gnuEquivalents[name]; {
		case known && equivalent == nil:
		case known:
			translated = append(translated, equivalent)
		case hasPrefix(name, "D", "U", "I"):
			translated = append(translated, append(option{"-" + name}, o[1:]...))
		case hasPrefix(name, "std:"):
			translated = append(translated, option{"-std=" + name[len("std:"):]})
		default:
			dropped = append(dropped, o)
		}
	}
	return translated, dropped
}

// joinOptions is the inverse of splitting them.
func joinOptions(options []option) string {
	words := slices.Concat(options...)
	for i, word := range words {
		if bare := strings.ReplaceAll(word, "=", ""); proc.Quote(bare) != bare {
			words[i] = proc.Quote(word)
		}
	}
	return strings.Join(words, " ")
}

// withOptions ends the name of a compiler, and keeps it on one line.
func withOptions(options string) string {
	if options == "" {
		return " with no options"
	}
	return " with " + buildlog.Clip(strings.Join(strings.Fields(options), " "), maxLineLength)
}
