package facts

import (
	"slices"
	"strings"
)

// virtualizationFacts weighs its signs in order: the first that holds is the type, so a container wins over its machine.
func virtualizationFacts(h *host) facts {
	const guest, server = "guest", "host"
	found := facts{"virtualization_type": "NA", "virtualization_role": "NA"}
	seen := map[string][]string{guest: {}, server: {}}
	sign := func(holds bool, technology, role string) {
		if holds && found["virtualization_type"] == "NA" {
			found["virtualization_type"], found["virtualization_role"] = technology, role
		}
		if holds && !slices.Contains(seen[role], technology) {
			seen[role] = append(seen[role], technology)
		}
	}
	mentions := func(text string, words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) })
	}
	among := func(text string, all ...string) bool { return slices.Contains(all, text) }

	cgroup, environment, declared := h.read("/proc/1/cgroup"), "\x00"+h.read("/proc/1/environ"), h.read("/run/systemd/container")
	openVZ := h.exists("/proc/vz") && !h.exists("/proc/lve")
	sign(mentions(cgroup, "/docker/", "/docker-"), "docker", guest)
	sign(mentions(cgroup, "/lxc/", "/machine.slice/machine-lxc"), "lxc", guest)
	sign(mentions(cgroup, "/system.slice/containerd.service"), "containerd", guest)
	sign(mentions(environment, "\x00container=lxc"), "lxc", guest)
	sign(mentions(environment, "\x00container=podman"), "podman", guest)
	sign(mentions(environment, "\x00container="), "container", guest)
	sign(openVZ && h.exists("/proc/bc"), "openvz", server)
	sign(openVZ && !h.exists("/proc/bc"), "openvz", guest)
	sign(declared != "", declared, guest)
	sign(h.exists("/.dockerenv") || h.exists("/.dockerinit"), "docker", guest)
	sign(len(seen[guest]) > 0, "container", guest)

	controlsXen := mentions(h.read("/proc/xen/capabilities"), "control_d")
	sign(controlsXen, "xen", server)
	sign(!controlsXen && h.exists("/proc/xen"), "xen", guest)

	product, vendor, bios := h.read(dmiDir+"product_name"), h.read(dmiDir+"sys_vendor"), h.read(dmiDir+"bios_vendor")
	sign(among(product, "KVM", "KVM Server", "Bochs", "AHV", "CloudStack KVM Hypervisor"), "kvm", guest)
	sign(vendor == "oVirt", "oVirt", guest)
	sign(vendor == "Red Hat" && h.read(dmiDir+"product_family") == "RHV", "RHV", guest)
	sign(vendor == "Red Hat" && product == "RHEV Hypervisor", "RHEV", guest)
	sign(strings.HasPrefix(product, "VMware"), "VMware", guest)
	sign(among(product, "OpenStack Compute", "OpenStack Nova"), "openstack", guest)
	sign(product == "BHYVE", "bhyve", guest)
	sign(bios == "Xen", "xen", guest)
	sign(bios == "innotek GmbH", "virtualbox", guest)
	sign(among(bios, "Amazon EC2", "DigitalOcean", "Hetzner", "Linode"), "kvm", guest)
	sign(among(vendor, "QEMU", "Amazon EC2", "DigitalOcean", "Google", "Scaleway", "Nutanix"), "kvm", guest)
	sign(vendor == "KubeVirt", "KubeVirt", guest)
	sign(vendor == "Microsoft Corporation", "VirtualPC", guest)
	sign(strings.HasPrefix(vendor, "Parallels"), "parallels", guest)
	sign(vendor == "OpenStack Foundation", "openstack", guest)

	processor, modules := h.read("/proc/cpuinfo"), "\n"+h.read("/proc/modules")
	sign(mentions(processor, "QEMU Virtual CPU", "emulated by qemu"), "kvm", guest)
	sign(mentions(processor, "User Mode Linux"), "uml", guest)
	sign(mentions(modules, "\nkvm "), "kvm", server)
	sign(mentions(modules, "\nvboxdrv "), "virtualbox", server)
	sign(mentions(modules, "\nvirtio "), "kvm", guest)
	sign(h.exists("/dev/kvm"), "kvm", server)

	found["virtualization_tech_guest"], found["virtualization_tech_host"] = seen[guest], seen[server]
	return found
}
