package facts

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// deviceLinks holds the other names of devices. For example, links["uuids"]["sda1"] lists the UUIDs of sda1.
type deviceLinks map[string]map[string][]string

func (l deviceLinks) of(device string) map[string][]string {
	own := map[string][]string{}
	for kind, names := range l {
		own[kind] = append([]string{}, names[device]...)
	}
	return own
}

func (g *gatherer) deviceLinks() deviceLinks {
	links := deviceLinks{"ids": {}, "uuids": {}, "labels": {}, "masters": {}}
	kinds := []string{"id", "uuid", "label"}
	if g.call.Core() >= 22 {
		kinds, links["paths"] = append(kinds, "path"), map[string][]string{}
	}
	for _, kind := range kinds {
		dir, names := "/dev/disk/by-"+kind+"/", links[kind+"s"]
		for _, name := range g.list(dir) {
			if target, err := os.Readlink(g.Path(dir + name)); err == nil {
				names[filepath.Base(target)] = append(names[filepath.Base(target)], name)
			}
		}
	}
	for _, master := range g.list("/sys/block") {
		for _, member := range g.list("/sys/block/" + master + "/slaves") {
			links["masters"][member] = append(links["masters"][member], master)
		}
	}
	return links
}

func (g *gatherer) blockDevices() facts {
	links, devices := g.deviceLinks(), facts{}
	controllers := map[string]string{}
	output, _ := g.run("lspci", "-D")
	for _, line := range splitLines(output) {
		address, description := cut(line, " ")
		controllers[address] = description
	}
	for _, name := range g.list("/sys/block") {
		dir := "/sys/block/" + name
		disk := g.blockDevice(dir, links)
		disk["virtual"], disk["host"] = 1, ""
		for step := range strings.SplitSeq(g.resolve(dir), "/") {
			disk["host"] = cmp.Or(controllers[step], disk["host"].(string))
		}
		for _, file := range []string{"device/vendor", "device/model", "device/sas_address", "device/sas_device_handle", "removable", "queue/rotational"} {
			disk[filepath.Base(file)] = g.readOrNil(dir + "/" + file)
		}
		if disk["support_discard"] = g.readOrNil(dir + "/queue/discard_granularity"); g.read(dir+"/queue/discard_max_hw_bytes") == "0" {
			disk["support_discard"] = "0"
		}
		_, scheduler := cut(g.read(dir+"/queue/scheduler"), "[")
		disk["scheduler_mode"] = before(scheduler, "]")
		if serial := cmp.Or(g.read(dir+"/device/serial"), g.scsiSerial(dir)); serial != "" {
			disk["serial"] = serial
		}
		for _, id := range links["ids"][name] {
			if wwn, is := strings.CutPrefix(id, "wwn-"); is {
				disk["wwn"] = wwn
			}
		}
		partitions := facts{}
		for _, child := range g.list(dir) {
			if strings.HasPrefix(child, name) {
				partition := g.blockDevice(dir+"/"+child, links)
				partition["start"], partition["uuid"] = g.read(dir+"/"+child+"/start"), nil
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
func (g *gatherer) scsiSerial(dir string) string {
	page, _ := os.ReadFile(g.Path(dir + "/device/vpd_pg80"))
	return strings.Trim(string(page[min(4, len(page)):]), " \x00")
}

// blockDevice returns the facts that both disks and partitions have.
func (g *gatherer) blockDevice(dir string, links deviceLinks) facts {
	// sysfs gives sizes in units of 512 bytes, whatever the device's sector size is.
	const unit = 512
	bytes := number(g.read(dir+"/size")) * unit
	found := facts{"links": links.of(filepath.Base(dir)), "size": humanSize(bytes), "sectorsize": unit, "sectors": bytes / unit}
	if size := g.read(dir + "/queue/logical_block_size"); number(size) > 0 {
		found["sectorsize"], found["sectors"] = size, bytes/number(size)
	}
	holders := []string{}
	for _, holder := range g.list(dir + "/holders") {
		if strings.HasPrefix(holder, "dm-") {
			holders = append(holders, cmp.Or(g.read(dir+"/holders/"+holder+"/dm/name"), holder))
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

func (g *gatherer) logicalVolumes() any {
	if g.UID != 0 || !g.Has("vgs") {
		return "N/A"
	}
	report := func(program string, columns ...string) (rows [][]string) {
		output, _ := g.run(program, "--noheadings", "--nosuffix", "--units", "g", "--separator", ",", "-o", strings.Join(columns, ","))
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
		if mapped := g.read("/sys/block/" + filepath.Base(row[0]) + "/dm/name"); mapped != "" {
			row[0] = "/dev/mapper/" + mapped
		}
		disks[row[0]] = facts{"size_g": row[1], "free_g": row[2], "vg": row[3]}
	}
	return facts{"vgs": groups, "lvs": volumes, "pvs": disks}
}
