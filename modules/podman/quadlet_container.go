package podman

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"gopack/internal/host/fileattr"
	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/internal/python/shellwords"
	"gopack/internal/value"
)

// planContainerQuadlet is podman_container with `state: quadlet`.
func planContainerQuadlet(call *module.Call, args option.Args) (*module.Plan, error) {
	setsImage := func(line string) bool { return strings.Contains(line, "Image=") || strings.Contains(line, "Rootfs=") }
	if args.String("image") == "" && !slices.ContainsFunc(args.Strings("quadlet_options"), setsImage) {
		return nil, fmt.Errorf("the Quadlet file of container %s needs `image`", args.String("name"))
	}
	return planQuadlet(call, args, containerQuadlet())
}

func containerQuadlet() quadletKind {
	return quadletKind{name: "container", restarts: true, rows: append(containerQuadletKeys(), containerQuadletFlags()...)}
}

func containerQuadletKeys() []quadletRow {
	return []quadletRow{
		{option: "cap_add", key: "AddCapability", form: formJoined},
		{option: "device", key: "AddDevice", form: formFields},
		{option: "annotation", key: "Annotation", form: formWords, freeText: true},
		{option: "name", key: "ContainerName"},
		{option: "dns", key: "DNS"},
		{option: "dns_option", key: "DNSOption"},
		{option: "dns_search", key: "DNSSearch"},
		{option: "cap_drop", key: "DropCapability", form: formJoined},
		{option: "cgroups", key: "CgroupsMode"},
		{option: "entrypoint", key: "Entrypoint", freeText: true, write: writeQuadletEntrypoint},
		{option: "env", key: "Environment", form: formPairs, freeText: true},
		{option: "env_file", key: "EnvironmentFile", form: formWords},
		{option: "env_host", key: "EnvironmentHost"},
		{option: "etc_hosts", key: "AddHost", flag: "--add-host", separator: ":"},
		{option: "command", key: "Exec", freeText: true, write: writeQuadletCommand},
		{option: "expose", key: "ExposeHostPort"},
		{option: "gidmap", key: "GIDMap", form: formFields},
		{option: "log_level", key: "GlobalArgs", write: func(q *quadletText, row quadletRow) {
			if level := q.args.String("log_level"); level != "" {
				q.writeLogLevel(level)
			}
		}},
		quadletDebugRow(),
		{option: "user", key: "Group", write: func(q *quadletText, row quadletRow) {
			if _, group, found := strings.Cut(q.args.String("user"), ":"); found && isBareWord(q.args.String("user")) && !q.misreadsUser() {
				q.writeRow(row, group)
			}
		}},
		{option: "group_add", key: "GroupAdd"},
		{option: "healthcheck", key: "HealthCmd", flag: "--health-cmd", freeText: true},
		{option: "healthcheck_interval", key: "HealthInterval", flag: "--health-interval"},
		{option: "healthcheck_failure_action", key: "HealthOnFailure", flag: "--health-on-failure"},
		{option: "healthcheck_retries", key: "HealthRetries", flag: "--health-retries"},
		{option: "healthcheck_start_period", key: "HealthStartPeriod", flag: "--health-start-period"},
		{option: "healthcheck_timeout", key: "HealthTimeout", flag: "--health-timeout"},
		{option: "health_startup_cmd", key: "HealthStartupCmd", freeText: true},
		{option: "health_startup_interval", key: "HealthStartupInterval"},
		{option: "health_startup_retries", key: "HealthStartupRetries"},
		{option: "health_startup_success", key: "HealthStartupSuccess"},
		{option: "health_startup_timeout", key: "HealthStartupTimeout"},
		{option: "hostname", key: "HostName"},
		{option: "image", key: "Image", write: func(q *quadletText, row quadletRow) {
			if !q.args.Bool("rootfs") {
				extension := filepath.Ext(q.args.String("image"))
				q.need(map[string]quadletRelease{".image": 408, ".build": 502}[extension], "an `image` that names a "+extension+" file")
				writeQuadletName(q, row)
			}
		}},
		{option: "ip", key: "IP"},
		{option: "ip6", key: "IP6"},
		{option: "label", key: "Label", form: formPairs, freeText: true},
		{option: "log_driver", key: "LogDriver"},
		{option: "log_opt", key: "LogOpt", form: formFields, write: writeQuadletLogOptions},
		{option: "mount", key: "Mount", form: formWords},
		{option: "network", key: "Network"},
		{option: "network_aliases", key: "NetworkAlias", flag: "--network-alias"},
		{option: "security_opt", key: "NoNewPrivileges", write: func(q *quadletText, row quadletRow) {
			if slices.Contains(q.args.Strings("security_opt"), "no-new-privileges") {
				q.writeRow(row, true)
			}
		}},
		{option: "sdnotify", key: "Notify", write: writeQuadletNotify},
		{option: "pids_limit", key: "PidsLimit"},
		{option: "pod", key: "Pod", write: writeQuadletPod},
		{option: "publish", key: "PublishPort"},
		{option: "pull", key: "Pull"},
		{option: "read_only", key: "ReadOnly"},
		{option: "read_only_tmpfs", key: "ReadOnlyTmpfs"},
		{option: "rootfs", key: "Rootfs", write: func(q *quadletText, row quadletRow) {
			switch {
			case !q.args.Bool("rootfs"):
				q.writePeers(row, q.args.Value("rootfs"))
			case q.lacks(row.key):
				// The flag makes Podman take the image's name for a path.
				writeQuadletName(q, quadletRow{option: "image", key: "Image"})
				q.podmanArgs(row, row.flag)
			default:
				writeQuadletName(q, quadletRow{option: "image", key: row.key})
			}
		}},
		{option: "init", key: "RunInit"},
		{option: "secrets", key: "Secret", flag: "--secret", form: formWords},
		{option: "shm_size", key: "ShmSize"},
		{option: "stop_signal", key: "StopSignal"},
		{option: "stop_timeout", key: "StopTimeout"},
		{option: "subgidname", key: "SubGIDMap"},
		{option: "subuidname", key: "SubUIDMap"},
		{option: "sysctl", key: "Sysctl", form: formFields},
		{option: "timezone", key: "Timezone", flag: "--tz"},
		{option: "tmpfs", key: "Tmpfs", write: writeQuadletTmpfs},
		{option: "uidmap", key: "UIDMap", form: formFields},
		{option: "ulimit", key: "Ulimit", write: func(q *quadletText, row quadletRow) {
			q.writePeers(row, q.args.Value("ulimit"))
			if len(q.args.Strings("ulimit")) > 1 && q.before(500) {
				// Those generators heed only the last line with this key.
				row = row.asFlag()
			}
			q.writeOurs(row, q.args.Value("ulimit"))
		}},
		{option: "user", key: "User", write: func(q *quadletText, row quadletRow) {
			if q.misreadsUser() {
				q.writeOurs(row.asFlag(), q.args.Value("user"))
			} else if user, _, found := strings.Cut(q.args.String("user"), ":"); found && isBareWord(q.args.String("user")) {
				q.writeRow(row, user)
			} else {
				q.writeRow(row, q.args.Value("user"))
			}
		}},
		{option: "userns", key: "UserNS"},
		{option: "volume", key: "Volume"},
		{option: "workdir", key: "WorkingDir"},
	}
}

