package libmodel

import (
	"slices"
	"strings"

	"lathe/internal/engine/ir"
)

// Direction is what a call does to a file or a stream.
type Direction uint8

// The directions. A call with none only asks for the stream's state.
const (
	Input Direction = 1 << iota
	Output
	// ByName opens, removes or looks at a file by its name.
	ByName
	// Formats changes how a C++ stream prints from then on.
	Formats
)

// FileUse describes a call that does I/O.
type FileUse struct {
	Direction
	// Handle is the FILE or the C++ stream. It is the zero Value where the call has none, or where Standard names it.
	Handle   ir.Value
	Standard string
	// Path is set for a call that opens a file for its handle. With IsString it is a std::string, not the characters.
	Path     ir.Value
	IsString bool
}

// Is reports whether a value is the handle.
func (u FileUse) Is(v ir.Value) bool { return u.Handle.Type != nil && u.Handle.Text == v.Text }

var stdioRows = []struct {
	names     string
	direction Direction
	handle    int
	standard  string
}{
	{"printf vprintf puts putchar", Output, None, "stdout"}, {"perror", Output, None, "stderr"}, {"scanf getchar", Input, None, "stdin"},
	{"fprintf vfprintf fflush", Output, 0, ""}, {"fputs fputc putc", Output, 1, ""}, {"fwrite", Output, 3, ""},
	{"fscanf fgetc getc fseek fseeko rewind", Input, 0, ""}, {"ungetc", Input, 1, ""}, {"fgets getline", Input, 2, ""},
	{"fread getdelim __getdelim", Input, 3, ""}, {"feof ferror clearerr ftell ftello", 0, 0, ""}, {"fclose", Input | Output, 0, ""},
}

var (
	streamInput  = []string{"operator>>", "getline", "get", "read", "peek", "ignore", "unget", "putback", "seekg", "ws"}
	streamOutput = []string{"operator<<", "put", "write", "flush", "endl"}
	streamState  = []string{"operator bool", "operator!", "good", "fail", "bad", "eof", "gcount", "is_open", "tellg", "tellp"}
)

// UseOfFile describes any call that does I/O. One that it does not know may do anything.
func UseOfFile(call *ir.Instr) FileUse {
	name := strings.TrimPrefix(strings.TrimPrefix(call.CalleeName(), "__isoc99_"), "__isoc23_")
	if (name == "fopen" || name == "fopen64") && len(call.Args) == 2 {
		use := FileUse{Direction: ByName | Input | Output, Handle: call.Value(), Path: call.Args[0]}
		if mode, isKnown := constantText(call.Args[1]); isKnown && strings.HasPrefix(mode, "r") && !strings.Contains(mode, "+") {
			use.Direction = ByName | Input
		}
		return use
	}
	for _, row := range stdioRows {
		if slices.Contains(strings.Fields(row.names), name) && row.handle < len(call.Args) {
			if row.handle == None {
				return FileUse{Direction: row.direction, Standard: row.standard}
			}
			return FileUse{Direction: row.direction, Handle: call.Args[row.handle]}
		}
	}
	if model := standardModel(call); model != nil && model.Covers {
		return useOfStream(call, model)
	}
	return FileUse{Direction: ByName | Input | Output}
}

func useOfStream(call *ir.Instr, model *Model) FileUse {
	s := call.Direct().Signature()
	use := FileUse{Direction: Input | Output | Formats}
	if len(call.Args) > 0 {
		use.Handle = call.Args[max(model.Stream, 0)]
	}
	switch method := s.Name[strings.LastIndex(s.Name, "::")+2:]; {
	case slices.Contains(streamState, method):
		use.Direction = 0
	case slices.Contains(streamInput, method):
		use.Direction = Input
	case slices.Contains(streamOutput, method):
		if use.Direction = Output; len(s.Params) > 0 && setsFormat(call, s.Params[len(s.Params)-1]) {
			use.Direction |= Formats
		}
	case model.Stream == None && (method == "open" || strings.HasSuffix(method, "fstream") && method[0] != '~') && len(s.Params) > 0:
		if use.Direction = ByName | Input | Output; strings.Contains(s.Name, "ifstream") {
			use.Direction = ByName | Input
		}
		// A path starts with its string.
		use.IsString = s.Params[0] != "char const*"
		if !use.IsString || !strings.Contains(call.CalleeName(), "St3__1") && !strings.Contains(s.Params[0], "fstream") {
			use.Path = call.Args[1]
		}
	}
	return use
}

// setsFormat reports whether an operand of << lasts beyond the next item.
func setsFormat(call *ir.Instr, operand string) bool {
	if last := call.Args[len(call.Args)-1].Global; strings.Contains(operand, "(*)") {
		return last == nil || last.Function == nil || !slices.Contains([]string{"std::endl", "std::flush"}, last.Function.Signature().Name)
	}
	return operand != "std::_Setw" && (strings.HasPrefix(operand, "std::_Set") || strings.HasPrefix(operand, "std::_Reset") ||
		strings.HasPrefix(operand, "std::__iom_t") && operand != "std::__iom_t6")
}
