package facts

import (
	"fmt"
	"slices"
	"strings"

	"gopack/internal/python/fnmatch"
)

// family is a group of facts that gather_subset turns on or off together.
type family struct {
	name string
	// aliases are further names that gather_subset takes for the whole family.
	aliases string
	// minimal families make up `min`.
	minimal bool
	// requires names the families that Ansible always returns together with this one.
	requires string
	gather   func(*gatherer) facts
	// needsPython is optional. It says why the Python module would know more about this host, or returns "".
	needsPython func(*gatherer) string
}

// families lists the network first, so that another family's fact replaces an interface that has the same name.
func families() []family {
	return []family{
		{name: "network", aliases: "interfaces default_ipv4 default_ipv6 all_ipv4_addresses all_ipv6_addresses",
			requires: "platform distribution", gather: networkFacts},
		{name: "platform", aliases: "system kernel kernel_version machine python_version architecture machine_id",
			minimal: true, gather: platformFacts},
		{name: "distribution", aliases: "distribution_version distribution_release distribution_major_version distribution_cpe_name os_family",
			minimal: true, gather: distributionFacts, needsPython: unknownDistribution},
		{name: "user", aliases: "user_id user_uid user_gid user_gecos user_dir user_shell real_user_id effective_user_id effective_group_ids",
			minimal: true, gather: userFacts},
		{name: "ssh_pub_keys", aliases: "ssh_host_pub_keys ssh_host_key_dsa_public ssh_host_key_rsa_public " +
			"ssh_host_key_ecdsa_public ssh_host_key_ed25519_public", minimal: true, gather: hostKeyFacts},
		{name: "caps", aliases: "system_capabilities system_capabilities_enforced", minimal: true, gather: capabilityFacts},
		{name: "apparmor", minimal: true, gather: appArmorFacts},
		{name: "cmdline", minimal: true, gather: commandLineFacts},
		{name: "date_time", minimal: true, gather: dateTimeFacts},
		{name: "dns", minimal: true, gather: resolverFacts},
		{name: "env", minimal: true, gather: environmentFacts},
		{name: "fips", minimal: true, gather: fipsFacts},
		{name: "local", minimal: true, gather: localFacts},
		{name: "lsb", minimal: true, gather: lsbFacts},
		{name: "pkg_mgr", minimal: true, requires: "distribution", gather: packageManagerFacts, needsPython: unknownDistribution},
		{name: "python", minimal: true, gather: pythonFacts},
		{name: "selinux", minimal: true, gather: selinuxFacts},
		{name: "service_mgr", minimal: true, requires: "platform distribution", gather: serviceManagerFacts},
		{name: "hardware", aliases: "processor processor_cores processor_count mounts devices",
			requires: "platform", gather: hardwareFacts, needsPython: unusualHardware},
		{name: "virtual", aliases: "virtualization_type virtualization_role virtualization_tech_guest virtualization_tech_host",
			gather: virtualizationFacts, needsPython: unusualHardware},
		{name: "chroot", aliases: "is_chroot", gather: chrootFacts},
		{name: "loadavg", gather: loadFacts},
		{name: "systemd", gather: systemdFacts},
		{name: "iscsi", gather: iscsiFacts},
		{name: "nvme", gather: nvmeFacts},
		{name: "fibre_channel_wwn", gather: fibreChannelFacts},
		{name: "facter", needsPython: externalTool("facter", "cfacter", "/opt/puppetlabs/bin/facter")},
		{name: "ohai", needsPython: externalTool("ohai")},
	}
}

func (f family) names() []string { return append(strings.Fields(f.aliases), f.name) }

func externalTool(programs ...string) func(*gatherer) string {
	return func(g *gatherer) string {
		if slices.ContainsFunc(programs, g.Has) {
			return "gopack does not gather the facts of " + programs[0]
		}
		return ""
	}
}

// choose returns the families that gather_subset asks for. A name that is listed is gathered, even if a `!` excludes it.
func choose(subsets []string) ([]family, error) {
	all := families()
	var valid []string
	for _, f := range all {
		valid = append(valid, f.names()...)
	}
	for _, subset := range subsets {
		if subset != "all" && subset != "min" && !strings.HasPrefix(subset, "!") && !slices.Contains(valid, subset) {
			slices.Sort(valid)
			return nil, fmt.Errorf("gather_subset has no subset '%s'; it takes all, min, %s", subset, strings.Join(valid, ", "))
		}
	}
	given := func(subset string) bool { return slices.Contains(subsets, subset) }
	var wanted []string
	for _, f := range all {
		on := slices.ContainsFunc(f.names(), func(name string) bool {
			minimal := f.minimal && name == f.name
			excluded := given("!"+name) || given("!"+f.name) || (minimal && given("!min")) || (!minimal && given("!all"))
			return given(name) || (!excluded && (minimal || given("all")))
		})
		if on {
			wanted = append(append(wanted, f.name), strings.Fields(f.requires)...)
		}
	}
	return slices.DeleteFunc(all, func(f family) bool { return !slices.Contains(wanted, f.name) }), nil
}

// filter is the `filter` option.
type filter []string

func newFilter(patterns []string) filter {
	if slices.Contains(patterns, "") {
		return nil
	}
	return patterns
}

func (f filter) matches(name string) bool {
	return len(f) == 0 || slices.ContainsFunc(f, func(pattern string) bool {
		return fnmatch.Match(pattern, name) || fnmatch.Match(pattern, strings.TrimPrefix(name, "ansible_"))
	})
}

// narrow drops the families that cannot match. This saves time for `service` and `package`,
// which ask for one fact before each task.
func (f filter) narrow(chosen []family) []family {
	if len(f) == 0 {
		return chosen
	}
	var needed []string
	for _, pattern := range f {
		at := slices.IndexFunc(chosen, func(c family) bool { return slices.Contains(c.names(), strings.TrimPrefix(pattern, "ansible_")) })
		if at < 0 {
			return chosen
		}
		needed = append(needed, chosen[at].name)
	}
	return slices.DeleteFunc(chosen, func(c family) bool { return !slices.Contains(needed, c.name) })
}
