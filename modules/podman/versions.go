package podman

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"gopack/modules/podman/grammar"
)

// feature is a flag, or a kind of value of a flag, that came after Podman 4.0.
type feature struct {
	major, minor int
	// flags holds long names, with spaces between them.
	flags string
	// pattern is optional. With it, only the values that match are new.
	pattern string
	// option names the task's option. It is empty where a flagTable knows that, or where only extra arguments can give the flag.
	option string
}

// The versions are those of Podman's release notes, or of the change that added the flag.

var workloadFeatures = []feature{
	{major: 4, minor: 3, flags: "dns-option"},
	{major: 4, minor: 3, flags: "userns", pattern: `^keep-id:`},
	{major: 4, minor: 5, flags: "shm-size-systemd"},
	{major: 4, minor: 5, flags: "security-opt", pattern: `^label[=:]nested$`},
	{major: 4, minor: 6, flags: "imagestore"},
	{major: 4, minor: 7, flags: "module"},
	{major: 4, minor: 7, flags: "add-host", pattern: `:host-gateway$`},
	{major: 4, minor: 7, flags: "uidmap gidmap", pattern: `[+@ug]`},
	{major: 5, minor: 0, flags: "gpus"},
	{major: 5, minor: 3, flags: "add-host", pattern: `;`},
	{major: 5, minor: 4, flags: "hosts-file no-hostname"},
	{major: 5, minor: 4, flags: "userns", pattern: `^keep-id:(.*,)?size=`},
	{major: 5, minor: 4, flags: "network", pattern: `[:,]host_interface_name=`},
	{major: 5, minor: 5, flags: "cdi-spec-dir"},
	{major: 6, minor: 0, flags: "volume", pattern: `:.*[:,]nocreate(,|$)`},
}

// pastaFeature stands apart because before it `pasta` could be the name of a network.
var pastaFeature = feature{major: 4, minor: 4, flags: "network", pattern: `^pasta(:|$)`}

var containerFeatures = []feature{
	{major: 4, minor: 1, flags: "chrootdirs passwd-entry"},
	{major: 4, minor: 3, flags: "env-merge health-on-failure"},
	{major: 4, minor: 4, flags: "decryption-key health-startup-cmd health-startup-interval health-startup-retries " +
		"health-startup-success health-startup-timeout"},
	{major: 4, minor: 5, flags: "group-entry"},
	{major: 4, minor: 7, flags: "sdnotify", pattern: `^healthy$`},
	{major: 4, minor: 7, flags: "mount", pattern: `(^|,)type=glob(,|$)`},
	{major: 4, minor: 8, flags: "rdt-class"},
	{major: 5, minor: 0, flags: "preserve-fd retry retry-delay"},
	{major: 5, minor: 0, flags: "mount", pattern: `(^|,)no-dereference(,|$)`},
	{major: 5, minor: 1, flags: "mount", pattern: `(^|,)subpath=`},
	{major: 5, minor: 3, flags: "health-log-destination health-max-log-count health-max-log-size"},
	{major: 5, minor: 4, flags: "mount", pattern: `type=volume,(.*,)?subpath=|subpath=.*,type=volume`},
	{major: 5, minor: 6, flags: "mount", pattern: `(^|,)dest=`},
	{major: 5, minor: 6, flags: "tmpfs", pattern: `[:,]noatime(,|$)`},
	{major: 5, minor: 7, flags: "cert-dir"},
	{major: 6, minor: 0, flags: "mount", pattern: `(^|,)nocreate(,|$)`},
	{major: 6, minor: 0, flags: "log-opt", pattern: `^label=`},
}

var podFeatures = []feature{
	{major: 4, minor: 2, flags: "exit-policy memory shm-size uts"},
	{major: 4, minor: 3, flags: "blkio-weight blkio-weight-device cpu-shares cpuset-mems device-write-bps memory-swap"},
	{major: 4, minor: 4, flags: "network", pattern: `^ns:`},
	{major: 4, minor: 6, flags: "restart"},
}

