package facts

import (
	"cmp"
	"maps"
	"math"
	"runtime"
	"slices"
	"strings"
)

const dmiDir = "/sys/devices/virtual/dmi/id/"

func unusualHardware(g *gatherer) string {
	switch {
	case g.exists("/proc/sysinfo"):
		return "gopack does not know IBM Z hardware"
	case !g.exists(dmiDir+"product_name") && g.Has("dmidecode") && g.exists("/dev/mem"):
		return "gopack does not read firmware facts through dmidecode"
	}
	return ""
}

func hardwareFacts(g *gatherer) facts {
	found := facts{"mounts": g.mounts(), "lvm": g.logicalVolumes()}
	for _, part := range []facts{g.processors(uname().machine), g.memory(), g.firmware(), g.blockDevices()} {
		maps.Copy(found, part)
	}
	if uptime := g.read("/proc/uptime"); uptime != "" {
		found["uptime_seconds"] = number(uptime)
	}
	return found
}

func (g *gatherer) processors(machine string) facts {
	found, descriptions := facts{}, []string{}
	var threads, cores, siblings int64
	sockets := map[string]bool{}
	for _, line := range g.lines("/proc/cpuinfo") {
		switch key, text := cut(line, ":"); key {
		case "processor":
			threads++
			fallthrough
		case "model name", "Processor", "vendor_id", "cpu", "Vendor":
			descriptions = append(descriptions, text)
		case "flags":
			found["flags"] = strings.Fields(text)
		case "physical id":
			sockets[text] = true
		case "cpu cores":
			cores = cmp.Or(cores, number(text))
		case "siblings":
			siblings = cmp.Or(siblings, number(text))
		}
	}
	if threads == 0 {
		return nil
	}
	count, cores := cmp.Or(int64(len(sockets)), threads), max(cores, 1)
	perCore := max(int64(math.RoundToEven(float64(siblings)/float64(cores))), 1)
	total := count * cores * perCore
	// A paravirtual Xen guest is shown its host's topology.
	if flags, known := found["flags"].([]string); known && machine == "x86_64" && !slices.Contains(flags, "vme") &&
		(g.exists("/proc/xen") || g.read("/sys/hypervisor/type") == "xen") {
		count, cores, perCore, total = threads, threads, 1, threads
	}
	found["processor"], found["processor_count"], found["processor_cores"] = descriptions, count, cores
	found["processor_threads_per_core"], found["processor_vcpus"], found["processor_nproc"] = perCore, total, runtime.NumCPU()
	return found
}

func (g *gatherer) memory() facts {
	mb := map[string]int64{}
	for _, line := range g.lines("/proc/meminfo") {
		key, kilobytes := cut(line, ":")
		mb[key] = number(kilobytes) / 1024
	}
	if len(mb) == 0 {
		return nil
	}
	total, free, reclaimable := mb["MemTotal"], mb["MemFree"], mb["MemFree"]+mb["Cached"]+mb["Buffers"]
	return facts{
		"memtotal_mb": total, "memfree_mb": free, "swaptotal_mb": mb["SwapTotal"], "swapfree_mb": mb["SwapFree"],
		"memory_mb": facts{
			"real":    facts{"total": total, "free": free, "used": total - free},
			"nocache": facts{"free": reclaimable, "used": total - reclaimable},
			"swap":    facts{"total": mb["SwapTotal"], "free": mb["SwapFree"], "used": mb["SwapTotal"] - mb["SwapFree"], "cached": mb["SwapCached"]},
		},
	}
}

// chassisTypes are SMBIOS's enclosure types by number, as Ansible spells them.
const chassisTypes = "Unknown,Other,Unknown,Desktop,Low Profile Desktop,Pizza Box,Mini Tower,Tower,Portable,Laptop,Notebook," +
	"Hand Held,Docking Station,All In One,Sub Notebook,Space-saving,Lunch Box,Main Server Chassis,Expansion Chassis,Sub Chassis," +
	"Bus Expansion Chassis,Peripheral Chassis,RAID Chassis,Rack Mount Chassis,Sealed-case PC,Multi-system,CompactPCI,AdvancedTCA," +
	"Blade,Blade Enclosure,Tablet,Convertible,Detachable,IoT Gateway,Embedded PC,Mini PC,Stick PC"

func (g *gatherer) firmware() facts {
	found := facts{"system_vendor": cmp.Or(g.read(dmiDir+"sys_vendor"), "NA"), "form_factor": "NA"}
	for name := range strings.FieldsSeq("bios_date bios_vendor bios_version board_asset_tag board_name board_serial board_vendor " +
		"board_version chassis_asset_tag chassis_serial chassis_vendor chassis_version product_name product_serial product_uuid product_version") {
		found[name] = cmp.Or(g.read(dmiDir+name), "NA")
	}
	if kind := g.read(dmiDir + "chassis_type"); kind != "" {
		found["form_factor"] = "unknown (" + kind + ")"
		if names := strings.Split(chassisTypes, ","); uint64(number(kind)) < uint64(len(names)) {
			found["form_factor"] = names[number(kind)]
		}
	}
	return found
}
