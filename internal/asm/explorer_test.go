package asm

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"lathe/internal/testutil/explorertest"
	pt "lathe/internal/testutil/projecttest"
)

// scripted returns a caller whose service gives the nth request, from zero, to a function.
func scripted(t *testing.T, handle func(n int64, w http.ResponseWriter, r *http.Request)) (Caller, *atomic.Int64) {
	requests := new(atomic.Int64)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handle(requests.Add(1)-1, w, r) }))
	t.Cleanup(server.Close)
	return newCaller(t, server.URL, nil), requests
}

var pinned = Request{Code: square, Options: "-O2", Compiler: "g122"}

func TestTheStyleOfTheOptionsChoosesTheCompiler(t *testing.T) {
	t.Parallel()
	service := explorertest.New(t)
	c := newCaller(t, service.URL+"/", nil)
	for r, id := range map[*Request]string{
		{}: "vcpp_v19_latest_x64", {Options: "/O2"}: "vcpp_v19_latest_x64", {Options: "-DX /O1"}: "vcpp_v19_latest_x64", {Language: "c"}: "vc_v19_latest_x64",
		{Options: "-O2"}: "g122", {Options: "-I /Other"}: "g122", {Options: "-O2", Language: "c"}: "cg122", {Compiler: "clang1910"}: "clang1910",
	} {
		r.Code, r.SourceLines, r.Function = square, true, "square"
		expect(t, c, *r, `^Compiler: `+id+` on Compiler Explorer at 127.0.0.1:\d+ with`, `(?m)^square(\(int\))?:`, `; 2: return n \* n;\n        \w`)
		if received := service.Received(); received[len(received)-1] != (explorertest.Compilation{Compiler: id, Source: square, Options: r.Options}) {
			t.Errorf("%+v sent %+v", r, received)
		}
	}
	expect(t, c, Request{Code: "int f() {\n  return missing;\n}", Options: "-O2"}, `^error: Compiler: g122 .*\nCompilation failed.\nexample.cpp:2:10: error: .*missing`, `!\x1b|<Compilation`)
	expect(t, c, Request{Code: square, Compiler: "g1"}, `^error: .*no compiler "g1": choose one with the list of compilers`)
	c.Env = c.Env.With(URLVariable, "godbolt")
	expect(t, c, pinned, `^error: LATHE_GODBOLT_URL: .*http or https`)
}

func TestAFileIsUploadedOnlyToANamedRemoteCompiler(t *testing.T) {
	t.Parallel()
	service := explorertest.New(t)
	c := newCaller(t, service.URL, map[string]string{
		"a.cpp": square, databaseName: `[{"directory": ".", "file": "a.cpp", "command": "g++ -O1 -Iprivate -DX=1 -c a.cpp"}]`,
	})
	for _, r := range []Request{{}, {Options: "/O2"}, {Compiler: "local"}, {Compiler: "g++"}, {Compiler: "gcc12"}, {Compiler: "arm-none-missing-gcc"}} {
		r.FilePath = "a.cpp"
		expect(t, c, r, `^Compiler: local|has no compiler`)
	}
	if received := service.Received(); len(received) > 0 {
		t.Errorf("the service got %+v", received)
	}
	expect(t, c, Request{FilePath: "a.cpp", Compiler: "g95", Options: "-O2"}, `^Compiler: g95 .* with -O1 -DX=1 -O2\n`)
}

