package memory

import (
	"crypto/rand"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestALimitIsNamed(t *testing.T) {
	limit, want := Limit{"a test", 2 << 20}, "is larger than the limit of 2 MiB for a test"
	exact := strings.Repeat("0123456789abcdef", 2<<20/16)
	if text, err := limit.ReadAll(io.MultiReader(strings.NewReader(exact[:5]), strings.NewReader(exact[5:]))); err != nil || text != exact {
		t.Errorf("an input at the limit gave %d bytes and %v", len(text), err)
	}
	if text, err := limit.ReadAll(rand.Reader); text != "" || err == nil || err.Error() != want {
		t.Errorf("an endless input gave %d bytes and %v", len(text), err)
	}
	if _, err := io.ReadAll(limit.Reader("it", io.NopCloser(rand.Reader))); err == nil || err.Error() != "it "+want {
		t.Error(err)
	}
}

func TestAFileIsReadWhateverItsSizeSays(t *testing.T) {
	if content, err := ReadFile("/proc/self/status"); err != nil || !strings.HasPrefix(string(content), "Name:") {
		t.Errorf("%q, %v", content, err)
	}
	sparse := filepath.Join(t.TempDir(), "sparse")
	if os.WriteFile(sparse, nil, 0o600) != nil || os.Truncate(sparse, File.Bytes+1) != nil {
		t.Fatal("cannot make the file")
	}
	if _, err := ReadFile(sparse); err == nil || !strings.HasPrefix(err.Error(), sparse+" is larger than the limit of 1024 MiB") {
		t.Error(err)
	}
}

func TestTheTightestCgroupCounts(t *testing.T) {
	root := t.TempDir()
	for _, row := range []struct {
		file, content string
		want          int64
	}{
		{"proc/meminfo", "MemTotal: 9 kB\nMemAvailable: 6 kB\nSwapFree: 2 kB\n", 8192},
		{"proc/self/cgroup", "4:memory:/old\n1:name=systemd:/x\n0::/a/b\n", 8192},
		{"sys/fs/cgroup/a/b/memory.max", "max\n", 8192},
		{"sys/fs/cgroup/a/memory.max", "5000\n", 5000},
		{"sys/fs/cgroup/a/memory.stat", "anon 1000\nfile 3000\n", 4000},
		{"sys/fs/cgroup/memory/old/memory.limit_in_bytes", "300\n", 300},
	} {
		path := filepath.Join(root, row.file)
		if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, []byte(row.content), 0o600) != nil {
			t.Fatal("cannot write", path)
		}
		if got := free(root); got != row.want {
			t.Errorf("with %s: got %d, want %d", row.file, got, row.want)
		}
	}
}