func containerQuadletFlags() []quadletRow {
	type rows = []quadletRow
	return slices.Concat(
		quadletFlagRows("arch authfile attach blkio_weight"),
		rows{{option: "blkio_weight_device", separator: ":", write: writeQuadletFlagsOnOneLine}},
		quadletFlagRows(`cgroupns cgroup_conf cgroup_parent chrootdirs cidfile conmon_pidfile cpus cpuset_cpus cpuset_mems
			cpu_period cpu_quota cpu_rt_period cpu_rt_runtime cpu_shares decryption_key device_cgroup_rule
			device_read_bps device_read_iops device_write_bps device_write_iops`),
		rows{
			{option: "detach_keys", peerLine: peerOmits},
			{option: "env_merge", freeText: true, peerLine: "PodmanArgs=--env %s"},
			{option: "gpus"},
			{option: "group_entry", freeText: true},
			{option: "hostuser"},
			{option: "hooks_dir"},
			{option: "http_proxy", zeroCounts: true, peerLine: "PodmanArgs=--http-proxy %s"},
		},
		quadletFlagRows("image_volume init_ctr init_path interactive ipc kernel_memory label_file mac_address memory memory_reservation memory_swap"),
		rows{
			{option: "memory_swappiness", zeroCounts: true},
			{option: "no_healthcheck"},
			{option: "no_hosts", write: writeQuadletSwitch},
			{option: "oom_kill_disable", write: func(q *quadletText, row quadletRow) {
				if q.args.Bool(row.option) {
					writeQuadletSwitch(q, row)
				}
			}},
			{option: "oom_score_adj", zeroCounts: true},
			{option: "os"},
			{option: "passwd", zeroCounts: true},
			{option: "passwd_entry", freeText: true},
			{option: "personality"},
			{option: "pid"},
			{option: "pid_file", flag: "--pidfile", peerLine: "PodmanArgs=--pid-file %s"},
			{option: "platform"},
			{option: "pod_id_file", peerLine: peerOmits},
		},
		quadletFlagRows("preserve_fd preserve_fds privileged publish_all rdt_class"),
		rows{
			{option: "requires", write: func(q *quadletText, row quadletRow) { q.writeRow(row, strings.Join(q.args.Strings("requires"), ",")) }},
			{option: "retry", zeroCounts: true},
		},
		quadletFlagRows("retry_delay rm rmi seccomp_policy"),
		rows{
			{option: "security_opt", write: func(q *quadletText, row quadletRow) {
				q.writeRow(row, slices.DeleteFunc(q.args.Strings("security_opt"), func(text string) bool { return text == "no-new-privileges" }))
			}},
			{option: "shm_size_systemd"},
			{option: "sig_proxy", zeroCounts: true, peerLine: "PodmanArgs=--sig-proxy %s"},
			{option: "systemd", write: writeQuadletLowerCase},
			{option: "timeout"},
			{option: "tls_verify", write: func(q *quadletText, row quadletRow) {
				if q.args.Bool(row.option) {
					writeQuadletLowerCase(q, row)
				} else if q.args.Has(row.option) {
					q.podmanArgs(row, "--tls-verify=false")
				}
			}},
		},
		quadletFlagRows("tty umask unsetenv unsetenv_all uts variant volumes_from"),
		rows{{option: "cmd_args", freeText: true, write: writeQuadletExtraArguments}},
	)
}

