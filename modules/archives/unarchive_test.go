package archives

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"gopack/internal/host/fileattr"
	"gopack/internal/host/hosttest"
	"gopack/internal/moduletest"
)

const unpack = "{src: $ROOT/a, dest: $ROOT/out, remote_src: true"

func must(t testing.TB, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// tarOf packs entries that are written as `folder/`, `file=content`, `symbolic->target` or `hard=>target`.
func tarOf(t testing.TB, entries ...string) string {
	var packed bytes.Buffer
	w := tar.NewWriter(&packed)
	for _, entry := range entries {
		header := &tar.Header{Name: entry, Typeflag: tar.TypeDir, Mode: 0o755, Uid: os.Getuid(), Gid: os.Getgid(), ModTime: time.Unix(1e9, 0)}
		var content string
		if name, target, is := strings.Cut(entry, "->"); is {
			header.Name, header.Linkname, header.Typeflag = name, target, tar.TypeSymlink
		} else if name, target, is := strings.Cut(entry, "=>"); is {
			header.Name, header.Linkname, header.Typeflag = name, target, tar.TypeLink
		} else if header.Name, content, is = strings.Cut(entry, "="); is {
			header.Size, header.Typeflag = int64(len(content)), tar.TypeReg
		}
		must(t, w.WriteHeader(header))
		_, err := w.Write([]byte(content))
		must(t, err)
	}
	must(t, w.Close())
	return packed.String()
}

func gzipped(t testing.TB, content string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := w.Write([]byte(content))
	must(t, err, w.Close())
	return packed.String()
}

// unpackHost has an empty folder `out`, and beside it a folder `other` with one file.
func unpackHost(t *testing.T) (*hosttest.Host, *moduletest.Task) {
	h := hosttest.New(t)
	h.Write("/other/file", "mine")
	must(t, os.Mkdir(h.Path("/out"), 0o755))
	return h, moduletest.New(h, Unarchive)
}

func failsUntouched(task *moduletest.Task, arguments string, phrases ...string) {
	task.Host.T.Helper()
	before := task.Host.Files()
	task.Fails(arguments, phrases...)
	if difference := cmp.Diff(before, task.Host.Files()); difference != "" {
		task.Host.T.Errorf("%s changed files:\n%s", arguments, difference)
	}
}

func TestNothingIsWrittenOutsideDest(t *testing.T) {
	h, task := unpackHost(t)
	must(t, os.Symlink("../other", h.Path("/out/old")))
	for _, c := range [][]string{
		{"`..`", "../other/file=x"},
		{"`..`", "a/../../other/file=x"},
		{"outside dest", "link->../other", "link/file=x"},
		{"outside dest", "link->" + h.Path("/other"), "link/new/"},
		{"outside dest", "here->.", "up->here/..", "up/other/file=x"},
		{"outside dest", "old/", "old/file=x"},
		{"outside dest", "hard=>../other/file"},
		{"outside dest", "hard=>old/file"},
		{"both as a folder", "d/file=x", "d->../other"},
		{"not among the files", "link->../other/file", "hard=>link"},
		{"loop of symbolic links", "a->b", "b->a", "a/file=x"},
		{"is not a folder", "a=x", "a/b=x"},
	} {
		h.Write("/a", tarOf(t, append([]string{"first=x"}, c[1:]...)...))
		failsUntouched(task, unpack+", mode: '0777'}", c[0])
	}
	h.Write("/a", tarOf(t, "file=x"))
	failsUntouched(task, unpack+", extra_opts: ['--transform=s,^,../other/,']}", "`..`")
}

func TestLinksThatStayInsideAreFollowed(t *testing.T) {
	h, task := unpackHost(t)
	h.Write("/out/usr/lib/kept", "")
	must(t, os.Symlink(h.Path("/out/usr/lib"), h.Path("/out/lib")), os.Symlink("../other/file", h.Path("/out/file")))
	h.Write("/a", tarOf(t, "lib/", "lib/a=1", "new->lib", "new/b=2", "/file=3", "away->/other"))
	task.Changes(unpack + "}")
	if got := h.Read("/out/usr/lib/a") + h.Read("/out/usr/lib/b") + h.Read("/out/file") + h.Read("/other/file"); got != "123mine" {
		t.Errorf("got %q", got)
	}
}

func TestLaterEntriesWinAndHardLinksFollow(t *testing.T) {
	h, task := unpackHost(t)
	for _, content := range []string{"1", "2"} {
		h.Write("/a", tarOf(t, "f=old", "./f="+content, "f=>f", "twin=>f", "third=>twin"))
		if task.Changes(unpack + "}"); h.Read("/out/third") != content {
			t.Errorf("third holds %q", h.Read("/out/third"))
		}
	}
}

func TestDamagedArchivesWriteNothing(t *testing.T) {
	h, task := unpackHost(t)
	plain := tarOf(t, "a=1", "b="+strings.Repeat("x", 2000))
	whole := gzipped(t, plain)
	var zipped bytes.Buffer
	w := zip.NewWriter(&zipped)
	entry, _ := w.CreateHeader(&zip.FileHeader{Name: "a"})
	_, err := entry.Write([]byte("content"))
	must(t, err, w.Close())
	for content, phrase := range map[string]string{
		plain[:2000]:         "cut short",
		whole[:len(whole)-3]: "cut short",
		whole[:len(whole)-8] + "XXXX" + whole[len(whole)-4:]:      "invalid checksum",
		strings.Replace(zipped.String(), "content", "CONTENT", 1): "checksum error",
		"<html>Not Found</html>":                                  "Failed to find handler",
		gzipped(t, tarOf(t)):                                      "is empty",
		"":                                                        "0 bytes",
	} {
		h.Write("/a", content)
		failsUntouched(task, unpack+"}", phrase)
	}
}

func TestDownloads(t *testing.T) {
	_, task := unpackHost(t)
	packed := tarOf(t, "a=1")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/cut" {
			w.Header().Set("Content-Length", "9999")
		}
		_, _ = w.Write([]byte(packed))
	}))
	defer server.Close()
	failsUntouched(task, "{dest: $ROOT/out, remote_src: true, src: "+server.URL+"/cut}", "Failure downloading", "unexpected EOF")
	result := task.Changes("{dest: $ROOT/out, remote_src: true, src: " + strings.Replace(server.URL, "//", "//me:hunter2@", 1) + "}")
	if strings.Contains(result.Raw, "hunter2") {
		t.Errorf("the password is in %s", result.Raw)
	}
}

