package facts

import (
	"slices"
	"strings"
)

// virtualizationFacts runs its checks in order, and the first match gives the type.
// Containers come first, so a container in a virtual machine is reported as a container.
func virtualizationFacts(g *gatherer) facts {
	const guest, server = "guest", "host"
	found := facts{"virtualization_type": "NA", "virtualization_role": "NA"}
	seen := map[string][]string{guest: {}, server: {}}
	check := func(matches bool, technology, role string) {
		if matches && found["virtualization_type"] == "NA" {
			found["virtualization_type"], found["virtualization_role"] = technology, role
		}
		if matches && !slices.Contains(seen[role], technology) {
			seen[role] = append(seen[role], technology)
		}
	}
	mentions := func(text string, words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) })
	}
	among := func(text string, all ...string) bool { return slices.Contains(all, text) }

	cgroup, environment, declared := g.read("/proc/1/cgroup"), "\x00"+g.read("/proc/1/environ"), g.read("/run/systemd/container")
	openVZ := g.exists("/proc/vz") && !g.exists("/proc/lve")
	check(mentions(cgroup, "/docker/", "/docker-"), "docker", guest)
	check(mentions(cgroup, "/lxc/", "/machine.slice/machine-lxc"), "lxc", guest)
	check(mentions(cgroup, "/system.slice/containerd.service"), "containerd", guest)
	check(mentions(environment, "\x00container=lxc"), "lxc", guest)
	check(mentions(environment, "\x00container=podman"), "podman", guest)
	check(mentions(environment, "\x00container="), "container", guest)
	check(openVZ && g.exists("/proc/bc"), "openvz", server)
	check(openVZ && !g.exists("/proc/bc"), "openvz", guest)
	check(declared != "", declared, guest)
	check(g.exists("/.dockerenv") || g.exists("/.dockerinit"), "docker", guest)
	check(len(seen[guest]) > 0, "container", guest)

	controlsXen := mentions(g.read("/proc/xen/capabilities"), "control_d")
	check(controlsXen, "xen", server)
	check(!controlsXen && g.exists("/proc/xen"), "xen", guest)

	product, vendor, bios := g.read(dmiDir+"product_name"), g.read(dmiDir+"sys_vendor"), g.read(dmiDir+"bios_vendor")
	check(among(product, "KVM", "KVM Server", "Bochs", "AHV", "CloudStack KVM Hypervisor"), "kvm", guest)
	check(vendor == "oVirt", "oVirt", guest)
	check(vendor == "Red Hat" && g.read(dmiDir+"product_family") == "RHV", "RHV", guest)
	check(vendor == "Red Hat" && product == "RHEV Hypervisor", "RHEV", guest)
	check(strings.HasPrefix(product, "VMware"), "VMware", guest)
	check(among(product, "OpenStack Compute", "OpenStack Nova"), "openstack", guest)
	check(product == "BHYVE", "bhyve", guest)
	check(bios == "Xen", "xen", guest)
	check(bios == "innotek GmbH", "virtualbox", guest)
	check(among(bios, "Amazon EC2", "DigitalOcean", "Hetzner", "Linode"), "kvm", guest)
	check(among(vendor, "QEMU", "Amazon EC2", "DigitalOcean", "Google", "Scaleway", "Nutanix"), "kvm", guest)
	check(vendor == "KubeVirt", "KubeVirt", guest)
	check(vendor == "Microsoft Corporation", "VirtualPC", guest)
	check(strings.HasPrefix(vendor, "Parallels"), "parallels", guest)
	check(vendor == "OpenStack Foundation", "openstack", guest)

	processor, modules := g.read("/proc/cpuinfo"), "\n"+g.read("/proc/modules")
	check(mentions(processor, "QEMU Virtual CPU", "emulated by qemu"), "kvm", guest)
	check(mentions(processor, "User Mode Linux"), "uml", guest)
	check(mentions(modules, "\nkvm "), "kvm", server)
	check(mentions(modules, "\nvboxdrv "), "virtualbox", server)
	check(mentions(modules, "\nvirtio "), "kvm", guest)
	check(g.exists("/dev/kvm"), "kvm", server)

	found["virtualization_tech_guest"], found["virtualization_tech_host"] = seen[guest], seen[server]
	return found
}
