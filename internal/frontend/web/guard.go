package web

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
)

// TokenFile, in the user's state folder, holds the bearer token.
const TokenFile = "http.token"

// guard decides which requests reach the tools.
type guard struct {
	token string
	user  int
}

// fromUser is the key of a connection's func() bool, which says whether the user is at its other end.
type fromUser struct{}

func newGuard(home string, user int, log *log.Logger) (guard, error) {
	token, err := ensureToken(home, log)
	if err != nil {
		return guard{}, fmt.Errorf("keeping the HTTP token in %s (set LATHE_HOME to move it): %w", home, err)
	}
	return guard{token, user}, nil
}

// ensureToken makes a token if there is none, or if it is too short or others could have read it.
func ensureToken(home string, log *log.Logger) (string, error) {
	if err := os.MkdirAll(home, 0o700); err != nil {
		return "", err
	}
	lock := flock.New(filepath.Join(home, "http.lock"))
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()
	path, fresh := filepath.Join(home, TokenFile), rand.Text()
	if info, err := os.Stat(path); err == nil {
		if info.Mode().IsRegular() && info.Mode().Perm()&0o077 == 0 && int(info.Sys().(*syscall.Stat_t).Uid) == os.Geteuid() {
			if kept, _ := os.ReadFile(path); len(bytes.TrimSpace(kept)) >= len(fresh) {
				return string(bytes.TrimSpace(kept)), nil
			}
		}
		log.Printf("%s is damaged or not private to this user: making a new token", path)
		// A replacement would inherit its permissions.
		if err := os.Remove(path); err != nil {
			return "", err
		}
	}
	return fresh, renameio.WriteFile(path, []byte(fresh+"\n"), 0o600, renameio.WithStaticPermissions(0o600), renameio.WithTempDir(home))
}

func (g guard) notePeer(ctx context.Context, connection net.Conn) context.Context {
	return context.WithValue(ctx, fromUser{}, sync.OnceValue(func() bool {
		owner, known := peerOwner(connection)
		return known && owner == g.user
	}))
}

func (g guard) protect(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		status, reason := g.judge(r)
		if status == http.StatusOK {
			status, reason = readBody(w, r)
		}
		if status == http.StatusOK {
			next.ServeHTTP(w, r)
			return
		}
		if status == http.StatusUnauthorized {
			w.Header().Set("WWW-Authenticate", `Bearer realm="lathe"`)
		}
		w.Header().Set("Connection", "close") // Or the server would first wait for the body.
		refuse(w, status, "%s", reason)
	})
}

// judge looks at GET too: one that a page makes for an image would run a compiler.
func (g guard) judge(r *http.Request) (status int, reason string) {
	host := strings.ToLower((&url.URL{Host: r.Host}).Hostname())
	switch origin := r.Header.Values("Origin"); {
	case !slices.Contains([]string{"127.0.0.1", "localhost", "::1"}, host):
		return http.StatusForbidden, "the Host must be 127.0.0.1 or localhost"
	case origin != nil && !slices.Equal(origin, []string{"http://" + r.Host}),
		!slices.Contains([]string{"", "none", "same-origin"}, r.Header.Get("Sec-Fetch-Site")):
		return http.StatusForbidden, "web pages may not call lathe: use a program that sends no foreign Origin or Sec-Fetch-Site"
	case !g.hasToken(r) && !r.Context().Value(fromUser{}).(func() bool)():
		return http.StatusUnauthorized, "send the header `Authorization: Bearer TOKEN`, with the token from " + TokenFile + " in the server's LATHE_HOME"
	default:
		return http.StatusOK, ""
	}
}

func (g guard) hasToken(r *http.Request) bool {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return strings.EqualFold(scheme, "Bearer") && subtle.ConstantTimeCompare([]byte(strings.TrimSpace(token)), []byte(g.token)) == 1
}

// readBody replaces the body with a copy in memory, so that one limit and one deadline hold for every route.
func readBody(w http.ResponseWriter, r *http.Request) (status int, reason string) {
	tooLarge := fmt.Sprintf("the body is over the limit of %d MiB: put large code in a file and give file_path", maxBody>>20)
	if r.ContentLength > maxBody {
		return http.StatusRequestEntityTooLarge, tooLarge
	} else if r.ContentLength == 0 {
		return http.StatusOK, ""
	}
	connection := http.NewResponseController(w)
	_ = connection.SetReadDeadline(time.Now().Add(readTimeout)) // The server's own connections all have deadlines.
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return http.StatusRequestEntityTooLarge, tooLarge
	} else if err != nil {
		return http.StatusBadRequest, fmt.Sprintf("the body did not arrive in full within %v", readTimeout)
	}
	_ = connection.SetReadDeadline(time.Time{})
	r.Body = io.NopCloser(bytes.NewReader(body))
	return http.StatusOK, ""
}
