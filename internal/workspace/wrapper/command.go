package wrapper

import (
	"path/filepath"
	"slices"
	"strings"
)

// role says which steps of a build need an argument.
type role uint8

const (
	compileFlag    role = iota // also given to the linker, as -pthread must be
	dependencyFlag             // -MD and its kin
	linkInput                  // objects, libraries and linker flags
	sourceInput
	droppedFlag // would hide or distort what the analysis reads
	headerInput // to be precompiled
)

// argument is a flag with its value, or an input file.
type argument struct {
	words []string
	role  role
	// language is what -x said for an input, or for a source what its name says.
	language string
}

// command is a compiler's command line.
type command struct {
	arguments   []argument
	output      string
	compileOnly bool
	// plain marks a command that neither makes an object nor links.
	plain bool
}

func wordSet(words string) map[string]bool {
	set := map[string]bool{}
	for _, word := range strings.Fields(words) {
		set[word] = true
	}
	return set
}

var (
	takesValue = wordSet(`-o -x -I -D -U -L -l -T -u -z -e -B -F -include -imacros -isystem -iquote -idirafter
		-isysroot -iprefix -iwithprefix -include-pch -MF -MT -MQ -MJ -Xlinker -Xclang -Xpreprocessor -Xassembler
		-mllvm -target -arch -framework -rpath --sysroot --param`)
	plainFlags        = wordSet(`-E -S -M -MM -fsyntax-only -### -emit-llvm --precompile`)
	linkerFlags       = wordSet(`-r -shared -static -rdynamic -pie -no-pie -s -T -u -z -e -Xlinker -framework -rpath -dynamiclib`)
	linkerPrefixes    = []string{"-l", "-L", "-Wl,", "-static-", "-fuse-ld"}
	debugInfoPrefixes = []string{"-fdebug-prefix-map", "-ffile-prefix-map", "-fdebug-compilation-dir", "-gsplit-dwarf", "-gno-", "-gline-"}
	droppedPrefixes   = append([]string{
		"-flto", "-fsanitize", "-fprofile-", "--coverage", "-ftest-coverage", "-save-temps", "-fwhole-program",
	}, debugInfoPrefixes...)
	sourceLanguages = map[string]string{
		".c": "c", ".cc": "c++", ".cp": "c++", ".cpp": "c++", ".cxx": "c++", ".c++": "c++", ".C": "c++", ".CPP": "c++",
		".s": "assembler", ".S": "assembler-with-cpp", ".sx": "assembler-with-cpp",
	}
	headerExtensions = wordSet(".h .hh .hpp .hxx .H")
)

func hasAnyPrefix(word string, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(word, prefix) })
}

// parseCommand reads the arguments of cc, or of c++, which compiles .c files as C++.
func parseCommand(args []string, isCXX bool) command {
	var c command
	language, inputs := "", 0
	for i := 0; i < len(args); i++ {
		word := args[i]
		words, value := args[i:i+1], word[min(2, len(word)):]
		if takesValue[word] && i+1 < len(args) {
			words, value = args[i:i+2], args[i+1]
			i++
		}
		next := argument{words: words}
		switch {
		case word == "-" || !strings.HasPrefix(word, "-"):
			next = inputArgument(word, language, isCXX)
			c.plain = c.plain || word == "-" || next.role == headerInput
			inputs++
		case word == "-c":
			c.compileOnly = true
			continue
		case strings.HasPrefix(word, "-o"):
			c.output = value
			continue
		case strings.HasPrefix(word, "-x"):
			language = strings.TrimSuffix(value, "none")
			continue
		case plainFlags[word]:
			c.plain = true
		case strings.HasPrefix(word, "-M"), strings.HasPrefix(word, "-Wp,-M"):
			next.role = dependencyFlag
		case linkerFlags[word], hasAnyPrefix(word, linkerPrefixes):
			next.role = linkInput
		case hasAnyPrefix(word, droppedPrefixes):
			next.role = droppedFlag
		}
		c.arguments = append(c.arguments, next)
	}
	c.plain = c.plain || inputs == 0
	c.includeHeadersAsText()
	return c
}

func inputArgument(path, language string, isCXX bool) argument {
	if strings.HasSuffix(language, "-header") || language == "" && headerExtensions[filepath.Ext(path)] {
		return argument{[]string{path}, headerInput, language}
	}
	if language == "" {
		if language = sourceLanguages[filepath.Ext(path)]; language == "c" && isCXX {
			language = "c++"
		}
	}
	if language == "c" || language == "c++" || strings.HasPrefix(language, "assembler") {
		return argument{[]string{path}, sourceInput, language}
	}
	return argument{[]string{path}, linkInput, language}
}

func (a argument) isAssembly() bool { return strings.HasPrefix(a.language, "assembler") }

func (a argument) isFlag() bool { return a.words[0] != "-" && strings.HasPrefix(a.words[0], "-") }

// spelled returns the words that give an argument its meaning wherever it stands.
func (a argument) spelled() []string {
	if a.language == "" {
		return a.words
	}
	return []string{"-x", a.language, a.words[0], "-x", "none"}
}

// line returns the whole command line.
func (c *command) line() []string {
	var words []string
	for _, a := range c.arguments {
		words = append(words, a.spelled()...)
	}
	if c.compileOnly {
		words = append(words, "-c")
	}
	if c.output != "" {
		words = append(words, "-o", c.output)
	}
	return words
}

func (c *command) words(r role) []string {
	var words []string
	for _, a := range c.arguments {
		if a.role == r {
			words = append(words, a.words...)
		}
	}
	return words
}

func (c *command) has(prefix string) bool {
	return slices.ContainsFunc(c.arguments, func(a argument) bool { return strings.HasPrefix(a.words[0], prefix) })
}

func (c *command) hasWord(word string) bool {
	return slices.ContainsFunc(c.arguments, func(a argument) bool { return a.words[0] == word })
}

func (c *command) linksLibrary() bool { return c.hasWord("-shared") || c.hasWord("-dynamiclib") }

// codeFlags are the flags that still matter once the source has become IR.
func (c *command) codeFlags() []string {
	var words []string
	for _, a := range c.arguments {
		if a.role == compileFlag && hasAnyPrefix(a.words[0], []string{"-f", "-m", "-target", "--target", "-arch"}) {
			words = append(words, a.words...)
		}
	}
	return words
}

// dependencyFlags make the first step write the dependency file that the whole command would.
func (c *command) dependencyFlags(object string) []string {
	words := c.words(dependencyFlag)
	namesFile := c.has("-Wp,-MD,") || c.has("-Wp,-MMD,")
	if !c.hasWord("-MD") && !c.hasWord("-MMD") && !namesFile {
		return words
	}
	if !c.has("-MF") && !namesFile {
		words = append(words, "-MF", strings.TrimSuffix(object, filepath.Ext(object))+".d")
	}
	if !c.has("-MT") && !c.has("-MQ") {
		words = append(words, "-MQ", object)
	}
	return words
}

// objectFor returns the file that compiling a source is asked to make.
func (c *command) objectFor(source string) string {
	if c.output != "" {
		return c.output
	}
	return strings.TrimSuffix(filepath.Base(source), filepath.Ext(source)) + ".o"
}
