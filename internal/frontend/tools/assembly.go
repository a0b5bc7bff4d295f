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

func assemblyTool() Tool {
	const name = "get_assembly"
	params := parameters{
		{name: "code", kind: text, about: "Source text. It goes to Compiler Explorer unless the compiler is local."},
		{name: "options", kind: text, about: "Compiler flags. None or /O2-style ones choose MSVC; -O2-style ones, gcc."},
		{name: "file_path", kind: text, about: "Instead of code: a project's file, compiled locally with its flags from compile_commands.json. Uploaded only if compiler is remote."},
		{name: "language", kind: text, about: "c++ (default), c or rust."},
		{name: "compiler", kind: text, about: `An id from list_compilers, or "local".`},
		{name: "function", kind: text, about: "Show only this function."},
		{name: "source_lines", kind: boolean, about: "Interleave the source."},
		{name: "remarks", kind: boolean, about: "Say which loops were vectorized, and why others were not."},
		{name: "compare_options", kind: text, about: "Flags to use instead of options; the answer is the diff."},
		{name: "offset", kind: integer, mayBeZero: true, about: "Lines to skip, after a cut."},
	}
	// The answer is the text itself: in JSON, a listing would be one line full of escapes.
	handler := func(ctx context.Context, call Call, raw json.RawMessage) Answer {
		var request asm.Request
		var listing string
		err := params.decode(raw, &request)
		if err != nil {
			err = fmt.Errorf("%s: %w", name, err)
		} else {
			listing, err = asm.Get(ctx, asmCaller(call), request)
		}
		if err != nil {
			failure := Failure(err)
			failure.Text = failure.cause
			return failure
		}
		return Answer{Text: listing}
	}
	return Tool{
		Name: name, Description: "Compile C++, C or Rust and return the assembly. The first line names the compiler that was used.",
		Schema: params.schema(), Annotations: readsRemotely, Handler: handler, params: params,
	}
}

func compilersTool() Tool {
	const name = "list_compilers"
	params := parameters{
		{name: "query", kind: text, about: `Words to match, such as "clang 19" or "arm64".`},
		{name: "language", kind: text, about: "c++ (default), c or rust."},
	}
	return newTool(name, "Search the local and Compiler Explorer compilers for get_assembly.", readsRemotely, params,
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
			if found.Fault != nil {
				result.Note = say(found.Fault)
			}
			return result, nil
		})
}

func asmCaller(call Call) asm.Caller {
	return asm.Caller{Env: call.Env, Dir: call.Dir, Cache: call.Cache}
}
