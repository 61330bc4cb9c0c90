package podman

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"gopack/internal/module"
	"gopack/internal/units"
)

// quadletRelease is the Podman release that a generator belongs to: 408 is 4.8.
type quadletRelease int

const (
	// noQuadlet is a host without a generator. Its file is written as for newestQuadlet.
	noQuadlet    quadletRelease = 0
	firstQuadlet quadletRelease = 404
	// newestQuadlet reads every key that we write. Later keys are listed under it, as only their names matter.
	newestQuadlet quadletRelease = 504
)

func (r quadletRelease) String() string { return fmt.Sprintf("%d.%d", r/100, r%100) }

// quadletKeys holds, for each kind of file, the keys of its main section by the release that brought them.
var quadletKeys = map[string]map[quadletRelease]string{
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
}

// releases lists, oldest first, the releases that changed what a kind of file may hold.
func (k quadletKind) releases() []quadletRelease {
	return slices.Sorted(maps.Keys(quadletKeys[k.name]))
}

// since returns the release that brought a key of the main section, or 0 if Quadlet has no such key.
func (k quadletKind) since(key string) quadletRelease {
	for release, keys := range quadletKeys[k.name] {
		for known := range strings.FieldsSeq(keys) {
			if known == key {
				return release
			}
		}
	}
	return 0
}

// hostQuadlet returns a function that gives the release of this host's generator. Only its first call starts a process.
func hostQuadlet(call *module.Call) func() quadletRelease {
	return sync.OnceValue(func() quadletRelease {
		version, err := units.QuadletVersion(call.Context, units.OwnScope())
		var major, minor quadletRelease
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

// before reports whether the file is for a generator older than this release.
func (q *quadletText) before(release quadletRelease) bool {
	return release > firstQuadlet && q.release() != noQuadlet && q.release() < release
}

func (q *quadletText) release() quadletRelease {
	if q.generator == nil {
		return noQuadlet
	}
	return q.generator()
}

func (q *quadletText) lacks(key string) bool { return q.before(q.kind.since(key)) }

// need refuses what an older generator cannot be told in any way.
func (q *quadletText) need(release quadletRelease, what string) {
	if q.err == nil && q.before(release) {
		q.err = fmt.Errorf("%s needs Podman %s or later, and this host's Quadlet is that of Podman %s; nothing was changed",
			what, release, q.release())
	}
}

// checkFlags refuses an option that the generator's Podman does not have, not even as a flag.
func (q *quadletText) checkFlags() error {
	features, table := commandFeatures[q.kind.name+" create"], flagTable(nil)
	switch q.kind.name {
	case "container":
		features, table = slices.Concat(workloadFeatures, containerFeatures), containerFlags
	case "pod":
		features, table = slices.Concat(workloadFeatures, podFeatures), podFlags
	}
	isUsed := func(f feature) bool { return f.usedIn(q.flags, table) != "" }
	if !slices.ContainsFunc(features, isUsed) || q.release() == noQuadlet {
		return nil
	}
	podman := &engine{version: func() (string, error) { return q.release().String(), nil }}
	return podman.checkFeatures(features, q.flags, table)
}

// asFlag is the row without its key. A key passes on false and 0, so its flag must too.
func (row quadletRow) asFlag() quadletRow {
	row.key, row.zeroCounts = "", true
	return row
}
