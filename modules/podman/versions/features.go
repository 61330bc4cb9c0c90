package versions

import "slices"

// Feature is a flag, or a kind of value of a flag, that came after Podman 4.0.
type Feature struct {
	Major, Minor int
	// Flags holds long names, with spaces between them.
	Flags string
	// Pattern is optional. With it, only the values that match are new.
	Pattern string
	// Option names the task's option. It is empty where a flags.Table knows that, or where only extra arguments can give the flag.
	Option string
}

// The versions are those of Podman's release notes, or of the change that added the flag.

var workloadFeatures = []Feature{
	{Major: 4, Minor: 3, Flags: "dns-option"},
	{Major: 4, Minor: 3, Flags: "userns", Pattern: `^keep-id:`},
	{Major: 4, Minor: 5, Flags: "shm-size-systemd"},
	{Major: 4, Minor: 5, Flags: "security-opt", Pattern: `^label[=:]nested$`},
	{Major: 4, Minor: 6, Flags: "imagestore"},
	{Major: 4, Minor: 7, Flags: "module"},
	{Major: 4, Minor: 7, Flags: "add-host", Pattern: `:host-gateway$`},
	{Major: 4, Minor: 7, Flags: "uidmap gidmap", Pattern: `[+@ug]`},
	{Major: 5, Minor: 0, Flags: "gpus"},
	{Major: 5, Minor: 3, Flags: "add-host", Pattern: `;`},
	{Major: 5, Minor: 4, Flags: "hosts-file no-hostname"},
	{Major: 5, Minor: 4, Flags: "userns", Pattern: `^keep-id:(.*,)?size=`},
	{Major: 5, Minor: 4, Flags: "network", Pattern: `[:,]host_interface_name=`},
	{Major: 5, Minor: 5, Flags: "cdi-spec-dir"},
	{Major: 6, Minor: 0, Flags: "volume", Pattern: `:.*[:,]nocreate(,|$)`},
}

// pastaFeature is checked separately, because in an older Podman `pasta` could be the name of a network.
var pastaFeature = Feature{Major: 4, Minor: 4, Flags: "network", Pattern: `^pasta(:|$)`}

var containerFeatures = []Feature{
	{Major: 4, Minor: 1, Flags: "chrootdirs passwd-entry"},
	{Major: 4, Minor: 3, Flags: "env-merge health-on-failure"},
	{Major: 4, Minor: 4, Flags: "decryption-key health-startup-cmd health-startup-interval health-startup-retries " +
		"health-startup-success health-startup-timeout"},
	{Major: 4, Minor: 5, Flags: "group-entry"},
	{Major: 4, Minor: 7, Flags: "sdnotify", Pattern: `^healthy$`},
	{Major: 4, Minor: 7, Flags: "mount", Pattern: `(^|,)type=glob(,|$)`},
	{Major: 4, Minor: 8, Flags: "rdt-class"},
	{Major: 5, Minor: 0, Flags: "preserve-fd retry retry-delay"},
	{Major: 5, Minor: 0, Flags: "mount", Pattern: `(^|,)no-dereference(,|$)`},
	{Major: 5, Minor: 1, Flags: "mount", Pattern: `(^|,)subpath=`},
	{Major: 5, Minor: 3, Flags: "health-log-destination health-max-log-count health-max-log-size"},
	{Major: 5, Minor: 4, Flags: "mount", Pattern: `type=volume,(.*,)?subpath=|subpath=.*,type=volume`},
	{Major: 5, Minor: 6, Flags: "mount", Pattern: `(^|,)dest=`},
	{Major: 5, Minor: 6, Flags: "tmpfs", Pattern: `[:,]noatime(,|$)`},
	{Major: 5, Minor: 7, Flags: "cert-dir"},
	{Major: 6, Minor: 0, Flags: "mount", Pattern: `(^|,)nocreate(,|$)`},
	{Major: 6, Minor: 0, Flags: "log-opt", Pattern: `^label=`},
}

