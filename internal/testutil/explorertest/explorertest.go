// Package explorertest is a Compiler Explorer on a loopback port, for tests. It follows the service's
// API and its refusals, and compiles with this machine's g++ whatever compiler is asked for.
package explorertest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

type object = map[string]any

// compilers has an id, a name and a version for each compiler of a language. The first is the default.
var compilers = map[string][][3]string{
	"c++": {
		{"g122", "x86-64 gcc 12.2", "12.2"}, {"g95", "x86-64 gcc 9.5", "9.5"}, {"gsnapshot", "x86-64 gcc (trunk)", "(trunk)"},
		{"clang1910", "x86-64 clang 19.1.0", "19.1.0"}, {"vcpp_v19_latest_x64", "x64 msvc v19.latest", "14.51"},
	},
	"c":        {{"cg122", "x86-64 gcc 12.2", "12.2"}, {"vc_v19_latest_x64", "x64 msvc v19.latest", "14.51"}},
	"assembly": {{"gnuas122", "x86-64 binutils 2.40", "2.40"}},
}

// libraries has the versions of each library, as an id and a number. A chosen one defines the macro LIB_id as its version's id.
var libraries = map[string][][2]string{"fmt": {{"trunk", "trunk"}, {"910", "9.1.0"}, {"1021", "10.2.1"}, {"1000", "10.0.0"}}, "boost": {{"185", "1.85.0"}}}

// Compilation is a request that the server accepted.
type Compilation struct {
	Compiler, Source, Options string
}

// Server is a running service.
type Server struct {
	*httptest.Server
	t        testing.TB
	mutex    sync.Mutex
	received []Compilation
	// Links has the JSON behind each short link's id. Fill it before the first request.
	Links map[string]string
}

// New starts a server that ends with the test.
func New(t testing.TB) *Server {
	s := &Server{t: t}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /api/languages", func(w http.ResponseWriter, r *http.Request) {
		reply(w, r, []object{{"id": "c++", "defaultCompiler": compilers["c++"][0][0]}, {"id": "c", "defaultCompiler": compilers["c"][0][0]},
			{"id": "assembly", "name": "Assembly", "extensions": []string{".asm"}, "defaultCompiler": compilers["assembly"][0][0]}})
	})
	mux.HandleFunc("GET /api/libraries/{language}", listLibraries)
	mux.HandleFunc("GET /api/shortlinkinfo/{id}", func(w http.ResponseWriter, r *http.Request) {
		if state, known := s.Links[r.PathValue("id")]; known {
			reply(w, r, json.RawMessage(state))
		} else {
			http.NotFound(w, r)
		}
	})
	mux.HandleFunc("GET /api/compilers/{language}", func(w http.ResponseWriter, r *http.Request) {
		list := []object{}
		for _, c := range compilers[r.PathValue("language")] {
			list = append(list, object{"id": c[0], "name": c[1], "semver": c[2], "instructionSet": "amd64"})
		}
		reply(w, r, list)
	})
	mux.HandleFunc("POST /api/compiler/{id}/compile", s.compile)
	s.Server = httptest.NewServer(mux)
	t.Cleanup(s.Close)
	return s
}

// Received returns every compilation so far.
func (s *Server) Received() []Compilation {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.Clone(s.received)
}

func listLibraries(w http.ResponseWriter, r *http.Request) {
	list := []object{}
	for id, known := range libraries {
		var versions []object
		for _, v := range known {
			versions = append(versions, object{"id": v[0], "version": v[1]})
		}
		list = append(list, object{"id": id, "name": strings.ToUpper(id), "versions": versions})
	}
	reply(w, r, list)
}

func reply(w http.ResponseWriter, r *http.Request, body any) {
	if r.Header.Get("Accept") != "application/json" {
		fmt.Fprintln(w, "# A reply in plain text")
		return
	}
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	_ = json.NewEncoder(w).Encode(body) // The client may have gone.
}