func TestWhichRepliesAreKept(t *testing.T) {
	t.Parallel()
	for reply, wantRequests := range map[string]int64{
		`{"code": 0, "okToCache": true}`: 1, `{"code": 1, "okToCache": true}`: 1, `{"code": 0, "okToCache": false}`: 2,
		`{"code": 1, "okToCache": true, "timedOut": true}`: 2, `{"code": 1, "okToCache": true, "truncated": true}`: 2, `{"okToCache": true}`: 2,
	} {
		c, requests := scripted(t, func(_ int64, w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, reply) })
		if first, second := expect(t, c, pinned), expect(t, c, pinned); first != second || requests.Load() != wantRequests {
			t.Errorf("%s took %d requests:\n%s\n%s", reply, requests.Load(), first, second)
		}
	}
	for want, ids := range map[time.Duration]string{
		long: "g162 cclang2210 r1980 vcpp_v19_51_VS18_6_x64", briefly: "vcpp_v19_latest_x64 gsnapshot clang_trunk beta nightly clang_concepts clang_p2996",
	} {
		for id := range strings.FieldsSeq(ids) {
			if got := (compileReply{Code: new(0), OkToCache: true}).lifetime(id); got != want {
				t.Errorf("%s is kept for %v", id, got)
			}
		}
	}
}

func TestCallsShareARequestThatOutlivesItsStarter(t *testing.T) {
	t.Parallel()
	service, arrived, release := explorertest.New(t), make(chan struct{}, 100), make(chan struct{})
	c, requests := scripted(t, func(_ int64, w http.ResponseWriter, r *http.Request) {
		arrived <- struct{}{}
		<-release
		service.Config.Handler.ServeHTTP(w, r)
	})
	impatient, giveUp := context.WithCancel(t.Context())
	go func() { <-arrived; giveUp() }()
	if _, err := Get(impatient, c, pinned); !errors.Is(err, context.Canceled) {
		t.Errorf("giving up gave %v", err)
	}
	const followers = 8
	var calls sync.WaitGroup
	for range followers {
		calls.Go(func() { expect(t, c, pinned, `^Compiler: g122`) })
	}
	for c.Cache.Stats().Misses <= followers {
		time.Sleep(time.Millisecond)
	}
	close(release)
	if calls.Wait(); requests.Load() != 1 {
		t.Errorf("there were %d requests", requests.Load())
	}
}

func TestABusyServiceIsAskedAgain(t *testing.T) {
	t.Parallel()
	service := explorertest.New(t)
	var refused atomic.Pointer[time.Time]
	c, requests := scripted(t, func(n int64, w http.ResponseWriter, r *http.Request) {
		switch n {
		case 0:
			refused.Store(new(time.Now()))
			w.Header().Set("Retry-After", "1")
			w.WriteHeader(http.StatusTooManyRequests)
		case 1:
			if waited := time.Since(*refused.Load()); waited < time.Second {
				t.Errorf("asked again after %v", waited)
			}
			w.WriteHeader(http.StatusBadGateway)
		default:
			service.Config.Handler.ServeHTTP(w, r)
		}
	})
	if expect(t, c, pinned, `^Compiler: g122`); requests.Load() != 3 {
		t.Errorf("there were %d requests", requests.Load())
	}
	now := time.Unix(1e9, 0)
	for header, want := range map[string]time.Duration{"": 0, "-1": 0, "soon": 0, "7": 7 * time.Second, now.Add(time.Minute).UTC().Format(http.TimeFormat): time.Minute} {
		if got := retryAfter(header, now); got != want {
			t.Errorf("Retry-After %q means %v", header, got)
		}
	}
}

