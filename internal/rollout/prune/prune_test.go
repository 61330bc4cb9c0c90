package prune

import (
	"os"
	"slices"
	"testing"
	"time"

	"gopack/internal/host/hosttest"
)

func TestWhatAJournalNamesIsSpared(t *testing.T) {
	for journal, want := range map[string][]string{
		`{"resource":"file /etc/motd","kind":"file","saved":{}}`:                                            {"web", "data", "data2", "localhost/web:latest"},
		`{"resource":"container web","kind":"container","saved":{"Recipe":["data:/data","localhost/web"]}}`: {"data2"},
		`{"resource":"unit db.container","kind":"unit","saved":{}}`:                                         {"web"},
		`{"resource":"the pods of podman_play","kind":"play","saved":{}}`:                                   {"web"},
	} {
		h := hosttest.New(t)
		h.Write("/var/lib/gopack/journal/a.undo", journal+"\n")
		if err := os.Chmod(h.Path("/var/lib/gopack/journal"), 0o700); err != nil {
			t.Fatal(err)
		}
		inventory := &Inventory{Guard: NewGuard(h.Host, "play"), Items: []Item{
			{Kind: "container", ID: "1", Names: []string{"web"}, Idle: true},
			{Kind: "container", ID: "2", Names: []string{"db.gopack-old"}, Idle: true, Uses: []Ref{{"volume", "used"}}, Needs: []Ref{{"network", "needed"}}},
			{Kind: "volume", ID: "data", Idle: true}, {Kind: "volume", ID: "data2", Idle: true}, {Kind: "volume", ID: "used", Idle: true},
			{Kind: "network", ID: "needed", Idle: true}, {Kind: "image", ID: "3", Names: []string{"localhost/web:latest"}, Idle: true},
		}}
		var got []string
		for _, kind := range []string{"container", "volume", "network", "image"} {
			taken, _ := inventory.Take(kind, func(Item) bool { return true })
			for _, item := range taken {
				got = append(got, item.Name())
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("with %s, %v would go", journal, got)
		}
	}
}

func TestFilters(t *testing.T) {
	now := time.Date(2030, 1, 10, 0, 0, 0, 0, time.UTC)
	item := Item{Labels: map[string]string{"tier": "web"}, Created: now.Add(-48 * time.Hour)}
	for _, c := range []struct {
		key, text string
		want      bool
	}{
		{"label", "tier", true}, {"label", "tier=db", false}, {"label!", "tier=web", false}, {"label!", "keep", true},
		{"until", "24h", true}, {"until", "72h", false}, {"until", "2030-01-09", true}, {"until", "2030-01-08T01:00:00+02:00", false}, {"until", "1", false},
	} {
		if matches, err := Filter(map[string][]string{c.key: {c.text}}, now); err != nil || matches(item) != c.want {
			t.Errorf("%s=%s: wanted %t (%v)", c.key, c.text, c.want, err)
		}
	}
	for _, filters := range []map[string][]string{{"name": {"web"}}, {"until": {"soon"}}} {
		if _, err := Filter(filters, now); err == nil {
			t.Errorf("%v is accepted", filters)
		}
	}
}
