package connection

import (
	"bytes"
	"io"
	"slices"
	"strconv"
)

// framed returns a command whose output begins with the marker, and ends with the marker and its exit status.
// The engine cannot be asked for the status: it reports its own failures with the same numbers, and may take a
// broken stream for a finished one.
// The marker is passed in two halves, so that it does not appear in the output of a command such as ps.
func framed(marker, shell, command string) []string {
	half := len(marker) / 2
	return []string{shell, "-c", `echo "$2$3"; "$0" -c "$1"; echo "$2$3 $?"`, shell, command, marker[:half], marker[half:]}
}

// draining returns a framed command that reads the rest of its input before it exits.
func draining(argv []string) []string {
	argv = slices.Clone(argv)
	argv[2] += "; exec cat >/dev/null 2>&1"
	return argv
}

// frame passes on the output of a framed command without its markers.
type frame struct {
	marker  string
	out     io.Writer
	onStart func()
	onEnd   func()

	started, ended bool
	status         int
	// held is output that has not been passed on. Before the first marker that is all of it.
	// After that, it is only what may be the beginning of the last marker.
	held []byte
}

// maxErrorSize limits how much of an engine's error message is kept.
const maxErrorSize = 4096

func (f *frame) Write(data []byte) (int, error) {
	if f.ended {
		return f.out.Write(data)
	}
	f.held = append(f.held, data...)
	if !f.started {
		_, rest, found := bytes.Cut(f.held, []byte(f.marker+"\n"))
		if !found {
			f.held = f.held[max(0, len(f.held)-maxErrorSize):]
			return len(data), nil
		}
		f.started, f.held = true, rest
		f.onStart()
	}
	ending := []byte(f.marker + " ")
	safe := bytes.Index(f.held, ending)
	if safe < 0 {
		safe = len(f.held) - overlap(f.held, ending)
	} else if digits, rest, whole := bytes.Cut(f.held[safe+len(ending):], []byte("\n")); whole {
		status, err := strconv.Atoi(string(digits))
		if err == nil {
			_, err = f.out.Write(append(f.held[:safe], rest...))
		}
		f.ended, f.status, f.held = err == nil, status, nil
		f.onEnd()
		return len(data), err
	}
	_, err := f.out.Write(f.held[:safe])
	f.held = append(f.held[:0], f.held[safe:]...)
	return len(data), err
}

// overlap returns the length of the longest suffix of data that is a prefix of text.
func overlap(data, text []byte) int {
	size := min(len(data), len(text))
	for !bytes.HasSuffix(data, text[:size]) {
		size--
	}
	return size
}

// head keeps the beginning of a stream.
type head struct{ text []byte }

func (h *head) Write(data []byte) (int, error) {
	h.text = append(h.text, data[:min(len(data), maxErrorSize-len(h.text))]...)
	return len(data), nil
}
