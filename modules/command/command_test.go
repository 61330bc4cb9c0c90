package command

import (
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"gopack/internal/python/pyregexp"
)

func TestGlobsMeanWhatTheyMeanInPython(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"d/a.txt", "d/.hidden", "d/b[1", `d/c\x`, "d/é-"} {
		if os.MkdirAll(dir+"/d", 0o700) != nil || os.WriteFile(dir+"/"+name, nil, 0o600) != nil {
			t.Fatal("cannot make", name)
		}
	}
	for pattern, want := range map[string]bool{
		"d/*.txt": true, "*/a.txt": true, "*/": true, "d/*/": false, "d/*hidden": false, "d/.h*": true,
		"d/[!b].txt": true, "d/[!a].txt": false, "d/[^b].txt": false, "d/[]a].txt": true, "d/[a-c].txt": true,
		"d/b[1": true, `d/c\*`: true, "d/[é][x-]": true, "d/[": false, "d/[!": false, "d/[]": false, "/[e]tc": true,
	} {
		if got := anyMatch(dir, pattern); got != want {
			t.Errorf("%s: got %v", pattern, got)
		}
	}
}

func TestDeltaIsSpeltAsInPython(t *testing.T) {
	for duration, want := range map[time.Duration]string{
		1500 * time.Microsecond: "0:00:00.001500", 25*time.Hour + 61*time.Second: "1 day, 1:01:01.000000", 50 * time.Hour: "2 days, 2:00:00.000000",
	} {
		if got := formatDelta(duration); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestALongLogIsSearchedAcrossWindowsByWholeLines(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	// The first window ends just after "ready".
	content := strings.Repeat("-\n", (searchWindow-6)/2) + "\nready or not\nlast\n"
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	for source, want := range map[string]bool{`^ready or not\nlast$`: true, `ready$`: false, `^ or not`: false} {
		pattern, _ := pyregexp.Compile(source, pyregexp.Multiline)
		if match, err := searchFile(t.Context(), path, pattern); err != nil || (match != nil) != want {
			t.Errorf("%s: got %v, %v", source, match, err)
		}
	}
}

func TestDrainCountsOnlyTheWatchedConnections(t *testing.T) {
	// 127.0.0.1:8080 from 10.0.0.9, established, as a little-endian kernel prints it for IPv4 and for IPv6 sockets.
	tables := []string{
		"0: 0100007F:1F90 0900000A:C000 01 0",
		"0: 0000000000000000FFFF00000100007F:1F90 0000000000000000FFFF00000900000A:C000 01 0",
	}
	at := func(text string) []netip.Addr { return []netip.Addr{netip.MustParseAddr(text)} }
	for _, row := range []struct {
		drain
		want bool
	}{
		{drain{8080, []string{"01"}, at("127.0.0.1"), nil}, true},
		{drain{8080, []string{"01"}, at("0.0.0.0"), nil}, true},
		{drain{8080, []string{"01"}, at("127.0.0.2"), nil}, false},
		{drain{8081, []string{"01"}, at("127.0.0.1"), nil}, false},
		{drain{8080, []string{"06"}, at("127.0.0.1"), nil}, false},
		{drain{8080, []string{"01"}, at("127.0.0.1"), at("10.0.0.9")}, false},
	} {
		for _, table := range tables {
			if got := row.anyActive(table); got != row.want {
				t.Errorf("%+v on %s: got %v", row.drain, table, got)
			}
		}
	}
}
