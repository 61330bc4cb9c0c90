package docker

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"gopack/internal/moduletest"
)

// limitedDaemon stands in for a daemon whose kernel has the cgroup controllers that the lab lacks.
// It holds one running container, and records the updates that it is sent.
func limitedDaemon(t *testing.T, hostConfig string) (task *moduletest.Task, updates *[]string) {
	updates = new([]string)
	return moduletest.OnDocker(t, Container, "1.41", func(w http.ResponseWriter, r *http.Request) {
		answer := "{}"
		switch r.URL.Path {
		case "/info":
			answer = `{"MemoryLimit": true, "SwapLimit": true, "CpuCfsPeriod": true, "CpuCfsQuota": true,
				"CPUShares": true, "CPUSet": true, "PidsLimit": true, "OomKillDisable": true}`
		case "/containers/web/json":
			answer = `{"Id": "1", "Name": "/web", "Image": "i", "State": {"Running": true}, "HostConfig": ` + hostConfig + `}`
		case "/containers/json":
			answer = "[]"
		case "/containers/1/update":
			body, _ := io.ReadAll(r.Body)
			*updates = append(*updates, string(body))
		default:
			w.WriteHeader(http.StatusNotFound)
		}
		_, _ = io.WriteString(w, answer)
	}), updates
}

// checkWeb runs a task for the container web in check mode, which must not fail.
func checkWeb(task *moduletest.Task, options string) moduletest.Result {
	task.Host.T.Helper()
	result := task.Check("{name: web, " + options + "}")
	if result.Failed() {
		task.Host.T.Fatalf("%s: %s", options, result.Get("msg"))
	}
	return result
}

func TestEachLimitSettlesAndIsSeen(t *testing.T) {
	for _, row := range []struct{ held, same, other, action string }{
		{`{"Memory": 1073741824}`, "memory: 1024m", "memory: 2G", "update"},
		{`{"Memory": 1073741824}`, "memory: 1GB", "memory: 0", "replace"},
		{`{"MemoryReservation": 1024}`, "memory_reservation: 1K", "memory_reservation: 2K", "update"},
		{`{"MemorySwap": -1}`, "memory_swap: unlimited", "memory_swap: 1G", "update"},
		{`{"MemorySwappiness": 0}`, "memory_swappiness: 0", "memory_swappiness: 1", "replace"},
		{`{"OomKillDisable": null}`, "oom_killer: false", "oom_killer: true", "replace"},
		{`{"NanoCpus": 1100000000}`, "cpus: 1.1", "cpus: 2", "update"},
		{`{"CpuPeriod": 1000}`, "cpu_period: 1000", "cpu_period: 2000", "update"},
		{`{"CpuQuota": 1000}`, "cpu_quota: 1000", "cpu_quota: 2000", "update"},
		{`{"CpuShares": 2}`, "cpu_shares: 2", "cpu_shares: 3", "update"},
		{`{"CpusetCpus": "0"}`, "cpuset_cpus: 0", "cpuset_cpus: 0-1", "update"},
		{`{"CpusetMems": "0"}`, "cpuset_mems: 0", "cpuset_mems: 1", "update"},
		{`{"PidsLimit": null}`, "pids_limit: -1", "pids_limit: 9", "replace"},
		{`{"BlkioWeight": 10}`, "blkio_weight: 10", "blkio_weight: 20", "update"},
		{`{"BlkioDeviceReadBps": [{"Path": "/d", "Rate": 1024}]}`,
			"device_read_bps: [{path: /d, rate: 1K}]", "device_read_bps: [{path: /d, rate: 1M}]", "replace"},
		{`{"BlkioDeviceWriteBps": [{"Path": "/d", "Rate": 1024}]}`,
			"device_write_bps: [{path: /d, rate: 1K}]", "device_write_bps: [{path: /e, rate: 1K}]", "replace"},
		{`{"BlkioDeviceReadIOps": [{"Path": "/d", "Rate": 5}]}`,
			"device_read_iops: [{path: /d, rate: 5}]", "device_read_iops: [{path: /d, rate: 6}]", "replace"},
		{`{"BlkioDeviceWriteIOps": [{"Path": "/d", "Rate": 5}]}`,
			"device_write_iops: [{path: /d, rate: 5}]", "device_write_iops: [{path: /d, rate: 6}]", "replace"},
		{`{"StorageOpt": {"size": "1G"}}`, "storage_opts: {size: 1G}", "storage_opts: {size: 2G}", "replace"},
	} {
		task, _ := limitedDaemon(t, row.held)
		for options, want := range map[string][]string{row.same: nil, row.other: {row.action + " web"}} {
			if diff := cmp.Diff(want, checkWeb(task, options).Strings("actions")); diff != "" {
				t.Errorf("%s on %s: %s", options, row.held, diff)
			}
		}
	}
}

func TestMoreMemoryTakesTheSwapLimitAlong(t *testing.T) {
	for held, want := range map[string]string{
		`{"Memory": 100, "MemorySwap": 200}`: `{"Memory":300,"MemorySwap":600}`,
		`{"Memory": 100, "MemorySwap": -1}`:  `{"Memory":300,"MemorySwap":-1}`,
	} {
		task, updates := limitedDaemon(t, held)
		if result := task.Run("{name: web, memory: 300}"); result.Failed() {
			t.Fatal(result.Raw)
		}
		if diff := cmp.Diff([]string{want}, *updates); diff != "" {
			t.Errorf("%s: %s", held, diff)
		}
	}
}

func TestPublishedPorts(t *testing.T) {
	for spec, want := range map[string]string{
		"80":               `{"80/tcp":[{"HostIp":"0.0.0.0","HostPort":""}]}`,
		"10.0.0.1::53/UDP": `{"53/udp":[{"HostIp":"10.0.0.1","HostPort":""}]}`,
		"[::1]:8-9:80":     `{"80/tcp":[{"HostIp":"::1","HostPort":"8-9"}]}`,
		"8-9:1-2":          `{"1/tcp":[{"HostIp":"0.0.0.0","HostPort":"8"}],"2/tcp":[{"HostIp":"0.0.0.0","HostPort":"9"}]}`,
		"8:1-2":            "differ in length",
		"::1:80:80":        "square brackets",
		"70000":            "not a port",
		"80/http":          "protocol",
		"all":              "publish_all_ports",
	} {
		bindings, err := parseBindings([]string{spec}, everyAddress)
		got, _ := json.Marshal(bindings)
		if err != nil {
			got = []byte(err.Error())
		}
		if !strings.Contains(string(got), want) {
			t.Errorf("%s: got %s, want %s", spec, got, want)
		}
	}
}

func TestEnvFilesAsPeopleSaveThem(t *testing.T) {
	for _, content := range []string{"A=1\nB=é=#\n", byteOrderMark + "A=1\r\n\r\n  # note\r\nB=é=#", "A=1\rB=é=#\r"} {
		if got, err := parseEnvFile(content); err != nil || !cmp.Equal(got, entries{"A": "1", "B": "é=#"}) {
			t.Errorf("%q: got %v, %v", content, got, err)
		}
	}
	for content, want := range map[string]string{
		"\xff\xfeA\x00=\x00": "UTF-8", "A=\xe9": "UTF-8", "A=1\nhunter2": "line 2 is", "export A=1": "line 1 is",
	} {
		if _, err := parseEnvFile(content); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %v, want %q", content, err, want)
		}
	}
}
