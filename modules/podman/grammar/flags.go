// Package grammar reads `podman run`, `podman create` and `podman pod create` command lines
// with the parser that Podman uses, and compares them by what they mean.
package grammar

import (
	"slices"
	"strings"
	"sync"
)

// kind says how a flag takes values, and what their order means.
type kind int

const (
	single   kind = iota // the last value wins
	toggle               // takes no value, or `=false`
	set                  // repeats, in any order
	sequence             // repeats, and the order matters
	keyed                // repeats KEY=VALUE, and the last value of each key wins
)

// flag is one row of the grammar. It covers Podman 4.3 to 5.8.
type flag struct {
	name, short string
	kind        kind
	// commas reports that one argument may hold several values.
	commas bool
	// meaning is optional. It returns a value's normal form. A range gives several values.
	meaning func(string) []string
	// unset is the value that means the same as leaving the flag out.
	unset string
	// client marks a flag that affects only the podman program, and not the container or pod.
	client bool
}

// LongName returns the name under which a Command holds a flag: Podman accepts other long names for some.
func LongName(name string) string {
	switch name {
	case "healthcheck-command":
		return "health-cmd"
	case "healthcheck-interval", "healthcheck-retries", "healthcheck-start-period", "healthcheck-timeout":
		return "health" + strings.TrimPrefix(name, "healthcheck")
	case "override-arch", "override-os", "override-variant":
		return strings.TrimPrefix(name, "override-")
	case "net":
		return "network"
	case "dns-opt":
		return "dns-option"
	case "purge":
		return "rm"
	}
	return name
}

// each gives a flag like the model for each of the names. `name,n` has a short form.
func each(model flag, names string) []flag {
	var flags []flag
	for _, name := range strings.Fields(names) {
		model.name, model.short, _ = strings.Cut(name, ",")
		flags = append(flags, model)
	}
	return flags
}

// globalFlags are accepted before the subcommand and after it.
var globalFlags = sync.OnceValue(func() []flag {
	return slices.Concat(
		each(flag{client: true}, `config conmon connection context cpu-profile db-backend events-backend host identity
			imagestore log-level max-workers memory-profile namespace network-backend network-cmd-path network-config-dir out
			registries-conf root runroot ssh storage-driver storage-opt tls-ca tls-cert tls-details tls-key tmpdir url volumepath`),
		each(flag{client: true, kind: toggle}, "debug,D help noout remote syslog trace transient-store version"),
		each(flag{}, "cgroup-manager default-mounts-file runtime"),
		each(flag{kind: sequence}, "cdi-spec-dir hooks-dir module runtime-flag"),
	)
})

// leadingFlags are the global flags with the short forms that mean other things after the subcommand.
var leadingFlags = sync.OnceValue(func() []flag {
	flags := slices.Clone(globalFlags())
	for i := range flags {
		if name := flags[i].name; name == "connection" || name == "remote" || name == "version" {
			flags[i].short = name[:1]
		}
	}
	return flags
})

// sharedFlags are those of both containers and pods.
func sharedFlags() []flag {
	return slices.Concat(
		each(flag{}, "cgroup-parent hostname,h hosts-file pod-id-file subgidname subuidname userns"),
		each(flag{unset: "private"}, "pid uts"),
		each(flag{kind: toggle}, "no-hostname no-hosts"),
		each(flag{kind: toggle, client: true}, "replace"),
		each(flag{meaning: number, unset: "0"}, "blkio-weight cpu-shares,c cpus"),
		each(flag{meaning: numberRanges}, "cpuset-cpus cpuset-mems"),
		each(flag{meaning: size, unset: "0"}, "memory,m memory-swap"),
		each(flag{meaning: size, unset: "64m"}, "shm-size"),
		each(flag{meaning: size}, "shm-size-systemd"),
		each(flag{meaning: address}, "ip ip6 mac-address"),
		each(flag{meaning: restartPolicy, unset: "no"}, "restart"),
		each(flag{kind: set, commas: true}, "blkio-weight-device dns-option gidmap gpus network-alias uidmap"),
		each(flag{kind: set, commas: true, meaning: hostEntry}, "add-host"),
		each(flag{kind: set, commas: true, meaning: ports}, "publish,p"),
		each(flag{kind: set, meaning: device}, "device"),
		each(flag{kind: set, meaning: deviceRate}, "device-read-bps device-write-bps"),
		each(flag{kind: set, meaning: networks, unset: "default"}, "network"),
		each(flag{kind: set, meaning: securityOption}, "security-opt"),
		each(flag{kind: set, meaning: volume}, "volume,v"),
		each(flag{kind: set}, "volumes-from"),
		each(flag{kind: sequence, commas: true, meaning: address}, "dns"),
		each(flag{kind: sequence, commas: true}, "dns-search"),
		each(flag{kind: sequence}, "label-file"),
		each(flag{kind: keyed, meaning: label}, "label,l"),
		each(flag{kind: keyed, commas: true}, "sysctl"),
	)
}

