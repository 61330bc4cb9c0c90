package quadlet

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"gopack/internal/engine/systemd"
	"gopack/internal/module"
)

// podmanRelease is the Podman release that a generator belongs to: 408 is 4.8.
type podmanRelease int

const (
	// noQuadlet is a host without a generator. Its file is written as for newestQuadlet.
	noQuadlet    podmanRelease = 0
	firstQuadlet podmanRelease = 404
	// newestQuadlet reads every key that we write. Keys of later releases are listed under it too, because only their names matter.
	newestQuadlet podmanRelease = 504
)

func (r podmanRelease) String() string { return fmt.Sprintf("%d.%d", r/100, r%100) }

// keysByRelease holds, for each kind of file, the keys of its main section by the release that brought them.
var keysByRelease = map[string]map[podmanRelease]string{
	"container": {
		404: `AddCapability AddDevice Annotation ContainerName DropCapability Environment EnvironmentFile EnvironmentHost Exec
			ExposeHostPort Group Image Label Network NoNewPrivileges Notify PodmanArgs PublishPort ReadOnly RemapGid RemapUid
			RemapUidSize RemapUsers RunInit SeccompProfile Timezone User VolatileTmp Volume`,
		405: `HealthCmd HealthInterval HealthOnFailure HealthRetries HealthStartPeriod HealthStartupCmd HealthStartupInterval
			HealthStartupRetries HealthStartupSuccess HealthStartupTimeout HealthTimeout IP IP6 LogDriver Mount Rootfs Secret
			SecurityLabelDisable SecurityLabelFileType SecurityLabelLevel SecurityLabelType Tmpfs UserNS`,
		406: "AutoUpdate HostName Mask Pull SecurityLabelNested Sysctl Unmask WorkingDir",
		407: "DNS DNSOption DNSSearch PidsLimit ShmSize Ulimit",
		408: "ContainersConfModule GIDMap GlobalArgs ReadOnlyTmpfs SubGIDMap SubUIDMap UIDMap",
		500: "Entrypoint Pod StopTimeout",
		501: "GroupAdd",
		502: "LogOpt NetworkAlias StopSignal",
		503: "AddHost CgroupsMode HealthLogDestination HealthMaxLogCount HealthMaxLogSize ServiceName StartWithPod",

		newestQuadlet: "AppArmor HttpProxy Memory ReloadCmd ReloadSignal Retry RetryDelay",
	},
	"pod": {
		500: "ContainersConfModule GlobalArgs Network PodName PodmanArgs PublishPort Volume",
		502: "NetworkAlias",
		503: `AddHost DNS DNSOption DNSSearch GIDMap IP IP6 RemapGid RemapUid RemapUidSize RemapUsers ServiceName
			SubGIDMap SubUIDMap UIDMap UserNS`,

		newestQuadlet: "ExitPolicy HostName Label ShmSize StopTimeout",
	},
	"network": {
		404: "DisableDNS Driver Gateway IPAMDriver IPRange IPv6 Internal Label Options Subnet",
		406: "PodmanArgs",
		407: "DNS NetworkName",
		408: "ContainersConfModule GlobalArgs",
		503: "ServiceName",

		newestQuadlet: "InterfaceName NetworkDeleteOnStop",
	},
	"volume": {
		404: "Copy Device Group Label Options Type User",
		406: "PodmanArgs",
		407: "VolumeName",
		408: "ContainersConfModule Driver GlobalArgs Image",
		503: "ServiceName",
	},
	"image": {
		408: "AllTags Arch AuthFile CertDir ContainersConfModule Creds DecryptionKey GlobalArgs Image ImageTag OS PodmanArgs TLSVerify Variant",
		503: "ServiceName",

		newestQuadlet: "Policy Retry RetryDelay",
	},
	"kube": {
		404: "ConfigMap Network PublishPort RemapGid RemapUid RemapUidSize RemapUsers Yaml",
		405: "LogDriver UserNS",
		406: "ExitCodePropagation PodmanArgs",
		407: "AutoUpdate SetWorkingDirectory",
		408: "ContainersConfModule GlobalArgs KubeDownForce",
		502: "LogOpt",
		503: "ServiceName",
	},
	"build": {
		502: `Annotation Arch AuthFile ContainersConfModule DNS DNSOption DNSSearch Environment File ForceRM GlobalArgs GroupAdd
			ImageTag Label Network PodmanArgs Pull Secret SetWorkingDirectory Target TLSVerify Variant Volume`,
		503: "ServiceName",
		505: "Retry RetryDelay",
		507: "BuildArg IgnoreFile",
	},
}

// releases lists, oldest first, the releases that changed what a kind of file may hold.
func (k Kind) releases() []podmanRelease {
	return slices.Sorted(maps.Keys(keysByRelease[k.name]))
}

// since returns the release that brought a key of the main section, or 0 if Quadlet has no such key.
func (k Kind) since(key string) podmanRelease {
	for release, keys := range keysByRelease[k.name] {
		for known := range strings.FieldsSeq(keys) {
			if known == key {
				return release
			}
		}
	}
	return 0
}

// hostRelease returns a function that gives the release of this host's generator. Only its first call starts a process.
func hostRelease(call *module.Call) func() podmanRelease {
	return sync.OnceValue(func() podmanRelease {
		version, err := systemd.QuadletVersion(call.Host, systemd.OwnScope(call.Host))
		var major, minor podmanRelease
		if version != "" {
			if _, err = fmt.Sscanf(version, "%d.%d", &major, &minor); err == nil {
				return major*100 + minor
			}
			err = fmt.Errorf("cannot read Quadlet's version %.40q", version)
		}
		if err != nil {
			call.Warn("The file is written for Podman 5: %v", err)
		}
		return noQuadlet
	})
}

// fixedRelease stands in for hostRelease where the host's generator does not matter.
func fixedRelease(release podmanRelease) func() podmanRelease {
	return func() podmanRelease { return release }
}

// before reports whether the file is for a generator older than this release.
func (r *renderer) before(release podmanRelease) bool {
	return release > firstQuadlet && r.generator() != noQuadlet && r.generator() < release
}

func (r *renderer) lacks(key string) bool { return r.before(r.kind.since(key)) }

// need fails on an older generator. It is for what neither a key nor a flag can express there.
func (r *renderer) need(release podmanRelease, what string) {
	if r.err == nil && r.before(release) {
		r.err = fmt.Errorf("%s needs Podman %s or later, and this host's Quadlet is that of Podman %s; nothing was changed",
			what, release, r.generator())
	}
}

// asFlag returns the row without its key. The key would have passed on false and 0, so the flag does too.
func (row optionRow) asFlag() optionRow {
	row.key, row.zeroCounts = "", true
	return row
}