// misreadsUser reports a user or group given by name, for a generator that reads any name as root.
func (q *quadletText) misreadsUser() bool {
	return strings.Trim(q.args.String("user"), "0123456789:") != "" && q.before(408)
}

// writeQuadletName writes a key that has no flag to fall back on.
func writeQuadletName(q *quadletText, row quadletRow) {
	if text := q.args.String(row.option); !survivesWhole(text) {
		q.err = fmt.Errorf("%s %q cannot stand in a Quadlet file: remove the blanks, quotes or control characters", row.option, text)
	}
	if q.lacks(row.key) {
		// Such a generator names a network or a volume after its file.
		if own := "systemd-" + strings.TrimSuffix(q.filename, "."+q.kind.name); q.args.String(row.option) != own {
			q.need(q.kind.since(row.key), fmt.Sprintf("a %s that is not named systemd-FILE after its Quadlet file", q.kind.name))
		}
		return
	}
	q.writeRow(row, q.args.Value(row.option))
}

// writeQuadletSwitch writes --flag=True or --flag=False.
func writeQuadletSwitch(q *quadletText, row quadletRow) {
	if q.args.Has(row.option) {
		q.both("PodmanArgs=" + row.flag + "=" + value.Str(q.args.Value(row.option)))
	}
}

func writeQuadletLowerCase(q *quadletText, row quadletRow) {
	if v := q.args.Value(row.option); v != nil && v != "" {
		q.both("PodmanArgs=" + q.words(row, []string{row.flag + "=" + strings.ToLower(value.Str(v))}))
	}
}

func writeQuadletFlagsOnOneLine(q *quadletText, row quadletRow) {
	if v := q.args.Value(row.option); v != nil && len(row.items(v)) > 0 {
		q.both("PodmanArgs=" + q.words(row, eachWithFlag(row.flag, row.items(v)...)))
	}
}

