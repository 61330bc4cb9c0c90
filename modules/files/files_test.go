package files

import (
	"encoding/json"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"pgregory.net/rapid"

	"gopack/internal/host"
	"gopack/internal/module"
	"gopack/internal/value"
)

// run gives a module arguments written in YAML, in the current folder.
func run(t *testing.T, name, arguments string) module.Result {
	t.Helper()
	parsed, err := value.FromYAML([]byte("{" + arguments + "}"))
	if err != nil {
		t.Fatal(err)
	}
	registry := module.Registry{Stat, Slurp, File, Copy, Find, LineInFile, BlockInFile, Replace}
	result, _ := registry.Run(host.Local(t.Context()), module.Request{Name: name, Arguments: parsed.(*value.Dict)})
	return result
}

func must(t *testing.T, errs ...error) {
	t.Helper()
	for _, err := range errs {
		if err != nil {
			t.Fatal(err)
		}
	}
}

func put(name, content string) error { return os.WriteFile(name, []byte(content), 0o644) }

func contentOf(name string) string {
	content, _ := os.ReadFile(name)
	return string(content)
}

func TestEditsKeepTheWayAFileWasSaved(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, c := range [][4]string{
		{"lineinfile", `regexp: '^a=\d$', line: a=2`, "a=1\r\n\xff\r\n", "a=2\r\n\xff\r\n"},
		{"lineinfile", `regexp: '^a=(.*?);?$', line: 'a=\1;', backrefs: true`, "a=\xe9\r\n", "a=\xe9;\r\n"},
		{"lineinfile", `line: b`, "a\r\nb\r\n", "a\r\nb\r\n"},
		{"lineinfile", `line: c`, "a\r\nb", "a\r\nb\r\nc\r\n"},
		{"lineinfile", `regexp: ^b, line: bb`, "a\nb\r\nc\n", "a\nbb\r\nc\n"},
		{"lineinfile", `regexp: ^a, line: "a\r"`, "a\r\nb\r\n", "a\r\nb\r\n"},
		{"lineinfile", `line: b, insertafter: a`, "a", "a\nb\n"},
		{"lineinfile", `regexp: ^a, line: a2`, "\ufeffa1\n", "\ufeffa2\n"},
		{"lineinfile", `line: z, insertbefore: BOF`, "\ufeffa\n", "\ufeffz\na\n"},
		{"lineinfile", `regexp: a$, state: absent`, "a\r\nb\r\n", "b\r\n"},
		{"lineinfile", `regexp: ^a, state: absent`, "a\rb\r", "b\r"},
		{"lineinfile", `line: é, encoding: utf-16`, "\xfe\xff\x00a\x00\n", "\xfe\xff\x00a\x00\n\x00\xe9\x00\n"},
		{"replace", `regexp: 中, replace: 文, encoding: gbk`, "\xd6\xd0\r\n", "\xce\xc4\r\n"},
		{"lineinfile", `line: €, encoding: cp1252`, "\xe9\n", "\xe9\n\x80\n"},
		{"blockinfile", `block: "x\ny", marker: "{mark}"`, "\xff\r\n", "\xff\r\nBEGIN\r\nx\r\ny\r\nEND\r\n"},
		{"blockinfile", `block: x, marker: "{mark}"`, "a\r\nb\r\nc\r\nd\r\nBEGIN\nx\nEND\n", "a\r\nb\r\nc\r\nd\r\nBEGIN\nx\nEND\n"},
		{"blockinfile", `block: y, marker: "{mark}"`, "BEGIN\nx\nEND", "BEGIN\ny\nEND\n"},
		{"blockinfile", `block: y, marker: "--"`, "--\nx\n--\n", "--\ny\n--\n"},
		{"blockinfile", `block: "x\r\n", marker: "{mark}"`, "a\n", "a\nBEGIN\nx\r\nEND\n"},
		{"blockinfile", `state: absent`, "no end", "no end"},
		{"replace", `regexp: '^a.*$', replace: 'x\ny'`, "a1\r\n\xff\r\nb\n", "x\r\ny\r\n\xff\r\nb\n"},
		{"replace", `regexp: '^b\n', after: a`, "b\r\na\r\nb\r\nc\r\n", "b\r\na\r\nc\r\n"},
		{"replace", `regexp: '\r$'`, "a\r\nb\r\n", "a\nb\n"},
		{"replace", `regexp: '(?<!\r)\n', replace: '\r\n'`, "a\nb\r\n", "a\r\nb\r\n"},
		{"replace", `regexp: '^\ufeff'`, "\ufeffa\n", "a\n"},
	} {
		name, arguments, before, after := c[0], c[1], c[2], c[3]
		must(t, put("f", before))
		for _, changes := range []bool{before != after, false} {
			result := run(t, name, "path: f, "+arguments)
			if got := contentOf("f"); got != after || result["changed"] != changes || result["failed"] != nil {
				t.Errorf("%q: the file is %q, the result %v", c, got, result)
			}
		}
	}
}

