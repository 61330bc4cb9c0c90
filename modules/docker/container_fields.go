package docker

import (
	"github.com/tidwall/gjson"

	"gopack/internal/option"
)

// field is one property of a container: its option, its place in the API, and how two values compare.
type field struct {
	option.Option
	// path is where inspect shows it. A request has the same shape, with Config's keys at the top.
	path string
	// build turns the option's value into the API's, or nil for none. Without it, the value is sent as it is.
	build func(t *containerTask, v any) (any, error)
	// with names a second option that feeds the field, which is then built if either is given.
	with string
	// entries makes the field a set or a mapping. Without it, the field is one value.
	entries func(gjson.Result) entries
	// normalize is optional. It gives values that mean the same one spelling. The default is plain.
	normalize func(gjson.Result) string
	traits    trait
	// since is the first version of the API that has the field, if that is later than 1.40.
	since string
	// support is the flag of `docker info`, or a part of its warning, that tells if the kernel lacks this limit.
	support string
}

type trait int

const (
	// fromImage: the image supplies a value, or further entries.
	fromImage trait = 1 << iota
	// fromDaemon: the daemon may fill it in, so nothing is expected of it when the task leaves it out.
	fromDaemon
	// live: it can be changed without replacing the container.
	live
	// ordered: it is a list whose order matters.
	ordered
	// secondRow: the row before declares the option, which feeds two fields.
	secondRow
)

func (f *field) is(t trait) bool { return f.traits&t != 0 }

func fieldOptions() (table option.Table) {
	for _, f := range containerFields {
		if !f.is(secondRow) {
			f.Forwarded = true
			table = append(table, f.Option)
		}
	}
	return table
}

func typed(kind option.Type, name, doc string, aliases ...string) option.Option {
	return option.Option{Name: name, Type: kind, Doc: doc, Aliases: aliases}
}

func text(name, doc string) option.Option   { return typed(option.Str, name, doc) }
func flag(name, doc string) option.Option   { return typed(option.Bool, name, doc) }
func number(name, doc string) option.Option { return typed(option.Int, name, doc) }
func dict(name, doc string) option.Option   { return typed(option.Dict, name, doc) }

func choice(name, doc string, choices ...string) option.Option {
	return option.Option{Name: name, Doc: doc, Choices: choices}
}

func list(name, doc string, aliases ...string) option.Option {
	return option.Option{Name: name, Type: option.List, Elements: option.Str, Doc: doc, Aliases: aliases}
}

func records(name, doc string, keys ...option.Option) option.Option {
	return option.Option{Name: name, Type: option.List, Elements: option.Dict, Doc: doc, Options: keys}
}

func required(o option.Option) option.Option {
	o.Required = true
	return o
}

func throttle(name, what string, rate option.Type, path, support string) field {
	return field{
		Option: records(name, "Limits on the "+what+" a second.",
			required(text("path", "The device.")), required(typed(rate, "rate", "The most "+what+" a second."))),
		path: path, build: buildThrottles, entries: set, support: support,
	}
}

