package podman

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/internal/python/shellwords"
	"gopack/internal/value"
	"gopack/modules/podman/grammar"
)

// lockScope is shared by all of a user's Podman programs, since two names may lead to one store.
const lockScope = "podman"

// containerTask is what a task, or one item of podman_containers, wants of one container.
type containerTask struct {
	call   *module.Call
	args   option.Args
	result module.Result
	podman *engine

	name, state, image string
	command            []string
	// wanted is the task as a command. It is nil without an image.
	wanted *grammar.Command
	// unread, unless nil, says why wanted lacks `cmd_args`.
	unread error
	// removedEarlier names the containers that earlier items of podman_containers remove.
	removedEarlier []string
}

func newContainerTask(call *module.Call, args option.Args, result module.Result) (*containerTask, error) {
	t := &containerTask{
		call: call, args: args, result: result, podman: newEngine(call, args.String("executable")),
		name: args.String("name"), state: args.String("state"), image: args.String("image"),
	}
	reportNothingDone(result, "container")
	if _, passphrase, found := strings.Cut(args.String("decryption_key"), ":"); found {
		call.Hide(passphrase)
	}
	if t.state == "absent" {
		// A removal reads none of the settings, so it cannot be wrong about them.
		return t, nil
	}
	if err := errors.Join(checkWorkloadName("container", t.name), checkQuadletState(args), t.readOptions()); err != nil {
		return nil, err
	}
	if t.image == "" {
		return t, nil
	}
	var err error
	if t.command, err = containerCommand(args, call.AsPeer); err != nil {
		return nil, err
	}
	return t, t.readWanted()
}

// readTimes checks options that hold the seconds to wait before a kill, and allows Podman that long.
func (t *containerTask) readTimes(names ...string) error {
	for _, name := range names {
		seconds, err := strconv.Atoi(t.args.String(name))
		if t.args.String(name) != "" && err != nil {
			return fmt.Errorf("%s must be a whole number of seconds, not %q", name, t.args.String(name))
		}
		t.podman.allowStop(float64(seconds))
	}
	return nil
}

func (t *containerTask) readOptions() error {
	if err := t.readTimes("stop_time", "restart_time", "delete_time"); err != nil {
		return err
	}
	switch {
	case t.args.Float("settle_time") < 0:
		return errors.New("settle_time must not be negative")
	case strings.HasPrefix(t.image, "-"):
		return fmt.Errorf("%q cannot be an image: it begins with a dash", t.image)
	case t.image == "" && (t.state == "present" || t.state == "created") && !t.args.Bool("force_restart"):
		return fmt.Errorf("state %s needs `image` for the container %s", t.state, t.name)
	case t.state == "healthy" && t.foreground():
		return errors.New("state healthy needs a container that runs detached: remove `detach: false` and `attach`")
	}
	return nil
}

// containerCommand returns the words of `command`.
func containerCommand(args option.Args, asPeer bool) ([]string, error) {
	switch command := args.Value("command").(type) {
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
			// The Python module knows no quotes, so a lone one works there.
			return strings.Fields(value.Str(command)), nil
		}
		if err != nil {
			return nil, fmt.Errorf("cannot split command into words: %w; give it as a list", err)
		}
		return words, nil
	}
}

func (t *containerTask) readWanted() error {
	argv := t.podman.argv(t.argv("run")...)
	if slices.ContainsFunc(argv, func(word string) bool { return strings.ContainsRune(word, 0) }) {
		return fmt.Errorf("an option of the container %s holds a NUL character, which no command line can carry", t.name)
	}
	wanted, err := grammar.Parse(argv)
	if err != nil {
		// A newer Podman may know the flag.
		t.unread = err
		if wanted, err = grammar.Parse(slices.Concat([]string{"podman", "run"}, t.flags("run"), []string{t.image}, t.command)); err != nil {
			return fmt.Errorf("cannot read the options of the container %s: %w", t.name, err)
		}
	}
	if wanted.Image != t.image || !slices.Equal(wanted.Args, t.command) || wanted.Last("name") != t.name {
		return fmt.Errorf("cmd_args must hold whole flags with their values, a word each, and no --name; it is %s", value.Repr(t.args.Value("cmd_args")))
	}
	if _, password, found := strings.Cut(wanted.Last("creds"), ":"); found {
		t.call.Hide(password)
		return errors.New("--creds in cmd_args would store the password with the container: use podman_login or `authfile`")
	}
	t.wanted = wanted
	return nil
}