func TestAddingALineAndRemovingItRestoresTheFile(t *testing.T) {
	t.Chdir(t.TempDir())
	rapid.Check(t, func(r *rapid.T) {
		before := strings.Join(rapid.SliceOf(rapid.SampledFrom([]string{"a", "\xff", "é", "\r", "\n", "\r\n", "\x00"})).Draw(r, "text"), "") + "\n"
		line, _ := json.Marshal("z" + rapid.StringMatching(`[ -~é]*`).Draw(r, "line"))
		must(t, put("f", before))
		added := run(t, "lineinfile", "path: f, insertafter: a, line: "+string(line))
		run(t, "lineinfile", "path: f, state: absent, line: "+string(line))
		if added["changed"] != true || contentOf("f") != before {
			r.Fatalf("the file is %q after %v", contentOf("f"), added)
		}
	})
}

func TestRefusalsLoseNothing(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, put("f", "kept\n"), put("wide", "\xff\xfea\x00"), os.Mkdir("d", 0o755), put("d/f", "kept\n"),
		os.Symlink("d", "link"), os.Symlink(".", "d/loop"), syscall.Mkfifo("pipe", 0o600))
	for _, c := range [][3]string{
		{"file", `path: link/, state: absent`, "refusing to remove"},
		{"file", `path: d/., state: absent`, "refusing to remove"},
		{"file", `path: f, src: f, state: link, force: true`, "back to itself"},
		{"file", `path: f/d, state: directory`, "f is not a directory"},
		{"file", `path: f, mode: 4755`, "quote it"},
		{"file", `path: f, attributes: +z`, "letters out of"},
		{"file", `path: "", state: directory`, "path is empty"},
		{"copy", `src: f, dest: pipe, remote_src: true`, "not a regular file"},
		{"copy", `src: d, dest: d/in, remote_src: true`, "into itself"},
		{"copy", `src: d/, dest: f, remote_src: true`, "over the file"},
		{"copy", `src: d/, dest: e, remote_src: true, local_follow: true`, "a directory that holds it"},
		{"copy", `src: wide, dest: f, remote_src: true, validate: "true"`, "must contain %s"},
		{"copy", `src: wide, dest: f, remote_src: true, validate: "no-such-program %s"`, "not installed"},
		{"lineinfile", `path: pipe, line: x`, "not a regular file"},
		{"lineinfile", `path: wide, line: x`, "saved as UTF-16"},
		{"lineinfile", `path: f, line: x, encoding: utf-16`, "not valid utf-16"},
		{"lineinfile", `path: f, line: €, encoding: latin-1`, "latin-1 lacks"},
		{"lineinfile", `path: f, line: x, encoding: klingon`, "does not know the encoding"},
		{"find", `paths: d, patterns: "*.log", use_regex: true`, "nothing to repeat"},
	} {
		result := run(t, c[0], c[1])
		if message, _ := result["msg"].(string); result["failed"] != true || !strings.Contains(message, c[2]) {
			t.Errorf("%q: got %v", c, result)
		}
		if entries, _ := os.ReadDir("."); len(entries) != 5 || contentOf("f")+contentOf("link/f") != "kept\nkept\n" {
			t.Fatalf("%q left %v", c, entries)
		}
	}
}

