package grammar

import (
	"encoding/csv"
	"errors"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"
)

// ErrOtherCommand reports a command line that makes no container or pod, such as the API service's own.
var ErrOtherCommand = errors.New("it is not a `run`, `create` or `pod create` command")

// Command is a parsed command line.
type Command struct {
	Pod bool
	// Values holds the values of each flag as they were written, under the flag's long name.
	Values map[string][]string
	// Image and Args are the words after a container's flags.
	Image string
	Args  []string
	// Subcommand is the position in argv of `run` or `create`.
	Subcommand int
	// leading names the global flags that stood before the subcommand.
	leading []string
}

// Parse reads a whole command line, the program's name included.
func Parse(argv []string) (*Command, error) {
	if len(argv) == 0 {
		return nil, errors.New("none was recorded")
	}
	c := &Command{Values: map[string][]string{}}
	rest, err := c.readSubcommand(argv[1:])
	if err != nil {
		return nil, err
	}
	c.Subcommand = len(argv) - len(rest) - 1
	c.leading = slices.Collect(maps.Keys(c.Values))
	if rest, err = c.read(flagsOf(c.Pod), rest, c.Pod); err != nil {
		return nil, err
	}
	switch {
	case c.Pod && len(rest) > 1:
		return nil, errors.New("unexpected argument " + strconv.Quote(rest[1]))
	case c.Pod && len(rest) == 1:
		c.Values["name"] = rest
	case !c.Pod && len(rest) == 0:
		return nil, errors.New("it names no image")
	case !c.Pod:
		c.Image, c.Args = rest[0], rest[1:]
	}
	return c, nil
}

// ParseStored reads the command that Podman has stored with a container or, if pod is true, with a pod.
func ParseStored(argv []string, pod bool) (*Command, error) {
	stored, err := Parse(argv)
	if err == nil && stored.Pod != pod {
		return nil, ErrOtherCommand
	}
	return stored, err
}

// readSubcommand takes global flags and the words of the subcommand, and returns what follows.
func (c *Command) readSubcommand(words []string) ([]string, error) {
	for group := ""; ; {
		rest, err := c.read(leadingFlags(), words, false)
		switch {
		case err != nil:
			return nil, err
		case len(rest) == 0:
			return nil, ErrOtherCommand
		case rest[0] == "create" || rest[0] == "run" && group != "pod":
			c.Pod = group == "pod"
			return rest[1:], nil
		case group != "" || rest[0] != "container" && rest[0] != "pod":
			return nil, ErrOtherCommand
		}
		group, words = rest[0], rest[1:]
	}
}

func (c *Command) read(flags []flag, words []string, interspersed bool) ([]string, error) {
	parser := pflag.NewFlagSet("podman", pflag.ContinueOnError)
	parser.SetOutput(io.Discard)
	parser.SetInterspersed(interspersed)
	parser.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		return pflag.NormalizedName(LongName(name))
	})
	for i := range flags {
		added := parser.VarPF(collector{&flags[i], c}, flags[i].name, flags[i].short, "")
		if flags[i].kind == toggle {
			added.NoOptDefVal = "true"
		}
	}
	err := parser.Parse(words)
	return parser.Args(), err
}

// collector is the pflag.Value that stores a flag's values in a Command.
type collector struct {
	flag    *flag
	command *Command
}

func (collector) String() string { return "" }
func (collector) Type() string   { return "" }

func (c collector) Set(text string) error {
	values := []string{text}
	switch {
	case c.flag.kind == toggle:
		truth, err := strconv.ParseBool(text)
		if err != nil {
			return err
		}
		values[0] = strconv.FormatBool(truth)
	case c.flag.commas:
		values = splitCommas(text)
	}
	c.command.Values[c.flag.name] = append(c.command.Values[c.flag.name], values...)
	return nil
}

// splitCommas reads a list as pflag does: as one line of CSV.
func splitCommas(text string) []string {
	if fields, err := csv.NewReader(strings.NewReader(text)).Read(); err == nil {
		return fields
	}
	return []string{text}
}

// Last returns the value of a flag that takes one, or "".
func (c *Command) Last(name string) string {
	if values := c.Values[name]; len(values) > 0 {
		return values[len(values)-1]
	}
	return ""
}

// On reports whether a flag that takes no value is set.
func (c *Command) On(name string) bool { return c.Last(name) == "true" }
