package quadlet

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"gopack/internal/converge"
	"gopack/internal/engine/podman"
	"gopack/internal/host/fileattr"
	"gopack/internal/python/shellwords"
	"gopack/internal/value"
	"gopack/modules/podman/common"
)

// ContainerSource is what only podman_container knows about its task.
type ContainerSource struct {
	// LocalImage is the image's name in the local store. It is empty for an image that comes from a file.
	LocalImage string
	// PullFlags are the task's flags for `podman pull`.
	PullFlags []string
	// Stale gets the description of the running container. It tells whether the image, an env file or a secret has changed.
	Stale func(container json.RawMessage) (converge.Differences, error)
	// AwaitHealth fails unless the container of this name becomes healthy.
	AwaitHealth func(name string) error
}

// Container returns the kind of a .container file.
func Container(source ContainerSource) Kind {
	return Kind{name: "container", restarts: true, container: source, rows: append(containerKeys(), containerFlags()...)}
}

func containerKeys() []optionRow {
	return []optionRow{
		{option: "cap_add", key: "AddCapability", form: formJoined},
		{option: "device", key: "AddDevice", form: formFields},
		{option: "annotation", key: "Annotation", form: formWords, freeText: true},
		{option: "name", key: "ContainerName"},
		{option: "dns", key: "DNS"},
		{option: "dns_option", key: "DNSOption"},
		{option: "dns_search", key: "DNSSearch"},
		{option: "cap_drop", key: "DropCapability", form: formJoined},
		{option: "cgroups", key: "CgroupsMode"},
		{option: "entrypoint", key: "Entrypoint", freeText: true, write: writeEntrypoint},
		{option: "env", key: "Environment", form: formPairs, freeText: true},
		{option: "env_file", key: "EnvironmentFile", form: formWords},
		{option: "env_host", key: "EnvironmentHost"},
		{option: "etc_hosts", key: "AddHost", flag: "--add-host", separator: ":"},
		{option: "command", key: "Exec", freeText: true, write: writeCommand},
		{option: "expose", key: "ExposeHostPort"},
		{option: "gidmap", key: "GIDMap", form: formFields},
		{option: "log_level", key: "GlobalArgs", write: func(r *renderer, row optionRow) {
			if level := r.args.String("log_level"); level != "" {
				r.writeLogLevel(level)
			}
		}},
		debugRow(),
		{option: "user", key: "Group", write: func(r *renderer, row optionRow) {
			if _, group, found := strings.Cut(r.args.String("user"), ":"); found && isBareWord(r.args.String("user")) && !r.misreadsUser() {
				r.writeRow(row, group)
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
		{option: "image", key: "Image", write: func(r *renderer, row optionRow) {
			if !r.args.Bool("rootfs") {
				extension := filepath.Ext(r.args.String("image"))
				r.need(map[string]podmanRelease{".image": 408, ".build": 502}[extension], "an `image` that names a "+extension+" file")
				writeName(r, row)
			}
		}},
		{option: "ip", key: "IP"},
		{option: "ip6", key: "IP6"},
		{option: "label", key: "Label", form: formPairs, freeText: true},
		{option: "log_driver", key: "LogDriver"},
		{option: "log_opt", key: "LogOpt", form: formFields, write: writeLogOptions},
		{option: "mount", key: "Mount", form: formWords},
		{option: "network", key: "Network"},
		{option: "network_aliases", key: "NetworkAlias", flag: "--network-alias"},
		{option: "security_opt", key: "NoNewPrivileges", write: func(r *renderer, row optionRow) {
			if slices.Contains(r.args.Strings("security_opt"), "no-new-privileges") {
				r.writeRow(row, true)
			}
		}},
		{option: "sdnotify", key: "Notify", write: writeNotify},
		{option: "pids_limit", key: "PidsLimit"},
		{option: "pod", key: "Pod", write: writePod},
		{option: "publish", key: "PublishPort"},
		{option: "pull", key: "Pull"},
		{option: "read_only", key: "ReadOnly"},
		{option: "read_only_tmpfs", key: "ReadOnlyTmpfs"},
		{option: "rootfs", key: "Rootfs", write: func(r *renderer, row optionRow) {
			switch {
			case !r.args.Bool("rootfs"):
				r.writePeers(row, r.args.Value("rootfs"))
			case r.lacks(row.key):
				// The flag makes Podman take the image's name for a path.
				writeName(r, optionRow{option: "image", key: "Image"})
				r.podmanArgs(row, row.flag)
			default:
				writeName(r, optionRow{option: "image", key: row.key})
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
		{option: "tmpfs", key: "Tmpfs", write: writeTmpfs},
		{option: "uidmap", key: "UIDMap", form: formFields},
		{option: "ulimit", key: "Ulimit", write: func(r *renderer, row optionRow) {
			r.writePeers(row, r.args.Value("ulimit"))
			if len(r.args.Strings("ulimit")) > 1 && r.before(500) {
				// Those generators use only the last line with this key.
				row = row.asFlag()
			}
			r.writeOurs(row, r.args.Value("ulimit"))
		}},
		{option: "user", key: "User", write: func(r *renderer, row optionRow) {
			if r.misreadsUser() {
				r.writeOurs(row.asFlag(), r.args.Value("user"))
			} else if user, _, found := strings.Cut(r.args.String("user"), ":"); found && isBareWord(r.args.String("user")) {
				r.writeRow(row, user)
			} else {
				r.writeRow(row, r.args.Value("user"))
			}
		}},
		{option: "userns", key: "UserNS"},
		{option: "volume", key: "Volume"},
		{option: "workdir", key: "WorkingDir"},
	}
}

func containerFlags() []optionRow {
	type rows = []optionRow
	return slices.Concat(
		flagRows("arch authfile attach blkio_weight"),
		rows{{option: "blkio_weight_device", separator: ":", write: writeFlagsOnOneLine}},
		flagRows(`cgroupns cgroup_conf cgroup_parent chrootdirs cidfile conmon_pidfile cpus cpuset_cpus cpuset_mems
			cpu_period cpu_quota cpu_rt_period cpu_rt_runtime cpu_shares`),
		rows{{option: "decryption_key", write: writeDecryptionKey}},
		flagRows("device_cgroup_rule device_read_bps device_read_iops device_write_bps device_write_iops"),
		rows{
			{option: "detach_keys", peerLine: peerOmits},
			{option: "env_merge", freeText: true, peerLine: "PodmanArgs=--env %s"},
			{option: "gpus"},
			{option: "group_entry", freeText: true},
			{option: "hostuser"},
			{option: "hooks_dir"},
			{option: "http_proxy", zeroCounts: true, peerLine: "PodmanArgs=--http-proxy %s"},
		},
		flagRows("image_volume init_ctr init_path interactive ipc kernel_memory label_file mac_address memory memory_reservation memory_swap"),
		rows{
			{option: "memory_swappiness", zeroCounts: true},
			{option: "no_healthcheck"},
			{option: "no_hosts", write: writeSwitch},
			{option: "oom_kill_disable", write: func(r *renderer, row optionRow) {
				if r.args.Bool(row.option) {
					writeSwitch(r, row)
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
		flagRows("preserve_fd preserve_fds privileged publish_all rdt_class"),
		rows{
			{option: "requires", write: func(r *renderer, row optionRow) { r.writeRow(row, strings.Join(r.args.Strings("requires"), ",")) }},
			{option: "retry", zeroCounts: true},
		},
		flagRows("retry_delay rm rmi seccomp_policy"),
		rows{
			{option: "security_opt", write: func(r *renderer, row optionRow) {
				r.writeRow(row, slices.DeleteFunc(r.args.Strings("security_opt"), func(text string) bool { return text == "no-new-privileges" }))
			}},
			{option: "shm_size_systemd"},
			{option: "sig_proxy", zeroCounts: true, peerLine: "PodmanArgs=--sig-proxy %s"},
			{option: "systemd", write: writeLowerCase},
			{option: "timeout"},
			{option: "tls_verify", write: func(r *renderer, row optionRow) {
				if r.args.Bool(row.option) {
					writeLowerCase(r, row)
				} else if r.args.Has(row.option) {
					r.podmanArgs(row, "--tls-verify=false")
				}
			}},
		},
		flagRows("tty umask unsetenv unsetenv_all uts variant volumes_from"),
		rows{{option: "cmd_args", freeText: true, write: writeExtraArguments}},
	)
}

// misreadsUser reports a user or group that is given by name, if the generator is one that reads every name as root.
func (r *renderer) misreadsUser() bool {
	return strings.Trim(r.args.String("user"), "0123456789:") != "" && r.before(408)
}

// writeSwitch writes --flag=True or --flag=False.
func writeSwitch(r *renderer, row optionRow) {
	if r.args.Has(row.option) {
		r.both("PodmanArgs=" + row.flag + "=" + value.Str(r.args.Value(row.option)))
	}
}

func writeLowerCase(r *renderer, row optionRow) {
	if v := r.args.Value(row.option); v != nil && v != "" {
		r.both("PodmanArgs=" + r.words(row, []string{row.flag + "=" + strings.ToLower(value.Str(v))}))
	}
}

func writeFlagsOnOneLine(r *renderer, row optionRow) {
	if v := r.args.Value(row.option); v != nil && len(row.items(v)) > 0 {
		r.both("PodmanArgs=" + r.words(row, common.EachWithFlag(row.flag, row.items(v)...)))
	}
}

// writeDecryptionKey leaves the passphrase to a private file, because any user can read a service's command.
func writeDecryptionKey(r *renderer, row optionRow) {
	v := r.args.Value(row.option)
	r.writePeers(row, v)
	if podman.PassphraseOf(r.options.DecryptionKey) != "" {
		key, _, _ := strings.Cut(r.options.DecryptionKey, ":")
		v = key + ":file=" + r.dir + "/" + r.filename + passphraseSuffix
	}
	r.writeOurs(row, v)
}

func writeEntrypoint(r *renderer, row optionRow) {
	v := r.args.Value(row.option)
	if v == "" {
		// An empty key says nothing, but an empty flag clears the image's entry point.
		r.podmanArgs(row, "--entrypoint=")
	} else {
		r.writeOurs(row, v)
	}
	r.writePeers(row, v)
}

func writeCommand(r *renderer, row optionRow) {
	v := r.args.Value("command")
	if _, isMapping := v.(*value.Dict); isMapping {
		r.err = errors.New("command must be text or a list of words, not a mapping: quote it if it holds `: `")
	}
	if v == nil || len(row.items(v)) == 0 {
		return
	}
	words := row.items(v)
	text := strings.Join(words, " ")
	r.peers = append(r.peers, "Exec="+text)
	// The peer joins the list with spaces and Quadlet splits it again, so plays for the peer quote their items themselves.
	if _, isList := v.([]any); r.asPeer && !strings.ContainsFunc(text, unicode.IsControl) {
		r.ours = append(r.ours, "Exec="+text)
		return
	} else if !isList {
		var err error
		if words, err = shellwords.Split(text); err != nil {
			r.err = fmt.Errorf("cannot split command into words: %w", err)
		}
		// Quadlet splits such simple text as a shell does, so it can stay as the user wrote it.
		if !strings.Contains(text, `\`) && !strings.ContainsFunc(text, unicode.IsControl) && !slices.Contains(words, "") && !slices.Contains(words, ";") {
			r.ours = append(r.ours, "Exec="+r.escape(row, text))
			return
		}
	}
	r.ours = append(r.ours, "Exec="+r.words(row, words))
}

// writeExtraArguments makes each item one argument. An item that is a flag followed by more words is split.
func writeExtraArguments(r *renderer, row optionRow) {
	for _, item := range r.args.Strings("cmd_args") {
		r.peers = append(r.peers, "PodmanArgs="+item)
		if item == "" {
			continue
		}
		words := []string{item}
		if flag, _, several := strings.Cut(item, " "); strings.HasPrefix(flag, "-") && several && (r.asPeer || !strings.Contains(flag, "=")) {
			var err error
			if words, err = shellwords.Split(item); err != nil {
				r.err = fmt.Errorf("cannot split %q of cmd_args into words: %w", item, err)
			}
		}
		r.podmanArgs(row, words...)
	}
}

func writeLogOptions(r *renderer, row optionRow) {
	var pairs []string
	settings := r.args.Sub("log_opt")
	for _, name := range settings.Raw().Keys() {
		if settings.Has(name) {
			pairs = append(pairs, strings.ReplaceAll(name, "_", "-")+"="+settings.String(name))
		}
	}
	r.writeRow(row, pairs)
}

func writeTmpfs(r *renderer, row optionRow) {
	mounts := r.args.Dict("tmpfs")
	if mounts != nil && mounts.Len() == 0 {
		r.writePeers(row, mounts)
	}
	for path, settings := range mounts.All() {
		if settings != nil && !isZeroValue(settings) {
			path += ":" + value.Str(settings)
		}
		r.writeRow(row, path)
	}
}

func writeNotify(r *renderer, row optionRow) {
	mode := r.args.Value("sdnotify")
	r.writePeers(row, mode)
	switch mode {
	case "container":
		// Quadlet reads the key as a boolean or `healthy`, and any other word as `conmon`.
		mode = true
	case "healthy":
		r.need(407, "`sdnotify: healthy`")
		if r.before(500) {
			row = row.asFlag()
		}
	case "ignore":
		r.warnings = append(r.warnings, "Quadlet has no `sdnotify: ignore`: systemd must hear that the service has started, so conmon tells it.")
	}
	r.writeOurs(row, mode)
}

// writePod joins a pod. Quadlet's key takes only the name of a .pod file.
func writePod(r *renderer, row optionRow) {
	pod := r.args.String("pod")
	r.writePeers(row, r.args.Value("pod"))
	if strings.HasSuffix(pod, ".pod") {
		r.need(r.kind.since(row.key), "a `pod` that names a .pod file")
	} else if fileattr.Exists(filepath.Join(r.dir, pod+".pod")) && !r.lacks(row.key) {
		pod += ".pod"
	}
	if !strings.HasSuffix(pod, ".pod") {
		row.key = ""
	}
	r.writeOurs(row, pod)
}
