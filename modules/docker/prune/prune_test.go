package prune

import (
	"io"
	"net/http"
	"slices"
	"testing"

	"gopack/internal/moduletest"
)

// The scripted host's clock stands at the start of 2030, which is 1893456000.
var lists = map[string]string{
	"/containers/json": `[
		{"Id": "c-web", "Names": ["/web"], "State": "running", "ImageID": "i-web", "Mounts": [{"Name": "used"}], "NetworkSettings": {"Networks": {"front": {}}}},
		{"Id": "c-old", "Names": ["/old"], "State": "exited", "ImageID": "i-old", "SizeRw": 5, "Created": 1893000000, "Labels": {"tier": "job"},
		 "NetworkSettings": {"Networks": {"back": {}}}},
		{"Id": "c-new", "Names": ["/new"], "State": "created", "ImageID": "i-web", "SizeRw": 2, "Created": 1893455000}]`,
	"/images/json": `[{"Id": "i-web", "RepoTags": ["web:1"]}, {"Id": "i-old", "RepoTags": ["<none>:<none>"], "Size": 10},
		{"Id": "i-spare", "RepoTags": ["spare:1"], "Size": 20}]`,
	"/networks": `[{"Id": "n1", "Name": "bridge"}, {"Id": "n2", "Name": "front"}, {"Id": "n3", "Name": "back"}]`,
	"/volumes": `{"Volumes": [{"Name": "used", "Driver": "local"}, {"Name": "named", "Driver": "local"},
		{"Name": "share", "Driver": "local", "Options": {"type": "nfs"}},
		{"Name": "anonymous", "Driver": "local", "Labels": {"com.docker.volume.anonymous": ""}}]}`,
	"/system/df": `{"BuildCache": [
		{"ID": "recent", "Size": 600, "Type": "regular", "LastUsedAt": "2029-12-31T23:00:00Z"},
		{"ID": "stale", "Size": 600, "Type": "source.local", "LastUsedAt": "2029-06-01T00:00:00Z"},
		{"ID": "shared", "Size": 9, "Shared": true, "LastUsedAt": "2029-07-01T00:00:00Z"},
		{"ID": "busy", "Size": 1, "InUse": true, "LastUsedAt": "2029-08-01T00:00:00Z"}]}`,
}

// daemon returns a task whose daemon has these answers besides the lists, and the requests that are no reads.
func daemon(t *testing.T, version string, answers map[string]string) (*moduletest.Task, *[]string) {
	var changes []string
	return moduletest.OnDocker(t, Module, version, func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet {
			changes = append(changes, r.Method+" "+r.URL.Path+" "+r.FormValue("filters"))
		}
		answer, own := answers[r.URL.Path]
		if !own {
			answer = lists[r.URL.Path]
		}
		_, _ = io.WriteString(w, answer)
	}), &changes
}

func TestCheckModeListsWhatWouldGo(t *testing.T) {
	for _, c := range []struct{ version, arguments, key, want string }{
		{"1.44", "{containers: true}", "[containers,containers_space_reclaimed]", `[["c-old","c-new"],7]`},
		{"1.44", "{containers: true, containers_filters: {until: 24h}}", "containers", `["c-old"]`},
		{"1.44", "{containers: true, containers_filters: {label!: [tier=job]}}", "containers", `["c-new"]`},
		{"1.44", "{images: true}", "images", `[]`},
		{"1.44", "{images: true, containers: true}", "images", `[{"Deleted":"i-old"}]`},
		{"1.44", "{images: true, images_filters: {dangling: false}}", "images", `[{"Untagged":"spare:1"},{"Deleted":"i-spare"}]`},
		{"1.44", "{networks: true}", "networks", `["back"]`},
		{"1.44", "{volumes: true}", "volumes", `["anonymous"]`},
		{"1.44", "{volumes: true, volumes_filters: {all: true}}", "volumes", `["named","anonymous"]`},
		{"1.41", "{volumes: true}", "volumes", `["named","anonymous"]`},
		{"1.44", "{builder_cache: true}", "builder_cache_caches_deleted", `["stale","recent"]`},
		{"1.44", "{builder_cache: true, builder_cache_all: true}", "builder_cache_caches_deleted", `["stale","shared","recent"]`},
		{"1.44", "{builder_cache: true, builder_cache_keep_storage: 1K}", "builder_cache_caches_deleted", `["stale"]`},
		{"1.44", "{builder_cache: true, builder_cache_filters: {until: 24h}}", "builder_cache_caches_deleted", `["stale"]`},
		{"1.44", "{builder_cache: true, builder_cache_filters: {type: frontend}}", "builder_cache_caches_deleted", `[]`},
	} {
		task, changes := daemon(t, c.version, nil)
		result := task.Check(c.arguments)
		if result.Get(c.key).Raw != c.want || result.Changed() != (c.want != "[]") || len(*changes) > 0 {
			t.Errorf("%s on %s: want %s, got %s after %q", c.arguments, c.version, c.want, result.Raw, *changes)
		}
	}
}

func TestChangedIsWhatTheDaemonPruned(t *testing.T) {
	answers := map[string]string{"/containers/prune": `{"ContainersDeleted": ["c-old"], "SpaceReclaimed": 5}`, "/build/prune": `{"SpaceReclaimed": 0}`}
	task, changes := daemon(t, "1.44", answers)
	result := task.Run("{containers: true, containers_filters: {label: tier}}")
	if !result.Changed() || result.Get("[containers,containers_space_reclaimed]").Raw != `[["c-old"],5]` {
		t.Error(result.Raw)
	}
	if want := []string{`POST /containers/prune {"label":["tier"]}`}; !slices.Equal(*changes, want) {
		t.Errorf("got %q, want %q", *changes, want)
	}
	task.Unchanged("{builder_cache: true}")
}

func TestAContainerThatWasSetAsideIsSparedWithItsNetwork(t *testing.T) {
	task, changes := daemon(t, "1.44", map[string]string{"/containers/json": `[{"Id": "c-old", "Names": ["/old"], "State": "exited"},
		{"Id": "c-aside", "Names": ["/web.gopack-old"], "State": "exited", "NetworkSettings": {"Networks": {"front": {}}}}]`})
	result := task.Run("{containers: true, networks: true}")
	if want := []string{"DELETE /containers/c-old ", "DELETE /networks/n3 "}; !slices.Equal(*changes, want) || len(result.Strings("warnings")) != 2 {
		t.Errorf("got %q, want %q: %s", *changes, want, result.Raw)
	}
}

func TestBadInputRemovesNothing(t *testing.T) {
	for arguments, cause := range map[string]string{
		"volumes: true, volumes_filters: {until: 1h}":    `volumes_filters: invalid filter "until"`,
		"images: true, images_filters: {dangling: some}": "dangling must be true or false",
		"networks: true, networks_filters: {name: a}":    `invalid filter "name"`,
		"builder_cache_keep_storage: plenty":             "is not a size",
	} {
		task, changes := daemon(t, "1.44", nil)
		if task.Fails("{containers: true, "+arguments+"}", cause); len(*changes) > 0 {
			t.Errorf("%s: %q", arguments, *changes)
		}
	}
}
