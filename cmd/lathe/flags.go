package main

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"lathe/internal/base/proc"
	"lathe/internal/frontend/terminal"
)

// argumentKey annotates a flag with the tool's argument that it stands for.
const argumentKey = "argument"

// toolFlags defines flags whose values go to a tool as they are.
type toolFlags struct{ *cobra.Command }

func (f toolFlags) bind(name, argument string) {
	_ = f.Flags().SetAnnotation(name, argumentKey, []string{argument}) // The caller has just defined it.
}

func (f toolFlags) text(name, argument, usage string) {
	f.Flags().String(name, "", usage)
	f.bind(name, argument)
}

func (f toolFlags) number(name, argument, usage string, least int) {
	f.Flags().Var(&numberValue{least: least}, name, usage)
	f.bind(name, argument)
}

func (f toolFlags) toggle(name, argument string, fallback bool, usage string) {
	f.Flags().Bool(name, fallback, usage)
	f.bind(name, argument)
}

func (f toolFlags) list(name, argument, usage string) {
	f.Flags().StringSlice(name, nil, usage)
	f.bind(name, argument)
}

// choice defines a flag that takes one of some words or, with several, a list of them.
func (f toolFlags) choice(name, argument, usage string, several bool, words ...string) {
	f.Flags().Var(&choiceValue{words: words, several: several}, name, usage+": "+strings.Join(words, ", "))
	f.bind(name, argument)
	completeWith(f.Command, name, words...)
}

func (f toolFlags) timeout(usage string) {
	f.Flags().Var(new(timeoutValue(time.Hour)), "timeout", usage)
	f.bind("timeout", "timeout_seconds")
}

// arguments returns what the flags that were given stand for. The tools convert text to the types that they need.
func (f toolFlags) arguments() object {
	given := object{}
	f.Flags().Visit(func(flag *pflag.Flag) {
		for _, argument := range flag.Annotations[argumentKey] {
			switch value := flag.Value.(type) {
			case pflag.SliceValue:
				given[argument] = value.GetSlice()
			case *timeoutValue:
				given[argument] = min(math.Ceil(time.Duration(*value).Seconds()), math.MaxInt32)
			default:
				given[argument] = value.String()
			}
		}
	})
	return given
}

// printer returns a Printer whose messages name a command's flags in place of a tool's arguments.
func printer(command *cobra.Command, w io.Writer, env proc.Env) *terminal.Printer {
	p := terminal.NewPrinter(w, env)
	p.Flags = map[string]string{}
	command.Flags().VisitAll(func(flag *pflag.Flag) {
		for _, argument := range flag.Annotations[argumentKey] {
			p.Flags[argument] = "--" + flag.Name
		}
	})
	return p
}

func completeWith(command *cobra.Command, flag string, words ...string) {
	// This fails only for a flag that does not exist.
	_ = command.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp))
}

type choiceValue struct {
	words, chosen []string
	several       bool
}

func (v *choiceValue) String() string { return strings.Join(v.chosen, ",") }

func (v *choiceValue) Type() string {
	if v.several {
		return "words"
	}
	return "word"
}

func (v *choiceValue) Set(text string) error {
	if !v.several {
		v.chosen = nil
	}
	for word := range strings.SplitSeq(text, ",") {
		i := slices.IndexFunc(v.words, func(known string) bool { return strings.EqualFold(known, strings.TrimSpace(word)) })
		if i < 0 || !v.several && len(v.chosen) > 0 {
			return fmt.Errorf("choose from %s", strings.Join(v.words, ", "))
		}
		v.chosen = append(v.chosen, v.words[i])
	}
	return nil
}

type numberValue struct{ least, given int }

func (v *numberValue) String() string { return strconv.Itoa(v.given) }
func (*numberValue) Type() string     { return "number" }

func (v *numberValue) Set(text string) (err error) {
	if v.given, err = strconv.Atoi(strings.TrimSpace(text)); err != nil || v.given < v.least || v.given > math.MaxInt32 {
		return fmt.Errorf("give a whole number from %d to %d", v.least, math.MaxInt32)
	}
	return nil
}

type timeoutValue time.Duration

func (v *timeoutValue) String() string { return time.Duration(*v).String() }
func (*timeoutValue) Type() string     { return "duration" }

func (v *timeoutValue) Set(text string) error {
	limit, err := time.ParseDuration(text)
	if err != nil || limit <= 0 {
		return errors.New("give a positive time with its unit, such as 90s or 10m")
	}
	*v = timeoutValue(limit)
	return nil
}
