package module

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"gopack/internal/host/hosttest"
)

func TestProgressShowsTheLatestWholeLineWithoutSecrets(t *testing.T) {
	call := &Call{Request: Request{Name: "containers.podman.podman_image"}, Host: hosttest.New(t).Host}
	call.Hide("sesame")
	pull := call.Host.Begin("podman pull")
	for _, row := range []struct{ printed, shown string }{
		{"", "podman pull"},
		{"first\nsecond\r\nas ses", "podman pull: second"},
		{"ame\x1b\n\n", "podman pull: as ********"},
	} {
		fmt.Fprint(pull, row.printed)
		if got, want := call.progressLine(5200*time.Millisecond), "podman_image, 5s: "+row.shown; got != want {
			t.Errorf("after %q: got %q, want %q", row.printed, got, want)
		}
	}
	pull.End()
	if got := call.progressLine(time.Minute); got != "podman_image, 1m0s: still at work" {
		t.Errorf("got %q", got)
	}
}

type advisedError struct{ error }

func (advisedError) Advice() string { return "Try this." }

func TestAdviceFollowsWhatWasRestored(t *testing.T) {
	failure := fmt.Errorf("%w\nThe old one is back", advisedError{errors.New("it failed")})
	if got := message(failure); got != "it failed\nThe old one is back\nTry this." {
		t.Errorf("got %q", got)
	}
}
