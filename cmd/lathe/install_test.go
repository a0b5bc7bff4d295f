package main

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"

	pt "lathe/internal/testutil/projecttest"
)

func TestInstallingAndItsUnit(t *testing.T) {
	t.Parallel()
	s := newSite(t, pt.Env(t).With(asLathe, "1"), t.TempDir())
	home := s.env.Get("HOME")
	pt.Shell(t, s.env.With("TO", s.dir).With("LATHE", s.executable), pt.Must(os.Getwd()), `cp ../../packaging/{install.sh,lathe.service} "$LATHE" "$TO"; mv "$TO/${LATHE##*/}" "$TO/lathe"`)
	contains(t, pt.Shell(t, s.env, s.dir, `PREFIX='~/my 100% & more/' ./install.sh`), "is not on PATH")
	contains(t, pt.Shell(t, s.env, s.dir, `DESTDIR=stage ./install.sh /usr && cat stage/usr/share/systemd/user/lathe.service`), `ExecStart="/usr/bin/lathe" --daemon`)

	prefix := home + "/my 100% & more"
	contains(t, pt.Read(t, prefix+"/share/zsh/site-functions/_lathe"), "#compdef lathe")
	line := regexp.MustCompile(`(?m)^ExecStart=(.*)$`).FindStringSubmatch(pt.Read(t, prefix+"/share/systemd/user/lathe.service"))[1]
	contains(t, line, "100%% &")
	command := pt.Must(shellquote.Split(strings.ReplaceAll(line, "%%", "%")))
	s.executable = command[0]
	s.startDaemon(command[1:]...)
	pt.Shell(t, s.env.With("PREFIX", prefix), s.dir, `./install.sh && ./install.sh --uninstall`) // Over the running one.
	if left := pt.Files(t, prefix); len(left) > 0 {
		t.Errorf("%d files are left", len(left))
	}
}
