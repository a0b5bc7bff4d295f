//go:build long

package main

import (
	"os"
	"runtime"
	"testing"

	"lathe/internal/base/proc"
	pt "lathe/internal/testutil/projecttest"
)

// checkout returns a folder with a clone of the last commit, and an environment in which Go keeps its caches.
func checkout(t *testing.T) (env proc.Env, dir string) {
	env, dir = pt.Env(t), t.TempDir()
	env = append(append(os.Environ(), env...), "FROM="+pt.Shell(t, os.Environ(), pt.Must(os.Getwd()), `printf %s "$(git rev-parse --show-toplevel)"`))
	for _, name := range []string{"GOCACHE", "GOMODCACHE", "GOENV"} {
		env = env.With(name, pt.Shell(t, os.Environ(), dir, `printf %s "$(go env `+name+`)"`))
	}
	pt.Shell(t, env, dir, `git clone -q "file://$FROM" clone`)
	return env, dir
}

// checkMainJob runs the lathe under dir/prefix, with nothing else of the project left.
func checkMainJob(t *testing.T, env proc.Env, dir string) {
	for name, content := range solver {
		pt.Write(t, dir+"/solver/"+name, content)
	}
	contains(t, pt.Shell(t, env, dir+"/solver", `PATH=$PWD/../prefix/bin:$PATH; lathe parallelize . --run ./solve --apply; lathe report -o -; cat src/main.c`),
		"Speed-up: 1.5x", "Where the time goes", "\n\t#pragma omp parallel for")
}

func TestInstallingFromAClone(t *testing.T) {
	env, dir := checkout(t)
	pt.Shell(t, env, dir, `make -C clone install PREFIX="$PWD/prefix" && rm -rf clone`)
	checkMainJob(t, env, dir)
}

func TestInstallingFromAnArchive(t *testing.T) {
	env, dir := checkout(t)
	name := "lathe-1.2.3-" + runtime.GOOS + "-" + runtime.GOARCH
	contains(t, pt.Shell(t, env, dir, `make -C clone dist VERSION=1.2.3; mv clone/dist .; rm -rf clone; cd dist; sha256sum -c SHA256SUMS`),
		"linux-amd64.tar.gz: OK", "linux-arm64.tar.gz: OK", "darwin-amd64.tar.gz: OK", "darwin-arm64.tar.gz: OK")
	contains(t, pt.Shell(t, env, dir, `tar -C dist -xzf dist/`+name+`.tar.gz; dist/`+name+`/install.sh prefix; rm -rf dist; prefix/bin/lathe --version`), "lathe version 1.2.3")
	checkMainJob(t, env, dir)
}
