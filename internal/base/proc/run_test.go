package proc

import (
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

func shell(t *testing.T, script string, args ...string) Command {
	return Command{
		Path: "sh", Args: append([]string{"-c", script, "sh"}, args...),
		Dir: t.TempDir(), Env: Env{"PATH=" + os.Getenv("PATH")},
	}
}

func TestRunReportsStatusAndOutput(t *testing.T) {
	result, err := Run(t.Context(), shell(t, "echo out; echo err >&2; exit 3"))
	if err != nil || result.Code != 3 || result.Stdout != "out\n" || result.Stderr != "err\n" {
		t.Errorf("got %+v, %v", result, err)
	}
	result, err = Run(t.Context(), shell(t, "kill -SEGV $$"))
	if err != nil || !strings.Contains(result.Ending(), "segmentation fault") {
		t.Errorf("got %q, %v", result.Ending(), err)
	}
}

func TestRunInheritsNothing(t *testing.T) {
	t.Setenv("LEAK", "1")
	result, err := Run(t.Context(), Command{Path: "/usr/bin/env", Dir: "/"})
	if err != nil || strings.Contains(result.Stdout, "LEAK") {
		t.Errorf("got %q, %v", result.Stdout, err)
	}
	if _, err := Run(t.Context(), Command{Path: "sh"}); !errors.Is(err, exec.ErrNotFound) {
		t.Errorf("found sh without a PATH: %v", err)
	}
}

func TestRunKeepsTheEndOfLongOutput(t *testing.T) {
	c := shell(t, "seq 100000")
	var all strings.Builder
	c.OutputLimit, c.StdoutCopy = 13, &all
	result, err := Run(t.Context(), c)
	if err != nil || result.Stdout != "99999\n100000\n" || result.StdoutLength != int64(all.Len()) {
		t.Errorf("got %+v, %v; copied %d bytes", result, err, all.Len())
	}
}

func TestRunPassesBytesAndOnlyThreeFiles(t *testing.T) {
	c := shell(t, `printf '%s|' "$1" "$V"; cat; for n in 3 4 5 6 7 8 9; do (: >&$n) 2>/dev/null && echo "$n is open"; done; true`, "caf\xe9")
	input := strings.Repeat("\xff", 1<<20)
	c.Env, c.Stdin = append(c.Env, "V=first", "V=\xfe"), strings.NewReader(input)
	if result, err := Run(t.Context(), c); err != nil || result.Stdout != "caf\xe9|\xfe|"+input {
		t.Errorf("got %.40q…%q, %v", result.Stdout, result.Stdout[max(0, len(result.Stdout)-40):], err)
	}
}

func TestRunSaysWhyACommandCannotStart(t *testing.T) {
	c := shell(t, "true")
	c.Dir += "/gone"
	if _, err := Run(t.Context(), c); !errors.Is(err, os.ErrNotExist) || !strings.Contains(err.Error(), c.Dir) {
		t.Errorf("got %v", err)
	}
	if _, err := Run(t.Context(), shell(t, "a\x00b")); !errors.Is(err, syscall.EINVAL) {
		t.Errorf("got %v", err)
	}
}

func TestTimeoutIsAResult(t *testing.T) {
	c := shell(t, "sleep 600")
	c.Timeout = 50 * time.Millisecond
	if result, err := Run(t.Context(), c); err != nil || !result.TimedOut || result.Code != TimeoutCode {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestATimedOutScriptDoesNotSeeItsChildEnd(t *testing.T) {
	for range 10 {
		c := shell(t, "for n in 1 2 3 4 5 6 7 8; do (sleep 60; echo went on) & done; sleep 60; echo went on")
		c.Timeout = 50 * time.Millisecond
		if result, err := Run(t.Context(), c); err != nil || result.Stdout+result.Stderr != "" {
			t.Fatalf("got %+v, %v", result, err)
		}
	}
}

func TestCancelEndsTheWholeTree(t *testing.T) {
	const child = `sh -c 'echo $$ >pid.new; mv pid.new pid; exec sleep 600'`
	for name, script := range map[string]string{
		"same group":      child + " & wait",
		"own group":       "timeout 600 " + child + " & wait",
		"ignores SIGTERM": "trap '' TERM; " + child + " & wait",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := shell(t, script)
			ctx, cancel := context.WithCancel(t.Context())
			started := make(chan int, 1)
			go func() {
				defer cancel()
				for ctx.Err() == nil {
					if text, err := os.ReadFile(filepath.Join(c.Dir, "pid")); err == nil {
						pid, _ := strconv.Atoi(strings.TrimSpace(string(text)))
						started <- pid
						return
					}
					time.Sleep(5 * time.Millisecond)
				}
			}()
			if _, err := Run(ctx, c); !errors.Is(err, context.Canceled) {
				t.Fatalf("got %v", err)
			}
			if pid := <-started; Running(pid) {
				t.Errorf("process %d survived", pid)
			}
		})
	}
}

func TestQuotedWordsReachTheCommandUnchanged(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	alphabet := []rune("a1 '\"$`\\*?~;&|<>()#=!\né")
	var script, want strings.Builder
	script.WriteString("printf '[%s]'")
	for range 300 {
		word := make([]rune, random.IntN(6))
		for i := range word {
			word[i] = alphabet[random.IntN(len(alphabet))]
		}
		script.WriteString(" " + Quote(string(word)))
		want.WriteString("[" + string(word) + "]")
	}
	if result, err := Run(t.Context(), shell(t, script.String())); err != nil || result.Stdout != want.String() {
		t.Errorf("got %+v, %v; want %q", result, err, want.String())
	}
}

func TestWithLeavesTheOriginal(t *testing.T) {
	base := append(make(Env, 0, 8), "A=1", "AB=2", "A=3")
	changed := base.With("A", "4")
	if base.Get("A") != "3" || changed.Get("A") != "4" || changed.Get("AB") != "2" || len(changed) != 2 {
		t.Errorf("base %q, changed %q", base, changed)
	}
}