// commandFeatures holds the features of the other subcommands.
var commandFeatures = map[string][]feature{
	"network create": {
		{major: 4, minor: 1, flags: "ipam-driver", option: "ipam_driver"},
		{major: 4, minor: 2, flags: "opt", pattern: `^isolate=`, option: "opt.isolate"},
		{major: 4, minor: 4, flags: "dns", option: "dns"},
		{major: 4, minor: 4, flags: "opt", pattern: `^metric=`, option: "opt.metric"},
		{major: 4, minor: 5, flags: "interface-name", option: "interface_name"},
		{major: 4, minor: 5, flags: "opt", pattern: `^com\.docker\.network\.bridge\.name=`, option: "opt.bridge_name"},
		{major: 4, minor: 5, flags: "opt", pattern: `^com\.docker\.network\.driver\.mtu=`, option: "opt.driver_mtu"},
		{major: 4, minor: 6, flags: "route", option: "route"},
		{major: 4, minor: 6, flags: "ip-range", pattern: `-`, option: "ip_range"},
		{major: 4, minor: 6, flags: "opt", pattern: `^bclim=`, option: "opt.bclim"},
		{major: 4, minor: 6, flags: "opt", pattern: `^no_default_route=`, option: "opt.no_default_route"},
		{major: 4, minor: 8, flags: "opt", pattern: `^vrf=`, option: "opt.vrf"},
		{major: 5, minor: 4, flags: "opt", pattern: `^mode=(un)?managed$`, option: "opt.mode"},
		{major: 6, minor: 0, flags: "route", pattern: `(?i),(blackhole|unreachable|prohibit)(,|$)`, option: "route"},
	},
	"volume create": {
		{major: 4, minor: 3, flags: "driver", pattern: `^image$`, option: "driver"},
	},
	"secret create":    {{major: 4, minor: 3, flags: "label", option: "labels"}},
	"secret inspect":   {{major: 4, minor: 7, flags: "showsecret"}},
	"generate systemd": {{major: 4, minor: 3, flags: "e", option: "env"}},
	"pull": {
		{major: 4, minor: 4, flags: "decryption-key"},
		{major: 5, minor: 0, flags: "retry retry-delay"},
		{major: 5, minor: 6, flags: "policy"},
	},
	"push": {
		{major: 4, minor: 4, flags: "encryption-key encrypt-layer sign-by-sigstore"},
		{major: 4, minor: 6, flags: "compression-level"},
		{major: 4, minor: 7, flags: "force-compression"},
		{major: 5, minor: 0, flags: "retry retry-delay"},
		{major: 5, minor: 7, flags: "sign-by-sq-fingerprint"},
	},
	"build": {
		{major: 4, minor: 4, flags: "group-add"},
		{major: 4, minor: 7, flags: "cw layer-label"},
		{major: 5, minor: 5, flags: "inherit-labels"},
	},
}

// tmpfsSizeFeature only explains a failure, because an older Podman can do it where the store has XFS quotas.
var tmpfsSizeFeature = feature{major: 4, minor: 8, flags: "opt", pattern: `^o=(.*,)?size=`, option: "options"}

// checkFeatures fails if Podman is too old for one of the flags, and names the newest version that they need.
// It asks for the version only if a flag has a feature. table is optional, and names the options behind the flags.
func (e *engine) checkFeatures(features []feature, flags map[string][]string, table flagTable) error {
	var newest feature
	var subject string
	for _, f := range features {
		if f.major < newest.major || f.major == newest.major && f.minor <= newest.minor {
			continue
		}
		if used := f.usedIn(flags, table); used != "" {
			newest, subject = f, used
		}
	}
	if subject == "" {
		return nil
	}
	if enough, err := e.atLeast(newest.major, newest.minor); enough || err != nil {
		return err
	}
	version, _ := e.version()
	return fmt.Errorf("%s needs Podman %d.%d or later, but this host has %s", subject, newest.major, newest.minor, version)
}

// usedIn describes the first use of the feature for an error message. It returns "" if there is none.
func (f feature) usedIn(flags map[string][]string, table flagTable) string {
	for flag := range strings.FieldsSeq(f.flags) {
		for _, text := range flags[flag] {
			name := "`" + cmp.Or(f.option, table.optionFor(flag)) + "`"
			if f.pattern == "" {
				return name
			}
			if regexp.MustCompile(f.pattern).MatchString(text) {
				return fmt.Sprintf("%s with %q", name, text)
			}
		}
	}
	return ""
}

// checkWorkload fails if Podman is too old for the command that makes a container or a pod.
func (e *engine) checkWorkload(command *grammar.Command) error {
	features, table := containerFeatures, containerFlags
	if command.Pod {
		features, table = podFeatures, podFlags
	}
	if err := e.checkFeatures(slices.Concat(workloadFeatures, features), command.Values, table); err != nil {
		return err
	}
	tooOld := e.checkFeatures([]feature{pastaFeature}, command.Values, table)
	if tooOld == nil {
		return nil
	}
	if network, err := e.inspect("network", "pasta"); err != nil || network.Exists() {
		return err
	}
	return tooOld
}

// checkCommands fails if Podman is too old for one of the commands. Each begins with its subcommand.
func (e *engine) checkCommands(commands ...[]string) error {
	for _, args := range commands {
		if err := e.checkFeatures(commandFeatures[strings.Join(subcommandWords(args), " ")], flagsIn(args), nil); err != nil {
			return err
		}
	}
	return nil
}

// explain adds the version that a failed command needs to its error, if Podman is older.
// Commands that run when nothing changes use it in place of checkCommands, so that they start no more processes.
func (e *engine) explain(failure error, args []string) error {
	if !errors.As(failure, new(*podmanError)) {
		return failure
	}
	tooOld := e.checkCommands(args)
	if tooOld == nil && slices.Contains(args, "type=tmpfs") {
		tooOld = e.checkFeatures([]feature{tmpfsSizeFeature}, flagsIn(args), nil)
	}
	if tooOld == nil {
		return failure
	}
	return fmt.Errorf("%w (%w)", tooOld, failure)
}

// flagsIn returns the values of each flag in args. A flag that takes no value gets the next word, which does no harm here.
func flagsIn(args []string) map[string][]string {
	flags := map[string][]string{}
	for i, word := range args {
		if !strings.HasPrefix(word, "-") {
			continue
		}
		name, text, joined := strings.Cut(strings.TrimLeft(word, "-"), "=")
		if !joined && i+1 < len(args) {
			text = args[i+1]
		}
		flags[name] = append(flags[name], text)
	}
	return flags
}
