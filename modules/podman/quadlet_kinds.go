package podman

import (
	"slices"
	"strings"

	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/internal/value"
)

// planPodQuadlet is podman_pod with `state: quadlet`.
func planPodQuadlet(call *module.Call, args option.Args) (*module.Plan, error) {
	return planQuadlet(call, args, podQuadlet())
}

func podQuadlet() quadletKind {
	type rows = []quadletRow
	return quadletKind{name: "pod", restarts: true, rows: slices.Concat(
		rows{
			{option: "name", key: "PodName", write: writeQuadletName},
			{option: "network", key: "Network"},
			{option: "publish", key: "PublishPort"},
			{option: "volume", key: "Volume"},
			quadletDebugRow(),
		},
		quadletFlagRows("add_host cgroup_parent blkio_weight blkio_weight_device cpuset_cpus cpuset_mems cpu_shares cpus device device_read_bps device_write_bps dns"),
		rows{{option: "dns_opt", flag: "--dns-option"}, {option: "dns_search"}, {option: "gidmap"}, {option: "exit_policy", write: writeQuadletLowerCase}},
		quadletFlagRows("gpus hostname"),
		rows{{option: "infra", zeroCounts: true, peerLine: "PodmanArgs=--infra %s"}, {option: "infra_command", freeText: true}},
		quadletFlagRows("infra_conmon_pidfile infra_image infra_name ip ip6"),
		rows{{option: "label", freeText: true}},
		quadletFlagRows("label_file mac_address memory memory_swap"),
		rows{{option: "network_alias", peerLine: peerOmits}, {option: "no_hosts", peerLine: "PodmanArgs=--no-hosts %s"}},
		quadletFlagRows("pid pod_id_file security_opt share"),
		rows{{option: "share_parent", write: writeQuadletLowerCase}},
		quadletFlagRows("shm_size shm_size_systemd subgidname subuidname sysctl uidmap userns uts volumes_from"),
	)}
}

func networkQuadlet() quadletKind {
	return quadletKind{name: "network", rows: []quadletRow{
		{option: "name", key: "NetworkName", write: writeQuadletName},
		{option: "internal", key: "Internal"},
		{option: "driver", key: "Driver"},
		{option: "gateway", key: "Gateway"},
		{option: "disable_dns", key: "DisableDNS"},
		{option: "subnet", key: "Subnet"},
		{option: "ip_range", key: "IPRange"},
		{option: "net_config", write: func(q *quadletText, row quadletRow) {
			if q.args.Has("subnet") {
				return
			}
			for _, subnet := range subnetArgs(q.args) {
				q.writeOurs(quadletRow{option: row.option, key: "Subnet", flag: "--subnet"}, subnet.Value("subnet"))
				q.writeOurs(quadletRow{option: row.option, key: "Gateway", flag: "--gateway"}, subnet.Value("gateway"))
				q.writeOurs(quadletRow{option: row.option, key: "IPRange", flag: "--ip-range"}, subnet.Value("ip_range"))
			}
		}},
		{option: "ipv6", key: "IPv6"},
		{option: "opt", key: "Options", form: formWords, write: writeQuadletNetworkOptions},
		{option: "dns", key: "DNS"},
		{option: "ipam_driver", key: "IPAMDriver"},
		quadletDebugRow(),
		{option: "interface_name", peerLine: peerOmits},
		{option: "macvlan", write: func(q *quadletText, row quadletRow) {
			if parent := q.args.String(row.option); parent != "" && q.release() >= 600 {
				// Podman 6 has no --macvlan.
				q.podmanArgs(row, "--driver", "macvlan", "--opt", "parent="+parent)
			} else {
				q.writeOurs(row, parent)
			}
		}},
		{option: "route", peerLine: peerOmits},
	}}
}

// writeQuadletNetworkOptions keeps the task's order, as the peer does.
func writeQuadletNetworkOptions(q *quadletText, row quadletRow) {
	for _, name := range q.args.Sub("opt").Raw().Keys() {
		if v := q.args.Sub("opt").Value(name); v != nil {
			text := value.Str(v)
			if q.release() >= 600 {
				// Its netavark takes no `True` or `False`.
				text = canonicalNetworkOption(name, text)
			}
			q.writeOurs(row, networkOptName(name)+"="+text)
			q.writePeers(row, name+"="+value.Str(v))
		}
	}
}

func volumeQuadlet() quadletKind {
	return quadletKind{name: "volume", rows: []quadletRow{
		{option: "name", key: "VolumeName", write: writeQuadletName},
		{option: "driver", key: "Driver", write: func(q *quadletText, row quadletRow) {
			q.writePeers(row, q.args.Value("driver"))
			if q.args.String("driver") == "image" && !strings.Contains(strings.Join(q.args.Strings("quadlet_options"), "\n"), "Image=") {
				// With this driver the key demands an Image key, and the task has the image among its options.
				row.key = ""
			}
			q.writeOurs(row, q.args.Value("driver"))
		}},
		{option: "label", key: "Label", form: formWords, freeText: true},
		quadletDebugRow(),
		{option: "options", flag: "--opt"},
	}}
}
