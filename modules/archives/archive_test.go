package archives

import (
	"os"
	"testing"

	"gopack/internal/host/fileattr"
	"gopack/internal/host/hosttest"
	"gopack/internal/moduletest"
)

func TestArchiveFollowsItsSourcesAndUnpacks(t *testing.T) {
	for _, format := range []string{"gz", "bz2", "xz", "tar", "zip"} {
		h, unpacker := unpackHost(t)
		path := h.Write("/app/sub/a", "1")
		must(t, os.Link(path, h.Path("/app/twin")))
		packer, arguments := moduletest.New(h, Archive), "{path: $ROOT/app, dest: $ROOT/app/sub/packed, format: "+format+"}"
		packer.Changes(arguments)
		// Neither the size nor the time shows this edit.
		info, _ := os.Stat(path)
		h.Write("/app/sub/a", "2")
		must(t, os.Chtimes(path, info.ModTime(), info.ModTime()))
		packer.Changes(arguments)
		files := unpacker.Changes("{src: $ROOT/app/sub/packed, dest: $ROOT/out, list_files: true}").Strings("files")
		if len(files) != 3 || h.Read("/out/app/twin") != "2" {
			t.Errorf("%s: the archive has %q", format, files)
		}
	}
}

func TestRemoveKeepsWhatIsNotInTheArchive(t *testing.T) {
	h := hosttest.New(t)
	packed := h.Write("/app/old/a.log", "")
	h.Write("/app/b.db", "mine")
	result := moduletest.New(h, Archive).Run("{path: $ROOT/app, dest: $ROOT/a.tgz, exclusion_patterns: '*.db', remove: true}")
	if !result.Changed() || fileattr.Taken(packed) || fileattr.Taken(h.Path("/app/old")) || h.Read("/app/b.db") != "mine" {
		t.Errorf("left %v after %s", h.Files(), result.Raw)
	}
	moduletest.New(h, Archive).Unchanged("{path: $ROOT/app, dest: $ROOT/a.tgz, exclusion_patterns: '*.db', remove: true}")
}

func TestFailureKeepsTheOldArchiveAndTheSources(t *testing.T) {
	h := hosttest.New(t)
	h.Write("/app/a", "1")
	h.Write("/a.zip", "old")
	must(t, os.Symlink("nowhere", h.Path("/app/broken")))
	failsUntouched(moduletest.New(h, Archive), "{path: $ROOT/app, dest: $ROOT/a.zip, format: zip, remove: true}", "app/broken")
}

func TestRemovalThatWasCutOffIsFinishedWithoutPackingAgain(t *testing.T) {
	h := hosttest.New(t)
	h.Write("/app/a", "1")
	gone := h.Write("/app/b", "2")
	task := moduletest.New(h, Archive)
	task.Run("{path: $ROOT/app, dest: $ROOT/a.tgz}")
	whole := h.Read("/a.tgz")
	must(t, os.Remove(gone))
	if task.Changes("{path: $ROOT/app, dest: $ROOT/a.tgz, remove: true}"); h.Read("/a.tgz") != whole || fileattr.Taken(h.Path("/app")) {
		t.Errorf("left %v", h.Files())
	}
}
