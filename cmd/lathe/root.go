package main

import (
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"

	"lathe/cache"
	"lathe/forwarder"
	"lathe/internal/asm"
	"lathe/internal/base/version"
	"lathe/internal/frontend/agents"
	"lathe/internal/frontend/rpc"
	"lathe/internal/frontend/tools"
	"lathe/internal/frontend/web"
)

const portFlag, portVariable, godboltFlag = "daemon-port", "LATHE_DAEMON_PORT", "godbolt-url"

// registry is a variable so that tests can add a faulty tool.
var registry = tools.All

// rootOptions holds the flags of lathe without a command.
type rootOptions struct {
	flags *pflag.FlagSet
	// trace is silent without --verbose.
	trace *log.Logger

	daemon, http, setupAll, status, fullPath, debug bool
	version, verbose                                bool
	setup, verify                                   agentValue
	godboltURL                                      string
	port, httpPort                                  uint16
	cacheSize                                       size
	set                                             tools.Set
}

func rootCommand() *cobra.Command {
	o := &rootOptions{cacheSize: cache.DefaultBudget, set: tools.AllTools}
	root := &cobra.Command{
		Use:   "lathe",
		Short: "Find, measure and apply OpenMP parallelism in C and C++ programs",
		Long: "lathe finds the loops of a C or C++ program that can run in parallel, measures OpenMP patches\n" +
			"for them and applies those that pay. Without a command it is an MCP server on standard input\n" +
			"and output, which uses the daemon if one is running.",
		Example: "  lathe doctor                                            # is everything installed?\n" +
			"  lathe parallelize heat.c --args 200 --tune-args 2000    # the whole job\n" +
			"  lathe explain heat.c:42                                 # why is this loop sequential?\n" +
			"  lathe --setup claude_code                               # hand lathe to an agent",
		SilenceErrors: true,
		SilenceUsage:  true,
		RunE: func(command *cobra.Command, args []string) error {
			if o.readShortV(os.Args); o.version {
				fmt.Fprintln(command.OutOrStdout(), "lathe version", version.Name())
				return nil
			} else if err := o.check(); err != nil {
				return err
			}
			return action(o.run)(command, args)
		},
	}
	root.PersistentFlags().Uint16(portFlag, rpc.DefaultPort, "the daemon's port on 127.0.0.1; $"+portVariable+" changes the default")
	o.flags = root.Flags()
	o.flags.BoolVar(&o.daemon, "daemon", false, "serve all your agents from this terminal, with a lasting cache")
	o.flags.BoolVar(&o.http, "http", false, "serve the tools over HTTP, alone or with --daemon")
	o.flags.Uint16Var(&o.httpPort, "http-port", web.DefaultPort, "the HTTP server's port on 127.0.0.1")
	o.flags.StringVar(&o.godboltURL, godboltFlag, "", "the Compiler Explorer for get_assembly, or off (default: $"+asm.URLVariable+", else the public one)")
	o.flags.Var(&o.cacheSize, "cache-size", "the most that the daemon's cache takes on disk")
	o.flags.Var((*setValue)(&o.set), "tools", "what the agent is offered: all, analysis (no setup tools) or readonly")
	o.flags.Var(&o.setup, "setup", "register lathe with one of "+agents.IDs())
	o.flags.BoolVar(&o.setupAll, "setup-all", false, "register lathe with every agent that is installed")
	o.flags.BoolVar(&o.fullPath, "full-path", false, "register the lathe on PATH instead of this executable")
	o.flags.Var(&o.verify, "verify", "start an agent's entry and complete a handshake with it")
	o.flags.BoolVar(&o.status, "status", false, "show the daemon and each agent's entry")
	o.flags.BoolVar(&o.debug, "debug", false, "log each call with its arguments on standard error")
	o.flags.BoolVar(&o.verbose, "verbose", false, "say what --setup or --verify does; for a server, the same as --debug")
	o.flags.BoolVarP(&o.version, "version", "v", false, "print the version; beside --setup, --verify, --status, --daemon or --http, -v means --verbose")
	for _, flag := range []string{"setup", "verify"} {
		completeWith(root, flag, strings.Split(agents.IDs(), ", ")...)
	}
	completeWith(root, "tools", string(tools.AllTools), string(tools.AnalysisTools), string(tools.ReadOnlyTools))

	cobra.EnableCommandSorting = false
	addGroup(root, "Make a program faster:", parallelizeCommand(), analyzeCommand(), checkCommand(), tuneCommand(), measureCommand(), applyCommand(), rollbackCommand())
	addGroup(root, "Ask about it:", explainCommand(), hotspotsCommand(), patchesCommand(), depsCommand(), effectsCommand(), asmCommand(), reportCommand())
	// Left to cobra, it comes too late for it to know that the flag takes no value.
	root.InitDefaultHelpFlag()
	root.AddCommand(callCommand(), doctorCommand(), cacheCommand())
	return root
}