func TestFaultsOfTheService(t *testing.T) {
	const page = "<html><head><title>Go\naway</title></head></html>"
	for name, test := range map[string]struct {
		status       int
		header, body string
		requests     int64
		want         string
	}{
		"down":        {503, "", page, attempts, `^Compiler: local g\+\+.*in place of g122.*HTTP 503 with the HTML page "Go away" on attempt 4\)\n`},
		"long wait":   {429, "Retry-After: 99999999999999999999", "", 1, `^Compiler: local .*HTTP 429 with an empty page`},
		"internal":    {200, "", `{"code": -1, "stderr": [{"text": "Internal Compiler Explorer error: queue"}]}`, 1, `^Compiler: local .*error: queue`},
		"broken off":  {200, "Content-Length: 99", "{", 1, `^Compiler: local .*could not be reached`},
		"forbidden":   {403, "", page, 1, `^error: .*HTTP 403 with the HTML page "Go away".*compiler "local"`},
		"portal":      {200, "", "<p>Sign in", 1, `^error: .*an HTML page instead of`},
		"refusal":     {400, "", `{"error": true, "message": "Missing source"}`, 1, `^error: .*HTTP 400 with "Missing source"`},
		"redirect":    {307, "Location: /elsewhere", "", 1, `^error: .*HTTP 307`},
		"other JSON":  {200, "", `{}`, 1, `^error: .*no compilation`},
		"huge":        {200, "", strings.Repeat(" ", maxReply+1), 1, `^error: .*limit of 32 MiB`},
		"huge, known": {200, "Content-Length: 99999999999", "", 1, `^error: .*limit of 32 MiB`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c, requests := scripted(t, func(_ int64, w http.ResponseWriter, _ *http.Request) {
				if key, value, given := strings.Cut(test.header, ": "); given {
					w.Header().Set(key, value)
				}
				w.WriteHeader(test.status)
				_, _ = io.WriteString(w, test.body)
			})
			if expect(t, c, pinned, test.want); requests.Load() != test.requests {
				t.Errorf("there were %d requests", requests.Load())
			}
		})
	}
}

