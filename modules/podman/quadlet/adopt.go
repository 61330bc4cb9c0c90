package quadlet

import "slices"

// adoption says why a file may stay although it differs from our text.
type adoption struct {
	// writer names the program that wrote the file. It is empty if this version wrote it for an older Podman.
	writer string
	byPeer bool
	// inexact names the options that the file does not pass on as the task gives them.
	inexact []string
}

// adopt recognises a file that was written for the same task: by us before Podman was upgraded, by our first release,
// or by the peer. Call it on the result of render.
func (r *renderer) adopt(text string, marked bool) (found adoption, ok bool) {
	have := parse(text)
	tail := r.tail()
	ourTail, _ := tail.ours()
	ourLines := parse(joinLines(r.ours, ourTail))[r.kind.section()]
	for _, line := range have[r.kind.section()] {
		// The generator refuses a key that is too new for it, or one of another section, so no service runs on such a file.
		key := keyOfLine(line)
		isMisplaced := r.kind.since(key) == 0 && r.options.QuadletState != ""
		if (isMisplaced || r.lacks(key)) && !slices.Contains(ourLines, line) {
			return found, false
		}
	}
	newest, _ := r.render(fixedRelease(newestQuadlet))
	if r.generator() > newestQuadlet && !slices.Equal(r.ours, newest.ours) {
		// This Podman no longer takes what any of the writers below wrote.
		return found, false
	}
	for _, release := range r.kind.releases() {
		if older, olderText := r.render(fixedRelease(release)); older.err == nil && have.equal(parse(olderText)) && !r.before(release) {
			return found, true
		}
	}
	// This generator may read a key wrongly. Then the option is not passed on exactly, whoever wrote the file.
	var misread []string
	for option, lines := range r.linesOf {
		if lines != newest.linesOf[option] {
			misread = append(misread, option)
		}
	}
	slices.Sort(misread)
	if have.equal(parse(joinLines(newest.ours, tail.firstRelease()))) {
		return adoption{writer: "an earlier gopack.core", inexact: append(misread, tail.inexact(tail.firstRelease())...)}, true
	}
	for _, lines := range [][]string{tail.peer(), tail.olderPeer()} {
		if have.equal(parse(joinLines(newest.peers, lines))) && !marked {
			return adoption{writer: "containers.podman", byPeer: true, inexact: slices.Concat(newest.inexact, misread, tail.inexact(lines))}, true
		}
	}
	return found, false
}
