package quadlet

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gopack/internal/option"
	"gopack/internal/value"
)

// Pod returns the kind of a .pod file.
func Pod() Kind {
	type rows = []optionRow
	return Kind{name: "pod", restarts: true, rows: slices.Concat(
		rows{
			{option: "name", key: "PodName", write: writeName},
			{option: "network", key: "Network"},
			{option: "publish", key: "PublishPort"},
			{option: "volume", key: "Volume"},
			debugRow(),
		},
		flagRows("add_host cgroup_parent blkio_weight blkio_weight_device cpuset_cpus cpuset_mems cpu_shares cpus device device_read_bps device_write_bps dns"),
		rows{{option: "dns_opt", flag: "--dns-option"}, {option: "dns_search"}, {option: "gidmap"}, {option: "exit_policy", write: writeLowerCase}},
		flagRows("gpus hostname"),
		rows{{option: "infra", zeroCounts: true, peerLine: "PodmanArgs=--infra %s"}, {option: "infra_command", freeText: true}},
		flagRows("infra_conmon_pidfile infra_image infra_name ip ip6"),
		rows{{option: "label", freeText: true}},
		flagRows("label_file mac_address memory memory_swap"),
		rows{{option: "network_alias", peerLine: peerOmits}, {option: "no_hosts", peerLine: "PodmanArgs=--no-hosts %s"}},
		flagRows("pid pod_id_file security_opt share"),
		rows{{option: "share_parent", write: writeLowerCase}},
		flagRows("shm_size shm_size_systemd subgidname subuidname sysctl uidmap userns uts volumes_from"),
	)}
}

// Network returns the kind of a .network file. optionName gives Podman's name for a key of `opt`.
func Network(optionName func(string) string) Kind {
	return Kind{name: "network", rows: []optionRow{
		{option: "name", key: "NetworkName", write: writeName},
		{option: "internal", key: "Internal"},
		{option: "driver", key: "Driver"},
		{option: "gateway", key: "Gateway"},
		{option: "disable_dns", key: "DisableDNS"},
		{option: "subnet", key: "Subnet"},
		{option: "ip_range", key: "IPRange"},
		{option: "net_config", write: func(r *renderer, row optionRow) {
			if r.args.Has("subnet") {
				return
			}
			// Podman pairs the n-th range with the n-th subnet, so the subnets that have a range come first.
			subnets := r.args.Subs(row.option)
			slices.SortStableFunc(subnets, func(a, b option.Args) int {
				return min(len(b.String("ip_range")), 1) - min(len(a.String("ip_range")), 1)
			})
			for _, subnet := range subnets {
				r.writeOurs(optionRow{option: row.option, key: "Subnet", flag: "--subnet"}, subnet.Value("subnet"))
				r.writeOurs(optionRow{option: row.option, key: "Gateway", flag: "--gateway"}, subnet.Value("gateway"))
				r.writeOurs(optionRow{option: row.option, key: "IPRange", flag: "--ip-range"}, subnet.Value("ip_range"))
			}
		}},
		{option: "ipv6", key: "IPv6"},
		{option: "opt", key: "Options", form: formWords, write: func(r *renderer, row optionRow) { writeNetworkOptions(r, row, optionName) }},
		{option: "dns", key: "DNS"},
		{option: "ipam_driver", key: "IPAMDriver"},
		debugRow(),
		{option: "interface_name", peerLine: peerOmits},
		{option: "macvlan", write: func(r *renderer, row optionRow) {
			if parent := r.args.String(row.option); parent != "" && r.generator() >= 600 {
				// Podman 6 has no --macvlan.
				r.podmanArgs(row, "--driver", "macvlan", "--opt", "parent="+parent)
			} else {
				r.writeOurs(row, parent)
			}
		}},
		{option: "route", peerLine: peerOmits},
	}}
}

