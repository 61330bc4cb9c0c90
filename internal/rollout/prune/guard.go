package prune

import (
	"slices"
	"strings"

	"gopack/internal/engine/systemd"
	"gopack/internal/host"
	"gopack/internal/host/journal"
)

// Guard knows what the unfinished changes may need to be undone.
type Guard struct {
	// words holds the words of their journals.
	words map[string]bool
	// all is set while a change has removed containers that it may make again. Nothing then shows what those used.
	all bool
}

// NewGuard reads the running user's journals. recreating lists the kinds of their entries after which containers are made anew.
// If it lists any, the change of a Quadlet counts as one of them.
func NewGuard(h *host.Host, recreating ...string) Guard {
	g := Guard{words: map[string]bool{}}
	for _, entry := range journal.Unfinished(h) {
		g.all = g.all || slices.Contains(recreating, entry.Kind) || (len(recreating) > 0 && systemd.IsQuadlet(entry.Resource))
		text := entry.Resource + " " + string(entry.Saved)
		// A name may stand alone, in a mount such as data:/var/lib, or in an image's name.
		for _, borders := range []string{` "\=,`, ` "\=,:/`} {
			for _, word := range strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(borders, r) }) {
				g.words[word] = true
			}
		}
	}
	return g
}

func (g Guard) keeps(item Item) bool {
	if g.all && item.Kind != "container" {
		return true
	}
	return slices.ContainsFunc(item.refs(), func(ref Ref) bool {
		// What was moved aside is known by its name, so it is safe from another user's prune too.
		return strings.Contains(ref.Name, ".gopack-") || g.words[ref.Name] || g.words[strings.TrimSuffix(ref.Name, ":latest")]
	})
}
