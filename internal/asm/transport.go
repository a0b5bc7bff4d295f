package asm

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/http/httpproxy"
	"golang.org/x/sync/singleflight"

	"lathe/cache"
	"lathe/internal/base/buildlog"
)

const (
	// URLVariable holds the address of the service, or "off".
	URLVariable = "LATHE_GODBOLT_URL"
	defaultURL  = "https://godbolt.org"
	off         = "off"

	// serviceDeadline covers all attempts. It is above the service's own 25 s for a compilation,
	// and leaves a local compiler time before a client gives up at 60 s.
	serviceDeadline = 40 * time.Second
	connectTimeout  = 5 * time.Second
	attempts        = 4
	firstBackOff    = 200 * time.Millisecond
	maxReply        = 32 << 20

	useLocal = `pass compiler "local" to compile on this machine`
)

// outage is a failure that another compiler can make up for, as opposed to one of the request.
type outage struct{ reason string }

func (o outage) Error() string { return o.reason }

var errNotFound = errors.New("the service has no such page")

// explorer is one Compiler Explorer, as a caller reaches it.
type explorer struct {
	base *url.URL
	// proxy is nil for a direct connection.
	proxy    *url.URL
	cache    *cache.Cache
	deadline time.Duration
}

// CheckURL validates a value for URLVariable.
func CheckURL(address string) error {
	parsed, err := url.Parse(address)
	if !strings.EqualFold(address, off) && (err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" || parsed.Host == "" || parsed.RawQuery != "") {
		return errors.New("the address of Compiler Explorer must be an http or https URL without a query, or off")
	}
	return nil
}

func newExplorer(c Caller) (*explorer, error) {
	address := cmp.Or(c.Env.Get(URLVariable), defaultURL)
	if strings.EqualFold(address, off) {
		return nil, outage{"Compiler Explorer is turned off"}
	} else if err := CheckURL(address); err != nil {
		return nil, fmt.Errorf("%s: %w", URLVariable, err)
	}
	base, _ := url.Parse(strings.TrimRight(address, "/")) // It was just checked.
	either := func(name string) string { return cmp.Or(c.Env.Get(name), c.Env.Get(strings.ToLower(name))) }
	proxies := httpproxy.Config{HTTPProxy: either("HTTP_PROXY"), HTTPSProxy: either("HTTPS_PROXY"), NoProxy: either("NO_PROXY")}
	proxy, err := proxies.ProxyFunc()(base)
	return &explorer{base, proxy, c.Cache, serviceDeadline}, err
}

// String leaves out any password in the address.
func (e *explorer) String() string {
	return "Compiler Explorer at " + e.base.Host
}

var flights singleflight.Group

// ask returns the decoded reply to a GET, or to a POST if there is a body. lifetime says how long
// to keep it, with zero for not at all. Identical calls share one request, which therefore
// outlives a caller who gives up.
func ask[T any](ctx context.Context, e *explorer, kind cache.Kind[T], path string, body []byte, lifetime func(T) time.Duration) (T, error) {
	key := cache.KeyOf(e.base.String(), path, string(body))
	if reply, found := kind.Get(e.cache, key); found {
		return reply, nil
	}
	flight := flights.DoChan(fmt.Sprintf("%x %p %v", key, e.cache, e.proxy), func() (_ any, err error) {
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("asking %v failed through a fault in lathe: %v", e, cause)
			}
		}()
		content, err := e.fetch(context.WithoutCancel(ctx), path, body)
		if err != nil {
			return nil, err
		}
		var reply T
		if json.Unmarshal(content, &reply) != nil {
			return nil, fmt.Errorf("%v answered with %s instead of its API's JSON: check %s, or %s", e, summarize(content), URLVariable, useLocal)
		}
		if keep := lifetime(reply); keep > 0 {
			kind.Put(e.cache, key, reply, keep)
		}
		return reply, nil
	})
	select {
	case <-ctx.Done():
		return *new(T), ctx.Err()
	case result := <-flight:
		reply, _ := result.Val.(T)
		return reply, result.Err
	}
}