func (t *containerTask) foreground() bool {
	return !t.args.Bool("detach") || len(t.args.Strings("attach")) > 0
}

// needsRun reports that `podman create` and `podman start` cannot do what the task asks.
func (t *containerTask) needsRun() bool {
	created, err := grammar.Parse(t.podman.argv(t.argv("create")...))
	if err != nil {
		created = &grammar.Command{}
	}
	// Such as `-dit` in cmd_args.
	onlyForRun := slices.ContainsFunc([]string{"detach", "detach-keys", "sig-proxy", "passwd"},
		func(flag string) bool { return created.Values[flag] != nil })
	return t.foreground() || onlyForRun || slices.ContainsFunc([]string{"passwd", "rmi", "preserve-fd", "preserve-fds"},
		func(flag string) bool { return len(t.wanted.Meaning(flag)) > 0 })
}

// argv returns the arguments of `podman run` or `podman create`.
func (t *containerTask) argv(verb string) []string {
	extra := slices.DeleteFunc(t.args.Strings("cmd_args"), func(word string) bool {
		return verb == "create" && (word == "-d" || word == "--detach")
	})
	return slices.Concat([]string{verb}, t.flags(verb), extra, []string{t.image}, t.command)
}

func (t *containerTask) flags(verb string) []string {
	// The key is for the pull alone: it would stay in the stored command, passphrase and all.
	table := containerFlags.without("decryption_key")
	if verb == "create" {
		table = table.without("detach_keys", "sig_proxy")
		if t.args.Bool("passwd") {
			table = table.without("passwd")
		}
	}
	words := append([]string{"--name", t.name}, table.words(t.args)...)
	if t.args.Sub("generate_systemd").Bool("new") && !t.args.Bool("rm") {
		// Such a unit makes its own container each time that it starts.
		words = append(words, "--rm")
	}
	if verb == "run" && len(t.args.Strings("attach")) == 0 {
		words = append(words, "--detach="+value.Str(t.args.Bool("detach")))
	}
	return words
}

// describesContainer reports whether the task says more about the container than its image.
func (t *containerTask) describesContainer() bool {
	if t.wanted == nil {
		return len(containerFlags.words(t.args)) > 0 || t.args.Has("command")
	}
	return len(t.wanted.Settings()) > 0 || len(t.command) > 0 || t.unread != nil
}

// timed adds the option's value, if it has one, as --time.
func (t *containerTask) timed(option string, words ...string) []string {
	if seconds := t.args.String(option); seconds != "" {
		return append(words, "--time", seconds)
	}
	return words
}

func (t *containerTask) removeArgs(target string, force, dependents bool) []string {
	words := []string{"rm"}
	if dependents {
		words = append(words, "--depend")
	}
	if force {
		// Podman refuses --time without --force.
		words = t.timed("delete_time", words...)
	}
	if t.args.Bool("delete_volumes") {
		words = append(words, "--volumes")
	}
	if force {
		words = append(words, "--force")
	}
	return append(words, target)
}

func (t *containerTask) startArgs() []string {
	if t.foreground() {
		return slices.Concat([]string{"start", "--attach"}, containerFlags.words(t.args, "detach_keys", "sig_proxy"), []string{t.name})
	}
	return []string{"start", t.name}
}

// checkPull fails if Podman is too old for the options of the pull.
func (t *containerTask) checkPull() error {
	return t.podman.checkFeatures(commandFeatures["pull"], flagsIn(t.pullArgs()), containerFlags)
}

func (t *containerTask) pullArgs() []string {
	flags := containerFlags.words(t.args, "arch", "authfile", "decryption_key", "os", "platform", "retry", "retry_delay", "tls_verify", "variant")
	for _, name := range []string{"arch", "authfile", "cert-dir", "os", "platform", "tls-verify", "variant"} {
		if text := t.wanted.Last(name); text != "" && !slices.ContainsFunc(flags, func(word string) bool { return strings.HasPrefix(word, "--"+name) }) {
			flags = append(flags, "--"+name+"="+text) // from cmd_args
		}
	}
	return slices.Concat([]string{"image", "pull", "--quiet"}, flags, []string{t.image})
}
