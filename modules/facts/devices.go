package facts

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// deviceLinks maps a kind of name, then a kernel name such as sda1, to the other names of that device.
type deviceLinks map[string]map[string][]string

func (l deviceLinks) of(device string) map[string][]string {
	own := map[string][]string{}
	for kind, names := range l {
		own[kind] = append([]string{}, names[device]...)
	}
	return own
}

func (h *host) deviceLinks() deviceLinks {
	links := deviceLinks{"ids": {}, "uuids": {}, "labels": {}, "masters": {}}
	kinds := []string{"id", "uuid", "label"}
	if h.call.Core() >= 22 {
		kinds, links["paths"] = append(kinds, "path"), map[string][]string{}
	}
	for _, kind := range kinds {
		dir, names := "/dev/disk/by-"+kind+"/", links[kind+"s"]
		for _, name := range h.list(dir) {
			if target, err := os.Readlink(h.root + dir + name); err == nil {
				names[filepath.Base(target)] = append(names[filepath.Base(target)], name)
			}
		}
	}
	for _, master := range h.list("/sys/block") {
		for _, member := range h.list("/sys/block/" + master + "/slaves") {
			links["masters"][member] = append(links["masters"][member], master)
		}
	}
	return links
}

func (h *host) blockDevices() facts {
	links, devices := h.deviceLinks(), facts{}
	controllers := map[string]string{}
	output, _ := h.run("lspci", "-D")
	for _, line := range splitLines(output) {
		address, description := cut(line, " ")
		controllers[address] = description
	}
	for _, name := range h.list("/sys/block") {
		dir := "/sys/block/" + name
		disk := h.extent(dir, links)
		disk["virtual"], disk["host"] = 1, ""
		for step := range strings.SplitSeq(h.resolve(dir), "/") {
			disk["host"] = cmp.Or(controllers[step], disk["host"].(string))
		}
		for _, file := range []string{"device/vendor", "device/model", "device/sas_address", "device/sas_device_handle", "removable", "queue/rotational"} {
			disk[filepath.Base(file)] = h.readOrNil(dir + "/" + file)
		}
		if disk["support_discard"] = h.readOrNil(dir + "/queue/discard_granularity"); h.read(dir+"/queue/discard_max_hw_bytes") == "0" {
			disk["support_discard"] = "0"
		}
		_, scheduler := cut(h.read(dir+"/queue/scheduler"), "[")
		disk["scheduler_mode"] = before(scheduler, "]")
		if serial := cmp.Or(h.read(dir+"/device/serial"), h.scsiSerial(dir)); serial != "" {
			disk["serial"] = serial
		}
		for _, id := range links["ids"][name] {
			if wwn, is := strings.CutPrefix(id, "wwn-"); is {
				disk["wwn"] = wwn
			}
		}
		partitions := facts{}
		for _, child := range h.list(dir) {
			if strings.HasPrefix(child, name) {
				partition := h.extent(dir+"/"+child, links)
				partition["start"], partition["uuid"] = h.read(dir+"/"+child+"/start"), nil
				if uuids := links["uuids"][child]; len(uuids) > 0 {
					partition["uuid"] = uuids[0]
				}
				partitions[child] = partition
			}
		}
		disk["partitions"], devices[name] = partitions, disk
	}
	return facts{"devices": devices, "device_links": links}
}

// scsiSerial reads the kernel's copy of the unit serial number page, which follows a header of four bytes.
func (h *host) scsiSerial(dir string) string {
	page, _ := os.ReadFile(h.root + dir + "/device/vpd_pg80")
	return strings.Trim(string(page[min(4, len(page)):]), " \x00")
}

// extent is what disks and partitions have in common.
func (h *host) extent(dir string, links deviceLinks) facts {
	// sysfs counts in these whatever the device's sectors are.
	const unit = 512
	bytes := number(h.read(dir+"/size")) * unit
	found := facts{"links": links.of(filepath.Base(dir)), "size": humanSize(bytes), "sectorsize": unit, "sectors": bytes / unit}
	if size := h.read(dir + "/queue/logical_block_size"); number(size) > 0 {
		found["sectorsize"], found["sectors"] = size, bytes/number(size)
	}
	holders := []string{}
	for _, holder := range h.list(dir + "/holders") {
		if strings.HasPrefix(holder, "dm-") {
			holders = append(holders, cmp.Or(h.read(dir+"/holders/"+holder+"/dm/name"), holder))
		}
	}
	found["holders"] = holders
	return found
}

func humanSize(bytes int64) string {
	size, units := float64(bytes), []string{"Bytes", "KB", "MB", "GB", "TB", "PB", "EB"}
	for ; size >= 1024; size /= 1024 {
		units = units[1:]
	}
	return fmt.Sprintf("%.2f %s", size, units[0])
}

func (h *host) logicalVolumes() any {
	if os.Getuid() != 0 || !h.installed("vgs") {
		return "N/A"
	}
	report := func(program string, columns ...string) (rows [][]string) {
		output, _ := h.run(program, "--noheadings", "--nosuffix", "--units", "g", "--separator", ",", "-o", strings.Join(columns, ","))
		for _, line := range splitLines(output) {
			rows = append(rows, strings.Split(strings.TrimSpace(line), ","))
		}
		return slices.DeleteFunc(rows, func(row []string) bool { return len(row) != len(columns) })
	}
	groups, volumes, disks := map[string]facts{}, facts{}, facts{}
	for _, row := range report("vgs", "vg_name", "vg_size", "vg_free", "lv_count", "pv_count") {
		groups[row[0]] = facts{"size_g": row[1], "free_g": row[2], "num_lvs": row[3], "num_pvs": row[4], "lvs": facts{}}
	}
	for _, row := range report("lvs", "lv_name", "lv_size", "vg_name") {
		volumes[row[0]] = facts{"size_g": row[1], "vg": row[2]}
		if group, known := groups[row[2]]; known {
			group["lvs"].(facts)[row[0]] = facts{"size_g": row[1]}
		}
	}
	for _, row := range report("pvs", "pv_name", "pv_size", "pv_free", "vg_name") {
		if mapped := h.read("/sys/block/" + filepath.Base(row[0]) + "/dm/name"); mapped != "" {
			row[0] = "/dev/mapper/" + mapped
		}
		disks[row[0]] = facts{"size_g": row[1], "free_g": row[2], "vg": row[3]}
	}
	return facts{"vgs": groups, "lvs": volumes, "pvs": disks}
}