func (s *Server) compile(w http.ResponseWriter, r *http.Request) {
	var request struct {
		Source, Lang string
		Options      *struct {
			UserArguments     string
			Libraries         []struct{ ID, Version string }
			CompilerOptions   struct{ ExecutorRequest bool }
			ExecuteParameters struct{ Stdin string }
		}
	}
	if r.Header.Get("Content-Type") != "application/json" || json.NewDecoder(r.Body).Decode(&request) != nil || request.Options == nil {
		http.Error(w, "<!DOCTYPE html><title>Bad Request</title>", http.StatusBadRequest)
		return
	}
	id := r.PathValue("id")
	s.mutex.Lock()
	s.received = append(s.received, Compilation{id, request.Source, request.Options.UserArguments})
	s.mutex.Unlock()
	if !slices.ContainsFunc(compilers[request.Lang], func(c [3]string) bool { return c[0] == id }) {
		http.Error(w, "Not Found", http.StatusNotFound)
		return
	}
	options := request.Options.UserArguments
	if strings.HasPrefix(id, "vc") {
		options = strings.ReplaceAll(options, "/O", "-O")
	}
	for _, l := range request.Options.Libraries {
		if slices.ContainsFunc(libraries[l.ID], func(v [2]string) bool { return v[0] == l.Version }) {
			options += " -DLIB_" + l.ID + "=" + l.Version
		}
	}
	if request.Options.CompilerOptions.ExecutorRequest {
		reply(w, r, s.execute(request.Source, request.Lang, options, request.Options.ExecuteParameters.Stdin))
		return
	} else if request.Lang == "assembly" {
		reply(w, r, object{"code": 0, "asm": linesOf(request.Source)})
		return
	}
	var stderr strings.Builder
	compiler := exec.Command("g++", append(strings.Fields(options), "-g1", "-S", "-fdiagnostics-color=always", "-o-", "-x", request.Lang, "-")...)
	compiler.Stdin, compiler.Stderr = strings.NewReader(request.Source), &stderr
	raw, err := compiler.Output()
	result := object{"code": compiler.ProcessState.ExitCode(), "okToCache": true, "asm": []object{{"text": "<Compilation failed>"}}}
	if err == nil {
		result["asm"] = filter(string(raw))
	}
	result["stderr"] = linesOf(stderr.String())
	reply(w, r, result)
}

func (s *Server) execute(source, language, options, stdin string) object {
	program := filepath.Join(s.t.TempDir(), "program")
	compiler := exec.Command("g++", append(strings.Fields(options), "-o", program, "-x", language, "-")...)
	compiler.Stdin = strings.NewReader(source)
	said, err := compiler.CombinedOutput()
	built := object{"code": compiler.ProcessState.ExitCode(), "stderr": linesOf(string(said))}
	if err != nil {
		return object{"code": -1, "didExecute": false, "buildResult": built, "stderr": linesOf("Build failed")}
	}
	var stderr strings.Builder
	run := exec.Command(program)
	run.Stdin, run.Stderr = strings.NewReader(stdin), &stderr
	stdout, _ := run.Output() // The status is in the reply.
	return object{"code": run.ProcessState.ExitCode(), "didExecute": true, "okToCache": true, "buildResult": built, "stdout": linesOf(string(stdout)), "stderr": linesOf(stderr.String())}
}

func linesOf(output string) []object {
	lines := []object{}
	for text := range strings.Lines(strings.ReplaceAll(output, "<stdin>", "<source>")) {
		lines = append(lines, object{"text": strings.TrimSuffix(text, "\n")})
	}
	return lines
}

// code matches a jump target, a named label or an instruction.
var code = regexp.MustCompile(`^(?:\.L\d+:|[^.\s].*:|\t[a-z].*)$`)

func filter(raw string) (lines []object) {
	demangler := exec.Command("c++filt")
	demangler.Stdin = strings.NewReader(raw)
	readable, _ := demangler.Output() // Without it the listing is empty, which no test expects.
	number := 0
	for text := range strings.SplitSeq(string(readable), "\n") {
		if fields := strings.Fields(text); len(fields) > 2 && fields[0] == ".loc" {
			number, _ = strconv.Atoi(fields[2])
		} else if code.MatchString(text) && text[0] == '\t' {
			lines = append(lines, object{"text": "        " + strings.Join(fields, " "), "source": object{"file": nil, "line": number}})
		} else if code.MatchString(text) {
			lines = append(lines, object{"text": text, "source": nil})
		}
	}
	return lines
}