// fetch returns the body of a successful reply, trying again while the service is busy.
func (e *explorer) fetch(ctx context.Context, path string, body []byte) ([]byte, error) {
	end := time.Now().Add(e.deadline)
	ctx, cancel := context.WithDeadline(ctx, end)
	defer cancel()
	client := &http.Client{
		Transport: &http.Transport{Proxy: http.ProxyURL(e.proxy), DialContext: (&net.Dialer{Timeout: connectTimeout}).DialContext, TLSHandshakeTimeout: connectTimeout},
		// The code goes to the address that the user chose and nowhere else.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	defer client.CloseIdleConnections()
	for attempt, backOff := 1, firstBackOff; ; attempt, backOff = attempt+1, 2*backOff {
		response, content, err := e.exchange(ctx, client, path, body)
		switch {
		case err != nil && ctx.Err() != nil:
			return nil, outage{fmt.Sprintf("%v did not answer within %v", e, e.deadline)}
		case err != nil:
			return nil, outage{fmt.Sprintf("%v could not be reached: %v", e, rootCause(err))}
		case len(content) > maxReply || response.ContentLength > maxReply:
			return nil, fmt.Errorf("the reply of %v is over the limit of %d MiB: compile less code, or %s", e, maxReply>>20, useLocal)
		case response.StatusCode == http.StatusOK:
			return content, nil
		case response.StatusCode == http.StatusNotFound && (body != nil || strings.HasPrefix(path, linkPath)):
			return nil, errNotFound
		case response.StatusCode != http.StatusTooManyRequests && response.StatusCode < http.StatusInternalServerError:
			return nil, fmt.Errorf("%v answered HTTP %d with %s: check %s, or %s", e, response.StatusCode, summarize(content), URLVariable, useLocal)
		}
		wait := max(backOff+rand.N(backOff/2), retryAfter(response.Header.Get("Retry-After"), time.Now()))
		if attempt == attempts || wait >= time.Until(end) {
			return nil, outage{fmt.Sprintf("%v is unavailable: HTTP %d with %s on attempt %d", e, response.StatusCode, summarize(content), attempt)}
		}
		time.Sleep(wait)
	}
}

// exchange reads at most one byte past maxReply.
func (e *explorer) exchange(ctx context.Context, client *http.Client, path string, body []byte) (*http.Response, []byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, e.base.String()+path, bytes.NewReader(body))
	if err != nil {
		return nil, nil, err
	}
	request.Header.Set("Accept", "application/json")
	request.Header.Set("User-Agent", "lathe")
	if body != nil {
		request.Method = http.MethodPost
		request.Header.Set("Content-Type", "application/json") // With a charset, the MSVC machines refuse it.
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, nil, err
	}
	defer response.Body.Close()
	if response.ContentLength > maxReply {
		return response, nil, nil
	}
	content, err := io.ReadAll(io.LimitReader(response.Body, maxReply+1))
	return response, content, err
}

// retryAfter reads either form of the header. Anything else asks for no wait.
func retryAfter(header string, now time.Time) time.Duration {
	if seconds, err := strconv.ParseUint(header, 10, 32); err == nil || errors.Is(err, strconv.ErrRange) {
		return time.Duration(seconds) * time.Second
	} else if date, err := http.ParseTime(header); err == nil {
		return date.Sub(now)
	}
	return 0
}

func rootCause(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}

var pageTitle = regexp.MustCompile(`(?i)<title>([^<]*)`)

// summarize describes a body that is not the expected one, in a part of one line.
func summarize(content []byte) string {
	const shown = 120
	quote := func(text string) string {
		return strconv.Quote(buildlog.Clip(strings.Join(strings.Fields(text), " "), shown))
	}
	content = bytes.TrimSpace(content[:min(len(content), 64<<10)])
	var refusal struct{ Message string }
	switch title := pageTitle.FindSubmatch(content); {
	case len(content) == 0:
		return "an empty page"
	case json.Unmarshal(content, &refusal) == nil && refusal.Message != "":
		return quote(refusal.Message)
	case title != nil:
		return "the HTML page " + quote(string(title[1]))
	case content[0] == '<':
		return "an HTML page"
	default:
		return quote(string(content))
	}
}
