package file

import (
	"errors"
	"maps"
	"os"
	"strings"
	"testing"

	"gopack/internal/converge"
	"gopack/internal/host/fileattr"
	"gopack/internal/host/hosttest"
)

func run(h *hosttest.Host, wanted File, more ...converge.Step) (converge.Outcome, error) {
	return converge.Runner{Host: h.Host}.Run(Resource(wanted.Path, func() (*converge.Change, error) {
		change, err := wanted.Plan(h.Host)
		if err == nil {
			change.Steps = append(change.Steps, more...)
		}
		return change, err
	}))
}

func TestEachKindOfChangeHappensOnce(t *testing.T) {
	h := hosttest.New(t)
	path := h.Path("/etc/app/conf")
	for _, c := range []struct {
		wanted File
		after  string
	}{
		{File{Path: path, Content: []byte("one"), Perm: 0o600}, "-rw------- one"},
		{File{Path: path, Content: []byte("two"), Perm: 0o644}, "-rw------- two"},
		{File{Path: path, Content: []byte("two"), Attributes: fileattr.Wanted{Mode: fileattr.ExactMode(0o640)}}, "-rw-r----- two"},
		{File{Path: path, Absent: true}, ""},
	} {
		for _, changed := range []bool{true, false} {
			outcome, err := run(h, c.wanted)
			if now := h.Files()["/etc/app/conf"]; err != nil || outcome.Changed != changed || (len(outcome.Diffs) == 1) != changed || now != c.after {
				t.Errorf("wanted %q: got %q, %+v, %v", c.after, now, outcome, err)
			}
		}
	}
}

func TestLaterFailurePutsTheFileBack(t *testing.T) {
	h := hosttest.New(t)
	path := h.Write("/etc/conf", "old")
	_ = os.Chmod(path, 0o640)
	_ = os.MkdirAll(h.Path("/var/lib/gopack/journal"), 0o700)
	before := h.Files()
	for _, wanted := range []File{
		{Path: path, Content: []byte("new")},
		{Path: path, Content: []byte("old"), Attributes: fileattr.Wanted{Mode: fileattr.ExactMode(0o600)}},
		{Path: path, Absent: true},
		{Path: path + ".new"},
	} {
		wanted.Undoable = true
		outcome, err := run(h, wanted, converge.Step{Do: func() error { return errors.New("refused") }})
		if outcome.Changed || !strings.Contains(err.Error(), "is back") || !maps.Equal(h.Files(), before) {
			t.Errorf("%+v: got %+v, %v, %v", wanted, outcome, err, h.Files())
		}
	}
}

func TestSecretContentIsNotInTheDiff(t *testing.T) {
	h := hosttest.New(t)
	outcome, _ := run(h, File{Path: h.Write("/etc/key", "hunter1"), Content: []byte("hunter2"), Secret: true})
	if diff := outcome.Diffs[0]; strings.Contains(diff.Before.(string)+diff.After.(string), "hunter") {
		t.Errorf("got %+v", diff)
	}
}
