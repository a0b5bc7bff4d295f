package tools

import (
	"context"
	"encoding/json"
	"fmt"

	"lathe/internal/asm"
	"lathe/internal/frontend/answer"
)

// readsRemotely is for a tool that may ask Compiler Explorer.
var readsRemotely = Annotations{ReadOnly: true, OpenWorld: true}

const aboutLanguage = "c++ (default), c, rust, or any of Compiler Explorer's."

// whatToCompile are the parameters that get_assembly and run_code share.
func whatToCompile(code, options, file string) parameters {
	return parameters{
		{name: "code", kind: text, about: code},
		{name: "options", kind: text, about: options},
		{name: "file_path", kind: text, about: file},
		{name: "link", kind: text, about: "Instead of code: a Compiler Explorer short link."},
		{name: "language", kind: text, about: aboutLanguage},
		{name: "compiler", kind: text, about: `An id from list_compilers, or "local".`},
		{name: "libraries", kind: list, about: `Compiler Explorer's, such as "fmt" or "boost@1.85".`},
	}
}

func assemblyTool() Tool {
	params := append(whatToCompile(
		"Source text. It goes to Compiler Explorer unless the compiler is local.",
		"Compiler flags. None or /O2-style ones choose MSVC; -O2-style ones, gcc. For a crate also --features and --profile.",
		"Instead of code: a project's file, compiled locally with its build's flags, or through Cargo. Uploaded only if compiler is remote.",
	), parameters{
		{name: "function", kind: text, about: "Show only this function."},
		{name: "source_lines", kind: boolean, about: "Interleave the source."},
		{name: "remarks", kind: boolean, about: "Say which loops were vectorized, and why others were not."},
		{name: "cycles", kind: boolean, about: "Add llvm-mca's cycles per iteration of innermost loops."},
		{name: "compare_options", kind: text, about: "Flags to use instead of options; the answer is the diff."},
		{name: "offset", kind: integer, mayBeZero: true, about: "Lines to skip, after a cut."},
	}...)
	return defineCompile("get_assembly", "Compile code and return the assembly. The first line names the compiler that was used.", readsRemotely, params, asm.Get)
}

// runCodeTool is apart from get_assembly because clients let a read-only tool run without asking.
func runCodeTool() Tool {
	params := append(whatToCompile("A whole program.", "Compiler flags.", "Instead of code. Needs compiler."),
		parameter{name: "stdin", kind: text, about: "The program's input."})
	return defineCompile("run_code",
		"Compile and run a snippet on Compiler Explorer, or on this machine if compiler names a local one. Returns its exit status and output.",
		Annotations{Destructive: true, OpenWorld: true}, params, asm.Run)
}

func defineCompile(name, description string, hints Annotations, params parameters, compile func(context.Context, asm.Caller, asm.Request) (string, error)) Tool {
	// The answer is the text itself: in JSON, a listing would be one line full of escapes.
	handler := func(ctx context.Context, call Call, raw json.RawMessage) Answer {
		var request asm.Request
		var listing string
		err := params.decode(raw, &request)
		if err != nil {
			err = fmt.Errorf("%s: %w", name, err)
		} else {
			listing, err = compile(ctx, asmCaller(call), request)
		}
		if err != nil {
			failure := Failure(err)
			failure.Text = failure.cause
			return failure
		}
		return Answer{Text: listing}
	}
	return Tool{Name: name, Description: description, Schema: params.schema(), Annotations: hints, Handler: handler, params: params}
}

func compilersTool() Tool {
	const name = "list_compilers"
	params := parameters{
		{name: "query", kind: text, about: `Words to match, such as "clang 19", "arm64" or "fmt". "languages" lists those.`},
		{name: "language", kind: text, about: aboutLanguage},
	}
	return newTool(name, "Search the local compilers, and Compiler Explorer's compilers, libraries and languages.", readsRemotely, params,
		func(ctx context.Context, call Call, raw json.RawMessage) (*answer.Compilers, error) {
			var args struct{ Query, Language string }
			if err := params.decode(raw, &args); err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
			found, err := asm.List(ctx, asmCaller(call), args.Language, args.Query)
			if err != nil {
				return nil, err
			}
			result := &answer.Compilers{Local: found.Local, Remote: found.Remote, Default: found.Default, Omitted: found.Omitted}
			result.Libraries, result.LibrariesOmitted, result.Languages = found.Libraries, found.LibrariesOmitted, found.Languages
			if found.Fault != nil {
				result.Note = say(found.Fault)
			}
			return result, nil
		})
}

func asmCaller(call Call) asm.Caller {
	return asm.Caller{Env: call.Env, Dir: call.Dir, Cache: call.Cache, ReadOnly: call.Set == ReadOnlyTools}
}