var containerFields = []field{
	// The process.
	{Option: typed(option.Raw, "command", "The command: a list, or text that is split as a shell would."),
		path: "Config.Cmd", build: buildWords, traits: ordered | fromImage},
	{Option: list("entrypoint", "The program, and first arguments, that `command` is given to."),
		path: "Config.Entrypoint", build: buildEntrypoint, normalize: normalizeEntrypoint, traits: ordered | fromImage},
	{Option: dict("env", "Environment variables. Their values must be text."),
		path: "Config.Env", with: "env_file", build: buildEnv, entries: setOf(splitAt("=")), traits: fromImage},
	{Option: typed(option.Path, "env_file", "A file on the host of `NAME=value` lines. `env` wins over it.")},
	{Option: dict("labels", "Labels."), path: "Config.Labels", build: buildLabels, entries: mapping, traits: fromImage},
	{Option: text("user", "The user to run as: `USER` or `USER:GROUP`."), path: "Config.User", traits: fromImage},
	{Option: list("groups", "Further groups for the process."), path: "HostConfig.GroupAdd", entries: set},
	{Option: text("working_dir", "The working directory."), path: "Config.WorkingDir", normalize: normalizePath, traits: fromImage},
	{Option: text("hostname", "The host name."), path: "Config.Hostname", traits: fromDaemon},
	{Option: text("domainname", "The domain name."), path: "Config.Domainname"},
	{Option: flag("init", "Run Docker's small init as the first process."), path: "HostConfig.Init"},
	{Option: flag("tty", "Give the process a terminal."), path: "Config.Tty"},
	{Option: flag("interactive", "Keep standard input open."), path: "Config.OpenStdin"},
	{Option: flag("detach", "If false, wait for the container to end, return its output, and fail unless its status is 0."),
		path: "Config.AttachStdout", build: buildAttached, traits: fromDaemon},
	{Option: flag("auto_remove", "Have Docker remove the container when it ends."), path: "HostConfig.AutoRemove"},
	{Option: text("runtime", "The OCI runtime."), path: "HostConfig.Runtime", traits: fromDaemon},

	// Ports, networks and DNS.
	{Option: list("published_ports", "Ports to publish, as `[[ADDRESS:]HOST_PORT:]PORT[/PROTOCOL]`. A port may be a range.", "ports"),
		path: "HostConfig.PortBindings", build: buildBindings, entries: bindingEntries},
	{Option: list("exposed_ports", "Ports to declare without publishing them.", "exposed", "expose"),
		path: "Config.ExposedPorts", with: "published_ports", build: buildExposed, entries: exposedEntries, traits: fromImage},
	{Option: flag("publish_all_ports", "Publish each exposed port on a free port of the host."), path: "HostConfig.PublishAllPorts"},
	{Option: text("network_mode", "`bridge`, `host`, `none`, `container:NAME`, or a network's name."),
		path: "HostConfig.NetworkMode", build: buildNamespace, normalize: normalizeNetworkMode},
	{Option: records("networks", "Networks to join. It leaves others only if its comparison is `strict`.",
		required(text("name", "The network's name.")),
		text("ipv4_address", "A fixed IPv4 address."),
		text("ipv6_address", "A fixed IPv6 address."),
		list("aliases", "Further names for the container on this network."),
		list("links", "Containers to know by another name, as `NAME:ALIAS`."),
		text("mac_address", "The interface's MAC address. Needs API 1.44."),
		dict("driver_opts", "Options for the network's driver."),
		number("gw_priority", "The network with the highest one is the default route. Needs API 1.48."),
	), entries: set},
	{Option: text("mac_address", "The MAC address on the first network."), path: "Config.MacAddress", build: buildMAC, normalize: normalizeMAC, traits: fromDaemon},
	{Option: list("links", "Containers on the default bridge to link to, as `NAME[:ALIAS]`."), path: "HostConfig.Links", entries: setOf(splitLink)},
	{Option: list("dns_servers", "Name servers."), path: "HostConfig.Dns", normalize: normalizeAddresses, traits: ordered},
	{Option: list("dns_search_domains", "Domains to search."), path: "HostConfig.DnsSearch", traits: ordered},
	{Option: list("dns_opts", "Options for the resolver."), path: "HostConfig.DnsOptions", entries: set},
	{Option: dict("etc_hosts", "Addresses, by name, to add to `/etc/hosts`."), path: "HostConfig.ExtraHosts", build: buildHosts, entries: set},

	// Storage and devices.
	{Option: list("volumes", "Mounts, as `HOST_PATH:PATH[:MODES]`, `VOLUME:PATH[:MODES]`, or `PATH` for an anonymous volume."),
		path: "HostConfig.Binds", build: buildBinds, entries: setOf(splitBind)},
	{Option: option.Option{Name: "volumes"}, path: "Config.Volumes", build: buildAnonymous, entries: mapping, traits: secondRow | fromImage},
	{Option: records("mounts", "Mounts, spelt out.",
		required(text("target", "The path in the container.")),
		text("source", "The volume's name, or the path on the host."),
		option.Option{Name: "type", Default: "volume", Choices: []string{"bind", "volume", "tmpfs", "npipe", "cluster", "image"},
			Doc: "The kind of mount. `cluster` needs API 1.42, and `image` 1.48."},
		flag("read_only", "Refuse writes."),
		choice("consistency", "How closely Docker Desktop keeps both sides in step.", "default", "consistent", "cached", "delegated"),
		choice("propagation", "For a bind, how later mounts spread.", "private", "rprivate", "shared", "rshared", "slave", "rslave"),
		flag("non_recursive", "For a bind, leave out the mounts below it."),
		flag("create_mountpoint", "For a bind, make `source` if it is missing. Needs API 1.42."),
		flag("read_only_non_recursive", "For a bind, leave the mounts below it writable. Needs API 1.44."),
		flag("read_only_force_recursive", "For a bind, fail unless the mounts below it can be read-only. Needs API 1.44."),
		flag("no_copy", "For a volume, do not fill it from the image."),
		dict("labels", "For a volume, its labels."),
		text("volume_driver", "For a volume, its driver."),
		dict("volume_options", "For a volume, options for its driver."),
		text("subpath", "For a volume or an image, the folder in it to mount. Needs API 1.45."),
		text("tmpfs_size", "For a tmpfs, its size, such as `64M`."),
		text("tmpfs_mode", "For a tmpfs, its mode in octal."),
		records("tmpfs_options", "For a tmpfs, further mount options, each a mapping of one name to text or to null. Needs API 1.46."),
	), path: "HostConfig.Mounts", build: buildMounts, entries: setOf(keyedBy("Target"))},
	{Option: list("tmpfs", "Folders to keep in memory, as `PATH[:OPTIONS]`."), path: "HostConfig.Tmpfs", build: buildTmpfs, entries: mapping},
	{Option: list("volumes_from", "Containers whose volumes to mount."), path: "HostConfig.VolumesFrom", entries: set},
	{Option: text("volume_driver", "The driver for volumes that the container brings about."), path: "HostConfig.VolumeDriver"},
	{Option: dict("storage_opts", "Options for the storage driver."), path: "HostConfig.StorageOpt", build: buildTexts, entries: mapping},
	{Option: flag("read_only", "Make the root file system read-only."), path: "HostConfig.ReadonlyRootfs"},
	{Option: text("shm_size", "The size of `/dev/shm`, such as `1G`."), path: "HostConfig.ShmSize", build: buildSize, normalize: normalizeShmSize, traits: fromDaemon},
	{Option: list("devices", "Devices to pass in, as `HOST_PATH[:PATH][:PERMISSIONS]`."),
		path: "HostConfig.Devices", build: buildDevices, entries: setOf(keyedBy("PathInContainer"))},
	{Option: list("device_cgroup_rules", "Rules such as `c 10:229 rwm` for further devices to allow."), path: "HostConfig.DeviceCgroupRules", traits: ordered},
	{Option: records("device_requests", "Devices, such as GPUs, to ask a driver for.",
		text("driver", "The driver."),
		number("count", "How many. -1 is all."),
		list("device_ids", "Which ones."),
		option.Option{Name: "capabilities", Type: option.List, Elements: option.List, Doc: "Lists of capabilities. A device must have all of one list."},
		dict("options", "Options for the driver."),
	), path: "HostConfig.DeviceRequests", build: buildDeviceRequests, entries: set},

	// Security, namespaces and cgroups.
	{Option: flag("privileged", "Give the container all capabilities and devices."), path: "HostConfig.Privileged"},
	{Option: list("capabilities", "Capabilities to add."), path: "HostConfig.CapAdd", entries: setOf(splitCapability)},
	{Option: list("cap_drop", "Capabilities to take away."), path: "HostConfig.CapDrop", entries: setOf(splitCapability)},
	{Option: list("security_opts", "Options such as `seccomp=unconfined`."), path: "HostConfig.SecurityOpt", entries: securityEntries},
	{Option: dict("sysctls", "Kernel settings for the container's namespaces."), path: "HostConfig.Sysctls", build: buildTexts, entries: mapping},
	{Option: text("ipc_mode", "The IPC namespace: `private`, `shareable`, `host` or `container:NAME`."),
		path: "HostConfig.IpcMode", build: buildNamespace, traits: fromDaemon},
	{Option: text("pid_mode", "The PID namespace: `host` or `container:NAME`."), path: "HostConfig.PidMode", build: buildNamespace},
	{Option: text("uts", "`host` shares the host's name."), path: "HostConfig.UTSMode"},
	{Option: text("userns_mode", "`host` opts out of the daemon's remapping of users."), path: "HostConfig.UsernsMode"},
	{Option: choice("cgroupns_mode", "The cgroup namespace. Needs API 1.41.", "private", "host"),
		path: "HostConfig.CgroupnsMode", since: "1.41", traits: fromDaemon},
	{Option: text("cgroup_parent", "The cgroup to run under."), path: "HostConfig.CgroupParent"},

	// Limits.
	{Option: text("memory", "The most memory, such as `512M`. 0 is no limit."),
		path: "HostConfig.Memory", build: buildSize, traits: live, support: "MemoryLimit"},
	{Option: text("memory_reservation", "The memory to be squeezed down to when the host runs short."),
		path: "HostConfig.MemoryReservation", build: buildSize, traits: live, support: "MemoryLimit"},
	{Option: text("memory_swap", "The most memory and swap together, or `unlimited`."),
		path: "HostConfig.MemorySwap", build: buildSwap, traits: live | fromDaemon, support: "SwapLimit"},
	{Option: number("memory_swappiness", "How readily to swap, from 0 to 100."),
		path: "HostConfig.MemorySwappiness", normalize: normalizeWithZero, support: "OomKillDisable"},
	{Option: flag("oom_killer", "If true, the kernel does not kill the container when it is out of memory."),
		path: "HostConfig.OomKillDisable", support: "OomKillDisable"},
	{Option: number("oom_score_adj", "How likely it is to be killed for memory, from -1000 to 1000."), path: "HostConfig.OomScoreAdj"},
	{Option: typed(option.Float, "cpus", "How many CPUs' worth of time it may use."), path: "HostConfig.NanoCpus", build: buildCPUs, traits: live},
	{Option: number("cpu_period", "The scheduler's period, in microseconds."), path: "HostConfig.CpuPeriod", traits: live, support: "CpuCfsPeriod"},
	{Option: number("cpu_quota", "Microseconds of CPU in each period."), path: "HostConfig.CpuQuota", traits: live, support: "CpuCfsQuota"},
	{Option: number("cpu_shares", "Its weight when CPUs are contended."), path: "HostConfig.CpuShares", traits: live, support: "CPUShares"},
	{Option: text("cpuset_cpus", "The CPUs that it may use, such as `0-2`."), path: "HostConfig.CpusetCpus", traits: live, support: "CPUSet"},
	{Option: text("cpuset_mems", "The memory nodes that it may use."), path: "HostConfig.CpusetMems", traits: live, support: "CPUSet"},
	{Option: number("pids_limit", "The most processes. -1 is no limit."), path: "HostConfig.PidsLimit", normalize: normalizePositive, support: "PidsLimit"},
	{Option: number("blkio_weight", "Its weight when disks are contended, from 10 to 1000."), path: "HostConfig.BlkioWeight", traits: live, support: "weight support"},
	throttle("device_read_bps", "bytes read", option.Str, "HostConfig.BlkioDeviceReadBps", "rbps|read_bps"),
	throttle("device_write_bps", "bytes written", option.Str, "HostConfig.BlkioDeviceWriteBps", "wbps|write_bps"),
	throttle("device_read_iops", "reads", option.Int, "HostConfig.BlkioDeviceReadIOps", "riops|read_iops"),
	throttle("device_write_iops", "writes", option.Int, "HostConfig.BlkioDeviceWriteIOps", "wiops|write_iops"),
	{Option: list("ulimits", "Resource limits, as `NAME:SOFT[:HARD]`."),
		path: "HostConfig.Ulimits", build: buildUlimits, entries: setOf(keyedBy("Name")), traits: fromDaemon},

	// Restarting, stopping, logging and health.
	{Option: choice("restart_policy", "When Docker starts the container again.", "no", "on-failure", "always", "unless-stopped"),
		path: "HostConfig.RestartPolicy.Name", normalize: normalizeRestartPolicy, traits: live},
	{Option: number("restart_retries", "How often `on-failure` tries."), path: "HostConfig.RestartPolicy.MaximumRetryCount", traits: live},
	{Option: text("stop_signal", "The signal that asks the container to stop."), path: "Config.StopSignal", normalize: normalizeSignal, traits: fromImage},
	{Option: number("stop_timeout", "Seconds from the stop signal to the kill."), path: "Config.StopTimeout", normalize: normalizeWithZero},
	{Option: text("log_driver", "Where the container's output goes."), path: "HostConfig.LogConfig.Type", traits: fromDaemon},
	{Option: typed(option.Dict, "log_options", "Options for `log_driver`.", "log_opt"),
		path: "HostConfig.LogConfig.Config", build: buildTexts, entries: mapping, traits: fromDaemon},
	{Option: option.Option{Name: "healthcheck", Type: option.Dict, Doc: "How Docker tells that the container works.", Options: option.Table{
		typed(option.Raw, "test", "A shell command, or a list that begins with `CMD`, `CMD-SHELL` or `NONE`. Unset, the check is turned off."),
		{Name: "test_cli_compatible", Type: option.Bool, Default: false, Doc: "With no `test`, keep the image's."},
		text("interval", "The time between checks, such as `1m30s`."),
		text("timeout", "The time that a check may take."),
		text("start_period", "The time after the start in which failures do not count."),
		text("start_interval", "The time between checks during `start_period`. Needs API 1.44."),
		number("retries", "How many failures in a row make it unhealthy."),
	}}, path: "Config.Healthcheck", build: buildHealthcheck, entries: healthEntries, traits: fromImage},
}