// writeNetworkOptions expandedLength the task's order, as the peer does.
func writeNetworkOptions(r *renderer, row optionRow, optionName func(string) string) {
	for _, name := range r.args.Sub("opt").Raw().Keys() {
		if v := r.args.Sub("opt").Value(name); v != nil {
			text := value.Str(v)
			if truth, err := strconv.ParseBool(text); err == nil && (name == "isolate" || name == "no_default_route") && r.generator() >= 600 {
				// The netavark of Podman 6 refuses `True` and `False`.
				text = strconv.FormatBool(truth)
			}
			r.writeOurs(row, optionName(name)+"="+text)
			r.writePeers(row, name+"="+value.Str(v))
		}
	}
}

// Volume returns the kind of a .volume file.
func Volume() Kind {
	return Kind{name: "volume", rows: []optionRow{
		{option: "name", key: "VolumeName", write: writeName},
		{option: "driver", key: "Driver", write: func(r *renderer, row optionRow) {
			r.writePeers(row, r.args.Value("driver"))
			if r.args.String("driver") == "image" && !r.options.mentions("Image=") {
				// Quadlet refuses Driver=image without an Image key, but the task names the image in `options`.
				row.key = ""
			}
			r.writeOurs(row, r.args.Value("driver"))
		}},
		{option: "label", key: "Label", form: formWords, freeText: true},
		debugRow(),
		{option: "options", flag: "--opt"},
	}}
}

// ImageSource is what only podman_image knows about its task.
type ImageSource struct {
	// Reference is the image's name with its tag or digest.
	Reference string
	// PullArgs are the words of `pull_extra_args`.
	PullArgs []string
	// AuthFile is the content of a login file for the registry. It is nil if the task has no user name.
	AuthFile []byte
}

// Image returns the kind of an .image file.
func Image(source ImageSource) Kind {
	return Kind{name: "image", authFile: source.AuthFile, rows: []optionRow{
		{option: "arch", key: "Arch"},
		{option: "auth_file", key: "AuthFile", flag: "--authfile", write: func(r *renderer, row optionRow) {
			r.writeOurs(row, r.args.Value(row.option))
			r.writePeers(row, r.args.Raw().Get("authfile"))
		}},
		{option: "ca_cert_dir", key: "CertDir", flag: "--cert-dir"},
		{option: "password", key: "AuthFile", flag: "--authfile", write: func(r *renderer, row optionRow) {
			// The password goes in a private file, because Quadlet's Creds= would put it on the service's command line.
			if source.AuthFile != nil {
				r.writeOurs(row, r.dir+"/"+r.filename+authFileSuffix)
				r.peers = append(r.peers, "Creds="+r.args.String("username")+":"+r.args.String("password"))
			}
		}},
		{option: "platform", peerLine: peerOmits},
		{option: "tag", key: "Image", write: func(r *renderer, row optionRow) {
			reference := r.args.String("name")
			r.writePeers(row, reference)
			if r.args.String("tag") != "latest" {
				reference = source.Reference
			}
			if !isBareWord(reference) {
				r.err = fmt.Errorf("%q is not an image's name", reference)
			}
			r.writeOurs(row, reference)
		}},
		{option: "validate_certs", key: "TLSVerify"},
		{option: "pull_extra_args", freeText: true, write: func(r *renderer, row optionRow) {
			if len(source.PullArgs) > 0 {
				r.podmanArgs(row, source.PullArgs...)
			}
		}},
	}}
}

// writeName writes a key that has no flag to fall back on.
func writeName(r *renderer, row optionRow) {
	if text := r.args.String(row.option); !fitsWholeValue(text) {
		r.err = fmt.Errorf("%s %q cannot stand in a Quadlet file: remove the blanks, quotes or control characters", row.option, text)
	}
	if r.lacks(row.key) {
		// Such a generator names a network or a volume after its file.
		if own := "systemd-" + strings.TrimSuffix(r.filename, "."+r.kind.name); r.args.String(row.option) != own {
			r.need(r.kind.since(row.key), fmt.Sprintf("a %s that is not named systemd-FILE after its Quadlet file", r.kind.name))
		}
		return
	}
	r.writeRow(row, r.args.Value(row.option))
}