var containerFlags = sync.OnceValue(func() []flag {
	return slices.Concat(globalFlags(), sharedFlags(),
		each(flag{client: true}, `attach,a authfile cert-dir creds decryption-key detach-keys name pull retry retry-delay
			signature-policy`),
		each(flag{client: true, kind: toggle}, "detach,d disable-content-trust quiet,q sig-proxy tls-verify"),
		each(flag{}, `arch cgroupns cidfile conmon-pidfile group-entry init-ctr init-path ipc log-driver os passwd-entry
			personality pidfile platform rdt-class tz user,u variant`),
		each(flag{kind: toggle}, `env-host init interactive,i no-healthcheck oom-kill-disable privileged publish-all,P
			read-only rm rmi rootfs tty,t unsetenv-all`),
		each(flag{kind: toggle, unset: "true"}, "http-proxy passwd read-only-tmpfs"),
		each(flag{meaning: number, unset: "0"}, `cpu-period cpu-quota cpu-rt-period cpu-rt-runtime health-startup-retries
			health-startup-success preserve-fds timeout`),
		each(flag{meaning: number}, "oom-score-adj pids-limit"),
		each(flag{meaning: number, unset: "-1"}, "memory-swappiness"),
		each(flag{meaning: number, unset: "3"}, "health-retries"),
		each(flag{meaning: number, unset: "5"}, "health-max-log-count"),
		each(flag{meaning: number, unset: "500"}, "health-max-log-size"),
		each(flag{meaning: number, unset: "10"}, "stop-timeout"),
		each(flag{meaning: size, unset: "0"}, "kernel-memory memory-reservation"),
		each(flag{meaning: duration, unset: "30s"}, "health-interval health-startup-interval health-startup-timeout health-timeout"),
		each(flag{meaning: duration, unset: "0s"}, "health-start-period"),
		each(flag{meaning: healthCommand}, "health-cmd health-startup-cmd"),
		each(flag{unset: "none"}, "health-on-failure"),
		each(flag{unset: "local"}, "health-log-destination"),
		each(flag{unset: "enabled"}, "cgroups"),
		each(flag{unset: "container"}, "sdnotify"),
		each(flag{unset: "default"}, "seccomp-policy"),
		each(flag{meaning: imageVolume, unset: "bind"}, "image-volume"),
		each(flag{meaning: lowerCase, unset: "true"}, "systemd"),
		each(flag{meaning: octal, unset: "0022"}, "umask"),
		each(flag{meaning: entrypoint}, "entrypoint"),
		each(flag{meaning: podName}, "pod"),
		each(flag{meaning: signal}, "stop-signal"),
		each(flag{meaning: cleanPath}, "workdir,w"),
		each(flag{kind: set, commas: true}, "chrootdirs device-cgroup-rule group-add hostuser preserve-fd requires"),
		each(flag{kind: set, commas: true, meaning: capability}, "cap-add cap-drop"),
		each(flag{kind: set, commas: true, meaning: ports}, "expose"),
		each(flag{kind: set}, "device-read-iops device-write-iops unsetenv"),
		each(flag{kind: set, meaning: mount}, "mount"),
		each(flag{kind: set, meaning: secret}, "secret"),
		each(flag{kind: set, meaning: tmpfs}, "tmpfs"),
		each(flag{kind: sequence}, "env-file env-merge"),
		each(flag{kind: keyed}, "annotation env,e"),
		each(flag{kind: keyed, commas: true}, "cgroup-conf"),
		each(flag{kind: keyed, meaning: logOption}, "log-opt"),
		each(flag{kind: keyed, commas: true, meaning: ulimit}, "ulimit"),
	)
})

var podFlags = sync.OnceValue(func() []flag {
	return slices.Concat(globalFlags(), sharedFlags(),
		each(flag{client: true}, "name,n"),
		each(flag{}, "infra-command infra-conmon-pidfile infra-image infra-name"),
		each(flag{unset: "continue"}, "exit-policy"),
		each(flag{kind: toggle, unset: "true"}, "infra share-parent"),
		each(flag{meaning: namespaces, unset: "ipc,net,uts"}, "share"),
	)
})

func flagsOf(pod bool) []flag {
	if pod {
		return podFlags()
	}
	return containerFlags()
}
