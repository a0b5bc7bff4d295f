package main

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"lathe/cache"
	"lathe/daemon"
	"lathe/internal/base/home"
	lathev1 "lathe/proto/lathe/v1"
)

func cacheCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "cache", Short: "Show or empty the daemon's cache", Args: cobra.NoArgs,
		Example: "  lathe cache stats\n  lathe cache clear",
		RunE: func(*cobra.Command, []string) error {
			return errors.New("say `lathe cache stats` or `lathe cache clear`")
		},
	}
	for name, about := range map[string]string{"stats": "Show what the cache holds", "clear": "Empty the cache, which loses nothing but time"} {
		command.AddCommand(&cobra.Command{
			Use: name, Short: about, Args: cobra.NoArgs,
			RunE: action(func(command *cobra.Command, c caller, _ []string) error {
				return manageCache(command, c, name == "clear")
			}),
		})
	}
	return command
}

// manageCache works through the daemon, which holds the store's lock, or else on the store itself.
func manageCache(command *cobra.Command, c caller, empty bool) error {
	const cleared = "The cache is empty."
	out := command.OutOrStdout()
	if status, client, err := askDaemon(command.Context(), c); err == nil {
		defer client.Close()
		if !empty {
			showCache(out, status.Cache, true)
		} else if _, err = client.ClearCache(command.Context(), &lathev1.ClearCacheRequest{}); err == nil {
			fmt.Fprintln(out, cleared)
		}
		return err
	}

	state, err := home.Dir(c.env)
	if err != nil {
		return err
	}
	dir := daemon.CacheDir(state)
	if _, err := os.Stat(dir); errors.Is(err, os.ErrNotExist) {
		fmt.Fprintln(out, cleared)
		return nil
	}
	// The daemon's budget is not known here, and a smaller one would drop entries.
	store, err := cache.Open(dir, math.MaxInt64, func(message string) { fmt.Fprintln(command.ErrOrStderr(), "lathe:", message) })
	if errors.Is(err, cache.ErrInUse) {
		return fmt.Errorf("%w: if that is a daemon, give its --daemon-port", err)
	} else if err != nil {
		return err
	}
	if !empty {
		showCache(out, daemon.CacheStats(store), false)
	} else if err = store.Clear(); err == nil {
		fmt.Fprintln(out, cleared)
	}
	return errors.Join(err, store.Close())
}

func showCache(out io.Writer, stats *lathev1.CacheStats, inDaemon bool) {
	switch used := size(stats.GetDiskBytes()); {
	case !inDaemon:
		fmt.Fprintf(out, "Cache: %v on disk\n", used)
	case stats.GetDiskBudget() == 0:
		fmt.Fprintln(out, "Cache: in memory only; the daemon's log says why")
	default:
		fmt.Fprintf(out, "Cache: %v of %v on disk\n", used, size(stats.GetDiskBudget()))
	}
	for _, kind := range slices.Sorted(maps.Keys(stats.GetEntries())) {
		fmt.Fprintf(out, "  %s entries: %d\n", kind, stats.Entries[kind])
	}
	if inDaemon {
		fmt.Fprintf(out, "  in memory: %v, hits: %d, misses: %d\n", size(stats.GetMemoryBytes()), stats.GetHits(), stats.GetMisses())
	}
}

// size is a number of bytes, and the value of --cache-size.
type size int64

func (s size) String() string { return humanize.IBytes(uint64(s)) }
func (size) Type() string     { return "size" }

func (s *size) Set(text string) error {
	// The library would read 1,5GiB as 15.
	bytes, err := humanize.ParseBytes(text)
	if err != nil || strings.Contains(text, ",") || bytes < cache.MinBudget || bytes > math.MaxInt64 {
		return fmt.Errorf("give a size of at least %v, such as 500MiB or 1.5GiB", size(cache.MinBudget))
	}
	*s = size(bytes)
	return nil
}
