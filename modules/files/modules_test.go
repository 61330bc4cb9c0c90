package files

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"gopack/internal/host"
	"gopack/internal/host/hosttest"
	"gopack/internal/moduletest"
)

func assertFiles(t *testing.T, h *hosttest.Host, want map[string]string) {
	t.Helper()
	files := h.Files()
	for path, entry := range want {
		if files[path] != entry {
			t.Errorf("%s is %q, not %q", path, files[path], entry)
		}
	}
}

func TestFileChangesEachKindOfPathOnce(t *testing.T) {
	h := hosttest.New(t)
	task := moduletest.New(h, File)
	h.Write("/d/sub/f", "text")
	task.Changes(`{path: $ROOT/d/new/deep, state: directory}`)
	task.Changes(`{path: $ROOT/d, mode: "u=rwX,go=", recurse: true}`)
	task.Changes(`{path: $ROOT/link, src: d/sub/f, state: link}`)
	task.Changes(`{path: $ROOT/hard, src: $ROOT/link, state: hard}`)
	task.Changes(`{path: $ROOT/empty, state: touch, access_time: preserve, modification_time: preserve}`)
	result := task.Changes(`{path: $ROOT/link, state: file, mode: "0640", modification_time: "202001020304.05"}`)
	if result.Get("path").Str != h.Path("/d/sub/f") || result.Get("mode").Str != "0640" || result.Get("diff.before.mode").Str != "0600" {
		t.Errorf("got %s", result.Raw)
	}
	if info, err := os.Stat(h.Path("/hard")); err != nil || info.ModTime().Format(time.DateTime) != "2020-01-02 03:04:05" {
		t.Errorf("got %v, %v", info, err)
	}
	assertFiles(t, h, map[string]string{"/d/new/deep": "drwx------ ", "/hard": "-rw-r----- text", "/link": "Lrwxrwxrwx d/sub/f"})
	if result := task.Changes(`{path: $ROOT/d, state: absent}`); !slices.Equal(result.Strings("diff.before.path_content.files"), []string{h.Path("/d/sub/f")}) {
		t.Errorf("got %s", result.Raw)
	}
	assertFiles(t, h, map[string]string{"/d": ""})
}

func TestWholeSecondsAreFloats(t *testing.T) {
	h := hosttest.New(t)
	h.Write("/d/f", "text")
	if err := os.Chtimes(h.Path("/d/f"), time.Time{}, time.Unix(1700000000, 0)); err != nil {
		t.Fatal(err)
	}
	fromStat := moduletest.New(h, Stat).Unchanged(`{path: $ROOT/d/f}`).Get("stat.mtime").Raw
	fromFind := moduletest.New(h, Find).Unchanged(`{paths: $ROOT/d}`).Get("files.0.mtime").Raw
	if fromStat != "1700000000.0" || fromFind != fromStat {
		t.Errorf("stat gave %s, and find %s", fromStat, fromFind)
	}
}

func TestCopyCreatesReplacesAndSetsAttributes(t *testing.T) {
	h := hosttest.New(t)
	task := moduletest.New(h, Copy)
	h.Write("/one", "1")
	h.Write("/two", "2")
	task.Changes(`{src: $ROOT/one, dest: $ROOT/new/, directory_mode: "0700", mode: "0640"}`)
	task.Unchanged(`{src: $ROOT/two, dest: $ROOT/new/one, force: false}`)
	backup := task.Changes(`{src: $ROOT/two, dest: $ROOT/new/one, backup: true}`).Get("backup_file").Str
	task.Changes(`{src: $ROOT/two, dest: $ROOT/new/one, mode: "0600"}`)
	assertFiles(t, h, map[string]string{"/new": "drwx------ ", "/new/one": "-rw------- 2", strings.TrimPrefix(backup, h.Root): "-rw-r----- 1"})
}

func TestCopyReportsBothChecksumsOfItsSource(t *testing.T) {
	h := hosttest.New(t)
	task := moduletest.New(h, Copy)
	h.Write("/source", "abc")
	copied := task.Changes(`{src: $ROOT/source, dest: $ROOT/copy}`)
	refused := task.Fails(`{src: $ROOT/source, dest: $ROOT/copy, checksum: "00"}`, "does not match")
	for _, result := range []moduletest.Result{copied, refused} {
		if result.Get("md5sum").Str != "900150983cd24fb0d6963f7d28e17f72" || result.Get("checksum").Str != "a9993e364706816aba3e25717850c26c9cd0d89d" {
			t.Error(result.Raw)
		}
	}
}

func TestRejectedContentLeavesTheFile(t *testing.T) {
	h := hosttest.New(t)
	h.Write("/etc/conf", "old\n")
	h.Write("/source", "new\n")
	h.Fail("check", 3, "bad")
	before := fmt.Sprint(h.Files())
	copied := moduletest.New(h, Copy).Fails(`{src: $ROOT/source, dest: $ROOT/etc/conf, validate: "check %s", backup: true}`, "failed to validate")
	edited := moduletest.New(h, LineInFile).Fails(`{path: $ROOT/etc/conf, line: new, validate: "check %s", backup: true}`, "rc:3 error:bad")
	if copied.Get("exit_status").Int() != 3 || copied.Changed() || edited.Changed() || fmt.Sprint(h.Files()) != before {
		t.Errorf("got %s and %s, which left %v", copied.Raw, edited.Raw, h.Files())
	}
}