var podFeatures = []Feature{
	{Major: 4, Minor: 2, Flags: "exit-policy memory shm-size uts"},
	{Major: 4, Minor: 3, Flags: "blkio-weight blkio-weight-device cpu-shares cpuset-mems device-write-bps memory-swap"},
	{Major: 4, Minor: 4, Flags: "network", Pattern: `^ns:`},
	{Major: 4, Minor: 6, Flags: "restart"},
}

// commandFeatures holds the features of each subcommand.
var commandFeatures = map[string][]Feature{
	"run":        slices.Concat(workloadFeatures, containerFeatures),
	"pod create": slices.Concat(workloadFeatures, podFeatures),
	"network create": {
		{Major: 4, Minor: 1, Flags: "ipam-driver", Option: "ipam_driver"},
		{Major: 4, Minor: 2, Flags: "opt", Pattern: `^isolate=`, Option: "opt.isolate"},
		{Major: 4, Minor: 4, Flags: "dns", Option: "dns"},
		{Major: 4, Minor: 4, Flags: "opt", Pattern: `^metric=`, Option: "opt.metric"},
		{Major: 4, Minor: 5, Flags: "interface-name", Option: "interface_name"},
		{Major: 4, Minor: 5, Flags: "opt", Pattern: `^com\.docker\.network\.bridge\.name=`, Option: "opt.bridge_name"},
		{Major: 4, Minor: 5, Flags: "opt", Pattern: `^com\.docker\.network\.driver\.mtu=`, Option: "opt.driver_mtu"},
		{Major: 4, Minor: 6, Flags: "route", Option: "route"},
		{Major: 4, Minor: 6, Flags: "ip-range", Pattern: `-`, Option: "ip_range"},
		{Major: 4, Minor: 6, Flags: "opt", Pattern: `^bclim=`, Option: "opt.bclim"},
		{Major: 4, Minor: 6, Flags: "opt", Pattern: `^no_default_route=`, Option: "opt.no_default_route"},
		{Major: 4, Minor: 8, Flags: "opt", Pattern: `^vrf=`, Option: "opt.vrf"},
		{Major: 5, Minor: 4, Flags: "opt", Pattern: `^mode=(un)?managed$`, Option: "opt.mode"},
		{Major: 6, Minor: 0, Flags: "route", Pattern: `(?i),(blackhole|unreachable|prohibit)(,|$)`, Option: "route"},
	},
	"volume create": {
		{Major: 4, Minor: 3, Flags: "driver", Pattern: `^image$`, Option: "driver"},
	},
	"secret create":    {{Major: 4, Minor: 3, Flags: "label", Option: "labels"}},
	"generate systemd": {{Major: 4, Minor: 3, Flags: "e", Option: "env"}},
	"pull": {
		{Major: 4, Minor: 4, Flags: "decryption-key"},
		{Major: 5, Minor: 0, Flags: "retry retry-delay"},
		{Major: 5, Minor: 6, Flags: "policy"},
	},
	"push": {
		{Major: 4, Minor: 4, Flags: "encryption-key encrypt-layer sign-by-sigstore"},
		{Major: 4, Minor: 6, Flags: "compression-level"},
		{Major: 4, Minor: 7, Flags: "force-compression"},
		{Major: 5, Minor: 0, Flags: "retry retry-delay"},
		{Major: 5, Minor: 7, Flags: "sign-by-sq-fingerprint"},
	},
	"build": {
		{Major: 4, Minor: 4, Flags: "group-add"},
		{Major: 4, Minor: 7, Flags: "cw layer-label"},
		{Major: 5, Minor: 5, Flags: "inherit-labels"},
	},
}

// tmpfsSizeFeature only explains a failure, because an older Podman can do it where the store has XFS quotas.
var tmpfsSizeFeature = Feature{Major: 4, Minor: 8, Flags: "opt", Pattern: `^o=(.*,)?size=`, Option: "options"}
