package podman

import "slices"

// forRelease renders the task anew, as for a host with that generator.
func (q *quadletText) forRelease(release quadletRelease) (other *quadletText, text string, err error) {
	other = &quadletText{args: q.args, dir: q.dir, filename: q.filename, asPeer: q.asPeer, generator: func() quadletRelease { return release }}
	text, _, err = other.render(q.kind)
	return other, text, err
}

// adoption is why a file that differs from our text may stay.
type adoption struct {
	// writer wrote it for this task. It is empty for today's code on an older Podman.
	writer string
	byPeer bool
	// departures names the options that the file does not pass on as the task gives them.
	departures []string
}

// adopt recognises a file that was written for this very task: by us before Podman was upgraded, by our first release,
// or by the peer. q has been rendered.
func (q *quadletText) adopt(file *quadletFile) (found adoption, ok bool) {
	have := readQuadlet(file.before)
	tail := q.tail()
	ourTail, _ := tail.ours()
	ourLines := readQuadlet(joinLines(q.ours, ourTail))[q.kind.section()]
	for _, line := range have[q.kind.section()] {
		// The generator refuses a key that is too new for it, or one of another section, so no service runs on such a file.
		key := keyOfLine(line)
		isStray := q.kind.since(key) == 0 && q.args.Has("quadlet_state")
		if (isStray || q.lacks(key)) && !slices.Contains(ourLines, line) {
			return found, false
		}
	}
	newest, _, _ := q.forRelease(newestQuadlet)
	if q.release() > newestQuadlet && !slices.Equal(q.ours, newest.ours) {
		// This Podman no longer takes what any of the writers below wrote.
		return found, false
	}
	for _, release := range q.kind.releases() {
		if _, text, err := q.forRelease(release); err == nil && have.equal(readQuadlet(text)) && !q.before(release) {
			return found, true
		}
	}
	// A key that this generator reads in its own way departs from the task, whoever wrote it.
	var misread []string
	for option, lines := range q.linesOf {
		if lines != newest.linesOf[option] {
			misread = append(misread, option)
		}
	}
	slices.Sort(misread)
	if have.equal(readQuadlet(joinLines(newest.ours, tail.firstRelease()))) {
		return adoption{writer: "an earlier gopack.core", departures: append(misread, tail.departures(tail.firstRelease())...)}, true
	}
	for _, lines := range [][]string{tail.peer(), tail.olderPeer()} {
		if have.equal(readQuadlet(joinLines(newest.peers, lines))) && !file.isOurs() {
			return adoption{writer: "containers.podman", byPeer: true, departures: slices.Concat(newest.departures, misread, tail.departures(lines))}, true
		}
	}
	return found, false
}