func TestEditsReportWhatTheyDid(t *testing.T) {
	h := hosttest.New(t)
	line, block, replace := moduletest.New(h, LineInFile), moduletest.New(h, BlockInFile), moduletest.New(h, Replace)
	line.Unchanged(`{path: $ROOT/d/f, regexp: a, line: b, backrefs: true, create: true}`)
	assertFiles(t, h, map[string]string{"/d": ""})
	for _, c := range []struct {
		task                      *moduletest.Task
		arguments, message, after string
	}{
		{block, `block: x, marker: "{mark}", create: true`, "File created", "BEGIN\nx\nEND\n"},
		{line, `line: a, insertbefore: BOF, mode: "0700"`, "line added and ownership, perms or SE linux context changed", "a\nBEGIN\nx\nEND\n"},
		{line, `line: a, mode: "0600"`, "ownership, perms or SE linux context changed", "a\nBEGIN\nx\nEND\n"},
		{block, `marker: "{mark}"`, "Block removed", "a\n"},
		{replace, `regexp: a, replace: b`, "1 replacements made", "b\n"},
		{line, `search_string: b, state: absent`, "1 line(s) removed", ""},
	} {
		if result := c.task.Changes("{path: $ROOT/d/f, " + c.arguments + "}"); result.Get("msg").Str != c.message || h.Read("/d/f") != c.after {
			t.Errorf("%s: got %s, which left %q", c.arguments, result.Raw, h.Read("/d/f"))
		}
	}
}

func TestEditsAtOnceInANewFolderAreAllKept(t *testing.T) {
	h := hosttest.New(t)
	var runs sync.WaitGroup
	for i := range 8 {
		runs.Go(func() {
			moduletest.New(hosttest.New(t), LineInFile).Run(fmt.Sprintf(`{path: %s, line: "%d", create: true}`, h.Path("/new/f"), i))
		})
	}
	runs.Wait()
	if lines := strings.Fields(h.Read("/new/f")); len(lines) != 8 {
		t.Errorf("got %v", lines)
	}
}

func TestReadingModules(t *testing.T) {
	h := hosttest.New(t)
	h.Write("/d/a.log", "error\n")
	h.Write("/d/b.log", "fine\n")
	h.Script("file --brief", func(host.Command) host.Output { return host.Output{Stdout: "text/plain; charset=us-ascii\n"} })
	stat := moduletest.New(h, Stat).Unchanged(`{path: $ROOT/d/a.log, checksum_algorithm: md5}`)
	if stat.Get("stat.size").Int() != 6 || stat.Get("stat.mimetype").Str != "text/plain" || len(stat.Get("stat.checksum").Str) != 32 {
		t.Errorf("got %s", stat.Raw)
	}
	found := moduletest.New(h, Find).Unchanged(`{paths: $ROOT/d, patterns: "*.log", contains: err, size: "-1k"}`)
	if !slices.Equal(found.Strings("files.#.path"), []string{h.Path("/d/a.log")}) || found.Get("examined").Int() != 2 {
		t.Errorf("got %s", found.Raw)
	}
	if result := moduletest.New(h, Slurp).Unchanged(`{src: $ROOT/d/a.log}`); result.Get("content").Str != "ZXJyb3IK" {
		t.Errorf("got %s", result.Raw)
	}
}

func TestTempfileUsesTheTasksEnvironment(t *testing.T) {
	h := hosttest.New(t)
	h.Env = append(h.Env, "TMPDIR="+h.Path("/run"))
	result := moduletest.New(h, Tempfile).Run(`{state: directory, prefix: x.}`)
	if !result.Changed() || !strings.HasPrefix(result.Get("path").Str, h.Path("/run/x.")) || result.Get("mode").Str != "0700" {
		t.Errorf("got %s", result.Raw)
	}
}

func TestACopyOnTheHostShowsItsDiff(t *testing.T) {
	h := hosttest.New(t)
	task := moduletest.New(h, Copy)
	h.Write("/dest", "old\n")
	for content, want := range map[string]string{"new\n": "new\n", "\x00\x01": "(" + h.Path("/src") + " is not shown: 2 bytes)\n"} {
		h.Write("/src", content)
		if diff := task.Check(`{src: $ROOT/src, dest: $ROOT/dest, remote_src: true}`).Get("diff"); diff.Get("before").Str != "old\n" || diff.Get("after").Str != want {
			t.Error(diff.Raw)
		}
	}
}

func TestRunsThatCopyOneTreeAtOnceAllSucceed(t *testing.T) {
	first := hosttest.New(t)
	for i := range 20 {
		first.Write(fmt.Sprintf("/tree/%d/%d", i%4, i), "text")
	}
	var runs sync.WaitGroup
	for range 4 {
		h := hosttest.New(t)
		h.Root = first.Root
		runs.Go(func() {
			if result := moduletest.New(h, Copy).Run(`{src: $ROOT/tree, dest: $ROOT/copy/, remote_src: true, mode: "0750"}`); result.Failed() {
				t.Error(result.Raw)
			}
		})
	}
	runs.Wait()
	moduletest.New(first, Copy).Unchanged(`{src: $ROOT/tree, dest: $ROOT/copy/, remote_src: true, mode: "0750"}`)
}