func TestExtraOpts(t *testing.T) {
	for options, wanted := range map[string][]string{
		"--strip=1, -z":                                    {"bin/", "bin/run", "a+b.txt"},
		"--strip-components, '2'":                          {"run"},
		"--exclude=bin":                                    {"app-1/", "app-1/a+b.txt"},
		"--wildcards, --add-file, '*.txt'":                 {"app-1/a+b.txt"},
		`'--xform=s|-[0-9]\+||;s/a+b/&-$/', app-1/a+b.txt`: {"app/a+b-$.txt"},
		`'--transform=s/(P)/\1\1/gix', app-1/bin/run`:      {"apppp-1/bin/run"},
	} {
		h, task := unpackHost(t)
		h.Write("/a", tarOf(t, "app-1/", "app-1/bin/", "app-1/bin/run=1", "app-1/a+b.txt=2"))
		if got := task.Changes(unpack + ", list_files: true, extra_opts: [" + options + "]}").Strings("files"); !slices.Equal(got, wanted) {
			t.Errorf("%s gives %q, not %q", options, got, wanted)
		}
	}
}

func TestWhatIsNotServedGoesToPython(t *testing.T) {
	h, task := unpackHost(t)
	h.Write("/a", tarOf(t, "a=1"))
	for _, options := range []string{"--xattrs", "--transform=s/a/b/2", `'--transform=s/a/\U&/'`, "--help"} {
		if result := task.Run(unpack + ", extra_opts: [" + options + "]}"); !result.Declined {
			t.Errorf("%s: %s", options, result.Raw)
		}
	}
}

func TestZipFromWindows(t *testing.T) {
	h, task := unpackHost(t)
	var zipped bytes.Buffer
	w := zip.NewWriter(&zipped)
	_, err := w.CreateHeader(&zip.FileHeader{Name: `site\index.html`})
	must(t, err, w.Close())
	h.Write("/a", zipped.String())
	task.Changes(unpack + "}")
	if info, err := os.Stat(h.Path("/out/site/index.html")); err != nil || info.Mode() != 0o666&^h.Umask {
		t.Errorf("got %v, %v", info, err)
	}
}

func TestFileOfZerosIsWholeAndLeftoversGo(t *testing.T) {
	h, task := unpackHost(t)
	content := strings.Repeat("\x00", 1<<17) + "x" + strings.Repeat("\x00", 1<<17)
	h.Write("/a", gzipped(t, tarOf(t, "a="+content)))
	leftover := h.Write("/out/"+pendingName, "half")
	if task.Changes(unpack + "}"); h.Read("/out/a") != content || fileattr.Taken(leftover) {
		t.Error("the file differs, or the leftover is still there")
	}
}