func TestASilentServiceMeetsTheDeadline(t *testing.T) {
	t.Parallel()
	c, _ := scripted(t, func(_ int64, _ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	service := pt.Must(newExplorer(c))
	service.deadline = 50 * time.Millisecond
	if _, err := service.compilers(t.Context(), cxx); !errors.As(err, new(outage)) || !strings.Contains(err.Error(), "within 50ms") {
		t.Errorf("the error is %v", err)
	}
}

func TestMSVCReplies(t *testing.T) {
	t.Parallel()
	lines := func(text string) (list []map[string]string) {
		for one := range strings.SplitSeq(text, "\n") {
			list = append(list, map[string]string{"text": one})
		}
		return list
	}
	c, _ := scripted(t, func(n int64, w http.ResponseWriter, _ *http.Request) {
		pt.Check(t, json.NewEncoder(w).Encode([]map[string]any{
			{"code": 0, "stdout": lines("example.cpp\n<source>(7) : info C5002: loop not vectorized due to reason '1200'"), "asm": lines(
				"__real@40000000 DD 040000000r   ; 2\n$SG1 DB 'unused', 00H\n        ORG $+1\n\nx$ = 8\ny$ = 16\nfloat twice(float) PROC    ; twice, COMDAT\n$LN3@twice:\n" +
					"        mulss   xmm0, DWORD PTR __real@40000000\n        ret     0\nfloat twice(float) ENDP    ; twice\n\nn$ = 8\nint one(int) PROC\n        ret     0\nint one(int) ENDP")},
			{"code": 2, "stdout": lines("example.cpp\n<source>(2): error C2065: 'x': undeclared identifier")},
		}[n/2]))
	})
	expect(t, c, Request{Code: square, Function: "twice"}, `(?s)\n\n__real@40000000 DD.*\nx\$ = 8\n.*mulss.*ENDP    ; twice$`, `!unused|n\$`)
	expect(t, c, Request{Code: square, Remarks: true}, `example.cpp:7: C5002: loop not vectorized due to reason '1200'`)
	expect(t, c, Request{Code: square}, `failed.\nexample.cpp:2: error: C2065: 'x': undeclared identifier$`)
}

// TestRecordedExchanges replays what a real Compiler Explorer answered to lathe.
func TestRecordedExchanges(t *testing.T) {
	t.Parallel()
	for name, patterns := range map[string][]string{
		"listing-gcc":      {`\n\ncube\(long\):\n; 2: return x \* x \* x;\n        mov     rax, rdi\n`},
		"listing-cached":   {`cube\(long\):`, `!/app`},
		"listing-clang":    {`drain\(float const\*, int\):\n; 7: for`, `\n\.LBB0_2:\n`, `\.LCPI0_0:\n        \.long   0x3fc00000`},
		"warning-gcc":      {`\nexample.cpp:2:9: warning: unused variable ‘spare’`, `first\(int, int\):`},
		"error-gcc":        {`^error: (?s).*\nexample.cpp:2:19: error: ‘width’ was not declared in this scope$`},
		"error-clang":      {`^error: (?s).*\nexample.cpp:2:19: error: use of undeclared identifier 'width'$`},
		"bad-flag":         {`^error: (?s).*unrecognized command-line option ‘-fno-such-thing’`},
		"timeout":          {`^error: (?s).*time limit`},
		"unknown-compiler": {`^error: .*no compiler "g999"`},
		"remarks-gcc":      {`example.cpp:3: loop vectorized using 16`, `example.cpp:7: loop not vectorized: statement clobbers memory`, `!Inlin|Analysis`},
		"remarks-clang":    {`example.cpp:3: vectorized loop`, `example.cpp:5: loop not vectorized: call instruction`, `!inlined|: loop not vectorized\n`},
	} {
		type compileRequest struct {
			Source, Lang string
			Options      struct {
				UserArguments   string
				CompilerOptions struct{ ProduceOptInfo bool }
			}
		}
		var sample struct {
			Request struct {
				Path    string
				Headers map[string]string
				JSON    compileRequest
			}
			Response struct {
				Status int
				JSON   json.RawMessage
				Text   string
			}
		}
		pt.Check(t, json.Unmarshal([]byte(pt.Read(t, filepath.Join("testdata/exchanges", name+".json"))), &sample))
		recorded := sample.Request.JSON
		c, _ := scripted(t, func(_ int64, w http.ResponseWriter, r *http.Request) {
			var sent compileRequest
			if err := json.NewDecoder(r.Body).Decode(&sent); err != nil || sent != recorded || r.URL.Path != sample.Request.Path {
				t.Errorf("%s: %s got %+v (%v)", name, r.URL, sent, err)
			}
			for key, value := range sample.Request.Headers {
				if r.Header.Get(key) != value {
					t.Errorf("%s: %s is %q", name, key, r.Header.Get(key))
				}
			}
			w.WriteHeader(sample.Response.Status)
			fmt.Fprint(w, string(sample.Response.JSON), sample.Response.Text)
		})
		expect(t, c, Request{
			Code: recorded.Source, Options: recorded.Options.UserArguments, Compiler: strings.Split(sample.Request.Path, "/")[3],
			Remarks: recorded.Options.CompilerOptions.ProduceOptInfo, SourceLines: true,
		}, append(patterns, `!\x1b`)...)
	}
}

func TestListingCompilers(t *testing.T) {
	t.Parallel()
	c := newCaller(t, explorertest.New(t).URL, nil)
	found := pt.Must(List(t.Context(), c, "", "X86-64 gcc"))
	if want := []string{"g122: x86-64 gcc 12.2", "g95: x86-64 gcc 9.5", "gsnapshot: x86-64 gcc (trunk)"}; !slices.Equal(found.Remote, want) || found.Default != "g122" {
		t.Errorf("found %+v", found)
	}
	c.Env = c.Env.With(URLVariable, off)
	if found = pt.Must(List(t.Context(), c, "rust", "")); len(found.Local) != 1 || !strings.HasPrefix(found.Local[0], "rustc: rustc 1.") || found.Fault == nil {
		t.Errorf("found %+v", found)
	}

	c, _ = scripted(t, func(_ int64, w http.ResponseWriter, _ *http.Request) {
		list := []remoteCompiler{{"g9", "x86-64 gcc 9.1", "9.1", "amd64", nil}}
		for n := range 100 {
			list = append(list, remoteCompiler{fmt.Sprint("clang", n), fmt.Sprintf("x86-64 clang %d.1", n), fmt.Sprint(n, ".1"), "amd64", nil})
		}
		pt.Check(t, json.NewEncoder(w).Encode(list))
	})
	c.Env = c.Env.Without("PATH")
	if found = pt.Must(List(t.Context(), c, "c", "")); found.Omitted != 101-maxListed || !hasPrefix(found.Remote[0], "clang99:") || !hasPrefix(found.Remote[1], "g9:") {
		t.Errorf("found %+v", found)
	}
}