func TestLoopsOfLinksEnd(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.Mkdir("d", 0o755), put("d/f", ""), os.Symlink(".", "d/loop"), os.Symlink("self", "d/self"))
	if result := run(t, "find", "paths: d, recurse: true, follow: true"); result["matched"] != 1 {
		t.Errorf("find: %v", result)
	}
	for _, changes := range []bool{true, false} {
		if result := run(t, "file", "path: d, recurse: true, mode: go="); result["changed"] != changes || result["failed"] != nil {
			t.Errorf("file: %v", result)
		}
	}
}

func TestATreeIsComparedByContentAndSettles(t *testing.T) {
	t.Chdir(t.TempDir())
	then := time.Unix(1e9, 0)
	must(t, os.Mkdir("s", 0o755), os.Mkdir("d", 0o755), put("s/f", "new"), put("d/f", "old"), os.Symlink("f", "s/link"),
		os.Chtimes("s/f", then, then), os.Chtimes("d/f", then, then))
	for _, changes := range []bool{true, false} {
		if result := run(t, "copy", "src: s/, dest: d, remote_src: true"); result["changed"] != changes || contentOf("d/link") != "new" {
			t.Errorf("got %v", result)
		}
	}
}

func TestTheValidatorGetsAHarmlessNameWithTheSameExtension(t *testing.T) {
	t.Chdir(t.TempDir())
	result := run(t, "lineinfile", `path: "it's $(touch ran).conf", line: x, create: true, validate: "sh -c 'grep -q x %s && echo 1%% %s >seen'"`)
	if seen := contentOf("seen"); result["changed"] != true || !strings.HasPrefix(seen, "1% /") || !strings.HasSuffix(seen, "/source.conf\n") {
		t.Errorf("the validator saw %q; the result is %v", seen, result)
	}
}

func TestStrptime(t *testing.T) {
	for _, c := range [][3]string{
		{"202001020304.05", defaultTimeFormat, "2020-01-02 03:04:05"},
		{"2020-01-02T03:04:05.25+01:00", "%Y-%m-%dT%H:%M:%S.%f%z", "2020-01-02 03:04:05"},
		{"Sunday  1 MARCH 68 12am", "%A %d %B %y %I%p", "2068-03-01 00:00:00"},
		{"2020 060", "%Y %j", "2020-02-29 00:00:00"},
		{"2021-02-29", "%Y-%m-%d", ""},
		{"2021x", "%Y", ""},
		{"2021", "%Y%", ""},
	} {
		at, err := strptime(c[0], c[1], time.UTC)
		if (err != nil) != (c[2] == "") || (err == nil && at.Format(time.DateTime) != c[2]) {
			t.Errorf("%q: got %v, %v", c, at, err)
		}
	}
}

func TestCheckModeWarnsOfANumberThatNoAccountHas(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, put("f", "a\n"), put("s", "b\n"))
	for m, arguments := range map[*module.Module]string{File: "path: f", LineInFile: "path: f, line: b", Copy: "src: s, dest: f"} {
		for who, warns := range map[string]bool{`owner: "111111"`: true, `group: "111111"`: true, `owner: "0", group: "0"`: false} {
			parsed, err := value.FromYAML([]byte("{" + arguments + ", " + who + "}"))
			must(t, err)
			result, _ := module.Registry{m}.Run(host.Local(t.Context()), module.Request{Name: m.Name, Arguments: parsed.(*value.Dict), Check: true})
			if result["failed"] == true || (result["warnings"] != nil) != warns {
				t.Errorf("%s with %s: %v", m.Name, who, result)
			}
		}
	}
}

func TestSlurpWithoutArmorRefusesWhatIsNotText(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, put("f", "a\xff"))
	if message, _ := run(t, "slurp", "src: f, armor: false")["msg"].(string); !strings.Contains(message, "not UTF-8") {
		t.Errorf("got %q", message)
	}
}

func TestAPathBelowAFileIsAbsent(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, put("f", "a"))
	if result := run(t, "file", "path: f/x, state: absent"); result["failed"] == true || result["changed"] == true || contentOf("f") != "a" {
		t.Errorf("got %v", result)
	}
}
