package container

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"gopack/internal/python/shellwords"
	"gopack/internal/value"
	"gopack/modules/podman/grammar"
)

// splitCommand returns the words of the option `command`.
func splitCommand(command any, asPeer bool) ([]string, error) {
	switch command := command.(type) {
	case nil:
		return nil, nil
	case *value.Dict:
		return nil, errors.New("command must be text or a list of words, not a mapping: quote it if it holds `: `")
	case []any:
		words := make([]string, len(command))
		for i, word := range command {
			words[i] = value.Str(word)
		}
		return words, nil
	default:
		words, err := shellwords.Split(value.Str(command))
		if err != nil && asPeer {
			// The Python module does not read quotes, so a quote that is never closed works there.
			return strings.Fields(value.Str(command)), nil
		}
		if err != nil {
			return nil, fmt.Errorf("cannot split command into words: %w; give it as a list", err)
		}
		return words, nil
	}
}

func parseArgs(args []string) (*grammar.Command, error) {
	return grammar.Parse(append([]string{"podman"}, args...))
}

// readWanted parses the task's own command line, so that it can be compared with a stored one.
func (t *task) readWanted() (err error) {
	if t.words, err = splitCommand(t.Command, t.call.AsPeer); err != nil {
		return err
	}
	args := t.createArgs("run")
	if slices.ContainsFunc(args, func(word string) bool { return strings.ContainsRune(word, 0) }) {
		return fmt.Errorf("an option of the container %s holds a NUL character, which no command line can carry", t.Name)
	}
	wanted, err := parseArgs(args)
	if err != nil {
		// This is no failure, because a newer Podman may know the flag.
		t.cmdArgsErr = err
		if wanted, err = parseArgs(slices.Concat([]string{"run"}, t.flags("run"), []string{t.Image}, t.words)); err != nil {
			return fmt.Errorf("cannot read the options of the container %s: %w", t.Name, err)
		}
	}
	if wanted.Image != t.Image || !slices.Equal(wanted.Args, t.words) || wanted.Last("name") != t.Name {
		return fmt.Errorf("cmd_args must hold whole flags with their values, a word each, and no --name; it is %s", value.Repr(t.args.Value("cmd_args")))
	}
	t.wanted = wanted
	return nil
}

// needsRun reports that `podman create` and `podman start` cannot do what the task asks.
func (t *task) needsRun() bool {
	// These flags can only come from cmd_args, as in `-dit`.
	if created, err := parseArgs(t.createArgs("create")); err == nil && slices.ContainsFunc(
		[]string{"detach", "detach-keys", "sig-proxy", "passwd"}, func(flag string) bool { return created.Values[flag] != nil }) {
		return true
	}
	return t.inForeground() || slices.ContainsFunc([]string{"passwd", "rmi", "preserve-fd", "preserve-fds"},
		func(flag string) bool { return len(t.wanted.Meaning(flag)) > 0 })
}

// describesContainer reports whether the task says more about the container than its image.
func (t *task) describesContainer() bool {
	if t.wanted == nil {
		return len(flagTable.Words(t.args)) > 0 || t.Command != nil
	}
	return len(t.wanted.Settings()) > 0 || len(t.words) > 0 || t.cmdArgsErr != nil
}

// createArgs returns the arguments of `podman run` or `podman create`.
func (t *task) createArgs(verb string) []string {
	extra := slices.DeleteFunc(slices.Clone(t.CmdArgs), func(word string) bool {
		return verb == "create" && (word == "-d" || word == "--detach")
	})
	return slices.Concat([]string{verb}, t.flags(verb), extra, []string{t.Image}, t.words)
}

func (t *task) flags(verb string) []string {
	// Only the pull gets the key. Here it would stay in the stored command, with its passphrase.
	table := flagTable.Without("decryption_key")
	if verb == "create" {
		table = table.Without("detach_keys", "sig_proxy")
		if t.Passwd {
			table = table.Without("passwd")
		}
	}
	words := append([]string{"--name", t.Name}, table.Words(t.args)...)
	if t.units.New && !t.Rm {
		// Such a unit makes its own container each time that it starts.
		words = append(words, "--rm")
	}
	if verb == "run" && len(t.Attach) == 0 {
		words = append(words, "--detach="+value.Str(t.Detach))
	}
	return words
}

// withTime adds --time, if the task gives the seconds.
func withTime(seconds string, words ...string) []string {
	if seconds != "" {
		return append(words, "--time", seconds)
	}
	return words
}

func (t *task) removeArgs(target string, force, dependents bool) []string {
	words := []string{"rm"}
	if dependents {
		words = append(words, "--depend")
	}
	if force {
		// Podman refuses --time without --force.
		words = withTime(t.DeleteTime, words...)
	}
	if t.DeleteVolumes {
		words = append(words, "--volumes")
	}
	if force {
		words = append(words, "--force")
	}
	return append(words, target)
}

func (t *task) startArgs() []string {
	if t.inForeground() {
		return slices.Concat([]string{"start", "--attach"}, flagTable.Words(t.args, "detach_keys", "sig_proxy"), []string{t.Name})
	}
	return []string{"start", t.Name}
}
