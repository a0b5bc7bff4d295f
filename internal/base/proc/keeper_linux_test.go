package proc

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// runAsVictim holds a script that the test binary runs in its directory, in place of the tests.
const runAsVictim = "PROC_TEST_VICTIM"

func TestMain(m *testing.M) {
	if script := os.Getenv(runAsVictim); script != "" {
		_, err := Run(context.Background(), Command{Path: "sh", Args: []string{"-c", script}, Env: os.Environ()})
		panic(err)
	}
	os.Exit(m.Run())
}

// straggler writes its process id to the file pid, and stays.
const straggler = `#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
static void *stay(void *unused) { sleep(120); return unused; }
int main(int argc, char **argv) {
  const char *how = argc > 1 ? argv[1] : "";
  if (strstr(how, "daemon") && daemon(1, 0)) return 1;
  if (strstr(how, "stubborn")) signal(SIGTERM, SIG_IGN);
  FILE *file = fopen("pid.new", "w");
  fprintf(file, "%d", getpid());
  fclose(file);
  pthread_t thread;
  pthread_create(&thread, 0, stay, 0);
  rename("pid.new", "pid");
  if (strstr(how, "headless")) pthread_exit(0);
  pthread_join(thread, 0);
}
`

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func awaitPID(t *testing.T, dir string) (pid int) {
	t.Helper()
	eventually(t, "there is a process id", func() bool {
		text, _ := os.ReadFile(filepath.Join(dir, "pid"))
		pid, _ = strconv.Atoi(strings.TrimSpace(string(text)))
		return pid != 0
	})
	return pid
}

func exists(pid int) bool { return syscall.Kill(pid, 0) == nil }

func TestNothingOutlivesItsCommand(t *testing.T) {
	build := shell(t, "cc -pthread -x c - -o straggler")
	build.Stdin = strings.NewReader(straggler)
	if result, err := Run(t.Context(), build); err != nil || result.Code != 0 {
		t.Fatal(result, err)
	}
	// Each ending returns the straggler's process id, which must be gone by then.
	endings := map[string]func(*testing.T, string) int{
		"exit": func(t *testing.T, script string) int {
			c := shell(t, script+"until [ -e pid ]; do sleep 0.01; done")
			if result, err := Run(t.Context(), c); err != nil || result.Code != 0 {
				t.Error(result, err)
			}
			return awaitPID(t, c.Dir)
		},
		"cancel": func(t *testing.T, script string) int {
			c, ended := shell(t, script+"sleep 120"), make(chan error, 1)
			ctx, cancel := context.WithCancel(t.Context())
			go func() {
				_, err := Run(ctx, c)
				ended <- err
			}()
			pid := awaitPID(t, c.Dir)
			if cancel(); !errors.Is(<-ended, context.Canceled) {
				t.Error("the command was not cancelled")
			}
			return pid
		},
		"kill -9": func(t *testing.T, script string) int {
			victim := exec.Command("/proc/self/exe")
			victim.Dir, victim.Env = t.TempDir(), append(os.Environ(), runAsVictim+"="+script+"sleep 120")
			victim.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
			if err := victim.Start(); err != nil {
				t.Fatal(err)
			}
			pid := awaitPID(t, victim.Dir)
			_, _ = syscall.Kill(-victim.Process.Pid, syscall.SIGKILL), victim.Wait()
			eventually(t, "the straggler is gone", func() bool { return !exists(pid) })
			return pid
		},
	}
	for name, script := range map[string]string{
		"background":          "PROG >/dev/null 2>&1 & ",
		"timeout":             "timeout 120 PROG >/dev/null 2>&1 & ",
		"daemon":              "env -i PROG daemon; ",
		"ignores SIGTERM":     "PROG daemon-stubborn; ",
		"without main thread": "PROG daemon-headless; ",
	} {
		for ending, run := range endings {
			t.Run(name+"/"+ending, func(t *testing.T) {
				t.Parallel()
				if pid := run(t, strings.Replace(script, "PROG", Quote(build.Dir+"/straggler"), 1)); exists(pid) {
					t.Errorf("process %d survived", pid)
				}
			})
		}
	}
}

func TestACommandsEndSparesTheOrphansOfAnother(t *testing.T) {
	c, ended := shell(t, `(setsid sleep 120 >/dev/null 2>&1 & echo $! >pid); until [ -e done ]; do sleep 0.01; done; kill -0 $(cat pid)`), make(chan Result, 1)
	go func() {
		result, _ := Run(t.Context(), c)
		ended <- result
	}()
	pid := awaitPID(t, c.Dir)
	if _, err := Run(t.Context(), shell(t, "sleep 120 >/dev/null 2>&1 &")); err != nil || os.WriteFile(c.Dir+"/done", nil, 0o600) != nil {
		t.Fatal(err)
	}
	if result := <-ended; result.Code != 0 || exists(pid) {
		t.Errorf("got %+v", result)
	}
}

func TestKeepersAreReusedReplacedAndRetired(t *testing.T) {
	keeperOf := func() int {
		result, err := Run(t.Context(), shell(t, "echo $PPID"))
		pid, _ := strconv.Atoi(strings.TrimSpace(result.Stdout))
		if err != nil || pid <= 1 || pid == os.Getpid() {
			t.Fatal(result, err)
		}
		return pid
	}
	var killed int
	eventually(t, "a keeper runs two commands", func() bool {
		killed = keeperOf()
		return keeperOf() == killed
	})
	_ = syscall.Kill(killed, syscall.SIGKILL)
	eventually(t, "it is dead", func() bool { return !exists(killed) })
	next := keeperOf()
	eventually(t, "an idle keeper has gone", func() bool { return !exists(next) })

	c := shell(t, "timeout 120 sleep 120 & echo $! >pid; sleep 0.1; kill -9 $PPID; wait")
	if _, err := Run(t.Context(), c); err == nil || !strings.Contains(err.Error(), "was killed") {
		t.Errorf("got %v", err)
	}
	pid := awaitPID(t, c.Dir)
	eventually(t, "the session has ended", func() bool { return !Running(pid) })
}

// BenchmarkRun reports the cost of a run as a multiple of that of os/exec, with a keeper at hand and without.
func BenchmarkRun(b *testing.B) {
	var plain, warm, cold time.Duration
	timed := func(total *time.Duration, run func() error) {
		began := time.Now()
		if err := run(); err != nil {
			b.Fatal(err)
		}
		*total += time.Since(began)
	}
	kept := func() error {
		_, err := Run(b.Context(), Command{Path: "/bin/true", Dir: "/"})
		return err
	}
	for b.Loop() {
		timed(&cold, kept)
		for range 10 {
			timed(&warm, kept)
			timed(&plain, func() error {
				_, err := exec.Command("/bin/true").Output()
				return err
			})
		}
		takeIdle().dismiss()
	}
	b.ReportMetric(float64(warm)/float64(plain), "warm/exec")
	b.ReportMetric(10*float64(cold)/float64(plain), "cold/exec")
	b.ReportMetric(plain.Seconds()*100/float64(b.N), "ms/exec")
}