func writeQuadletEntrypoint(q *quadletText, row quadletRow) {
	v := q.args.Value(row.option)
	if v == "" {
		// An empty key says nothing, but an empty flag clears the image's entry point.
		q.podmanArgs(row, "--entrypoint=")
	} else {
		q.writeOurs(row, v)
	}
	q.writePeers(row, v)
}

func writeQuadletCommand(q *quadletText, row quadletRow) {
	v := q.args.Value("command")
	if _, isMapping := v.(*value.Dict); isMapping {
		_, q.err = containerCommand(q.args, q.asPeer)
	}
	if v == nil || len(row.items(v)) == 0 {
		return
	}
	words := row.items(v)
	text := strings.Join(words, " ")
	q.peers = append(q.peers, "Exec="+text)
	// Plays written for the peer count on Quadlet splitting the joined list, and quote their items for it.
	if _, isList := v.([]any); q.asPeer && !strings.ContainsFunc(text, unicode.IsControl) {
		q.ours = append(q.ours, "Exec="+text)
		return
	} else if !isList {
		var err error
		if words, err = shellwords.Split(text); err != nil {
			q.err = fmt.Errorf("cannot split command into words: %w", err)
		}
		// Without these, Quadlet splits the text as a shell does.
		if !strings.Contains(text, `\`) && !strings.ContainsFunc(text, unicode.IsControl) && !slices.Contains(words, "") && !slices.Contains(words, ";") {
			q.ours = append(q.ours, "Exec="+q.protect(row, text))
			return
		}
	}
	q.ours = append(q.ours, "Exec="+q.words(row, words))
}

// writeQuadletExtraArguments takes an item as one argument, unless it is a flag followed by more words.
func writeQuadletExtraArguments(q *quadletText, row quadletRow) {
	for _, item := range q.args.Strings("cmd_args") {
		q.peers = append(q.peers, "PodmanArgs="+item)
		if item == "" {
			continue
		}
		words := []string{item}
		if flag, _, several := strings.Cut(item, " "); strings.HasPrefix(flag, "-") && several && (q.asPeer || !strings.Contains(flag, "=")) {
			var err error
			if words, err = shellwords.Split(item); err != nil {
				q.err = fmt.Errorf("cannot split %q of cmd_args into words: %w", item, err)
			}
		}
		q.podmanArgs(row, words...)
	}
}

func writeQuadletLogOptions(q *quadletText, row quadletRow) {
	var pairs []string
	settings := q.args.Sub("log_opt")
	for _, name := range settings.Raw().Keys() {
		if settings.Has(name) {
			pairs = append(pairs, strings.ReplaceAll(name, "_", "-")+"="+settings.String(name))
		}
	}
	q.writeRow(row, pairs)
}

func writeQuadletTmpfs(q *quadletText, row quadletRow) {
	mounts := q.args.Dict("tmpfs")
	if mounts != nil && mounts.Len() == 0 {
		q.writePeers(row, mounts)
	}
	for path, settings := range mounts.All() {
		if settings != nil && !isZeroValue(settings) {
			path += ":" + value.Str(settings)
		}
		q.writeRow(row, path)
	}
}

func writeQuadletNotify(q *quadletText, row quadletRow) {
	mode := q.args.Value("sdnotify")
	q.writePeers(row, mode)
	switch mode {
	case "container":
		// Quadlet reads the key as a boolean or `healthy`, and any other word as `conmon`.
		mode = true
	case "healthy":
		q.need(407, "`sdnotify: healthy`")
		if q.before(500) {
			row = row.asFlag()
		}
	case "ignore":
		q.warnings = append(q.warnings, "Quadlet has no `sdnotify: ignore`: systemd must hear that the service has started, so conmon tells it.")
	}
	q.writeOurs(row, mode)
}

// writeQuadletPod joins a pod. Quadlet's key takes only the name of a .pod file.
func writeQuadletPod(q *quadletText, row quadletRow) {
	pod := q.args.String("pod")
	q.writePeers(row, q.args.Value("pod"))
	if strings.HasSuffix(pod, ".pod") {
		q.need(q.kind.since(row.key), "a `pod` that names a .pod file")
	} else if fileattr.Exists(filepath.Join(q.dir, pod+".pod")) && !q.lacks(row.key) {
		pod += ".pod"
	}
	if !strings.HasSuffix(pod, ".pod") {
		row.key = ""
	}
	q.writeOurs(row, pod)
}