func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, command := range commands {
		command.GroupID = title
		root.AddCommand(command)
	}
}

// readShortV gives -v DiscoPoP's meaning beside a flag that asks for some work. pflag does not tell which spelling it met.
func (o *rootOptions) readShortV(args []string) {
	if o.version && (o.managesAgents() || o.daemon || o.http) && !slices.Contains(args, "--version") {
		o.version, o.verbose = false, true
	}
}

func (o *rootOptions) managesAgents() bool {
	return o.setup.ID != "" || o.setupAll || o.verify.ID != "" || o.status
}

// check refuses a flag that would silently do nothing.
func (o *rootOptions) check() error {
	switch {
	case o.daemon && !o.http && o.set != tools.AllTools:
		return errors.New("--tools belongs to an agent's entry, not to the daemon: give it to --setup")
	case o.daemon && !o.http && o.flags.Changed(godboltFlag):
		return errors.New("--godbolt-url belongs to an agent's entry, not to the daemon: give it to --setup")
	case !o.http && o.flags.Changed("http-port"):
		return errors.New("--http-port needs --http")
	case o.http && o.managesAgents():
		return errors.New("--http starts a server: run it apart from --setup, --verify and --status")
	case !o.daemon && o.flags.Changed("cache-size"):
		return errors.New("--cache-size needs --daemon")
	case o.fullPath && o.setup.ID == "" && !o.setupAll:
		return errors.New("--full-path needs --setup or --setup-all")
	case o.flags.Changed(godboltFlag):
		return asm.CheckURL(o.godboltURL)
	}
	return nil
}

func (o *rootOptions) run(command *cobra.Command, c caller, _ []string) error {
	ctx, out, stderr := command.Context(), command.OutOrStdout(), command.ErrOrStderr()
	o.port, o.trace = c.port, log.New(io.Discard, "", 0)
	if o.verbose {
		o.trace, o.debug = log.New(stderr, "[DEBUG] ", 0), o.debug || !o.managesAgents()
	}
	// The environment travels with every call, so the setting reaches a daemon too.
	if o.godboltURL != "" {
		c.env = c.env.With(asm.URLVariable, o.godboltURL)
	}
	switch {
	case o.status:
		o.showStatus(ctx, c, out)
		return nil
	case o.setup.ID != "":
		return o.setUp(c, []agents.Agent{o.setup.Agent}, out)
	case o.setupAll:
		return o.setUpAll(c, out)
	case o.verify.ID != "":
		return o.verifyEntry(ctx, c, o.verify.Agent, out)
	case o.http:
		return o.runHTTP(ctx, c, stderr)
	case o.daemon:
		return o.runDaemon(ctx, c, stderr, nil)
	}
	if term.IsTerminal(int(os.Stdin.Fd())) {
		fmt.Fprintln(stderr, "lathe is waiting for an MCP client on standard input. For use by hand, see `lathe --help`.")
	}
	return forwarder.Serve(ctx, forwarder.Stdio(os.Stdin, os.Stdout), o.forwarding(c, log.New(stderr, "lathe: ", 0)))
}

func (o *rootOptions) forwarding(c caller, logger *log.Logger) forwarder.Options {
	return forwarder.Options{Env: c.env, Dir: c.dir, Tools: registry(), Set: o.set, DaemonPort: o.port, Log: logger, Debug: o.debug}
}

// setValue is the value of --tools.
type setValue tools.Set

func (v *setValue) String() string { return string(*v) }
func (*setValue) Type() string     { return "set" }

func (v *setValue) Set(name string) error {
	set, err := tools.ParseSet(name)
	*v = setValue(set)
	return err
}
