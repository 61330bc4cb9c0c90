package memory

import (
	"math"
	"os"
	"path"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// freeAtFirstUse asks only once, because the answer shrinks while we read the input that it is about.
var freeAtFirstUse = sync.OnceValue(func() int64 {
	collectOften()
	return min(free(""), belowLimit(unix.RLIMIT_AS, "VmSize:"), belowLimit(unix.RLIMIT_DATA, "VmData:"))
})

const unlimited = math.MaxInt64

// free returns the bytes that the machine and our cgroups can still give. root is empty except in tests.
func free(root string) int64 {
	room := int64(unlimited)
	if available, known := number(root+"/proc/meminfo", "MemAvailable:"); known {
		swap, _ := number(root+"/proc/meminfo", "SwapFree:")
		room = (available + swap) << 10
	}
	cgroups, _ := os.ReadFile(root + "/proc/self/cgroup")
	for line := range strings.Lines(string(cgroups)) {
		_, rest, _ := strings.Cut(strings.TrimSpace(line), ":")
		controller, group, _ := strings.Cut(rest, ":")
		mount, limitFile, usedKey := root+"/sys/fs/cgroup", "memory.max", "anon"
		if controller == "memory" {
			mount, limitFile, usedKey = mount+"/memory", "memory.limit_in_bytes", "total_rss"
		} else if controller != "" {
			continue
		}
		for dir := path.Join(mount, group); strings.HasPrefix(dir, mount); dir = path.Dir(dir) {
			if limit, set := number(dir+"/"+limitFile, ""); set {
				used, _ := number(dir+"/memory.stat", usedKey)
				room = min(room, limit-used)
			}
		}
	}
	return room
}

// belowLimit returns what is left of one of the process's resource limits.
func belowLimit(resource int, usedKey string) int64 {
	var limit unix.Rlimit
	if unix.Getrlimit(resource, &limit) != nil || limit.Cur >= unlimited {
		return unlimited
	}
	used, _ := number("/proc/self/status", usedKey)
	return int64(limit.Cur) - used<<10
}

// number returns the number that follows the key in a file. With no key it is the file's first word.
func number(file, key string) (int64, bool) {
	content, _ := os.ReadFile(file)
	previous := ""
	for word := range strings.FieldsSeq(string(content)) {
		if previous == key {
			n, err := strconv.ParseInt(word, 10, 64)
			return n, err == nil
		}
		previous = word
	}
	return 0, false
}
