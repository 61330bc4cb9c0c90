package quadlet

import (
	"fmt"
	"io/fs"
	"strings"

	"golang.org/x/sys/unix"

	"gopack/internal/converge"
	"gopack/internal/engine/podman"
	"gopack/internal/host/fileattr"
	"gopack/internal/module"
	"gopack/internal/rollout/file"
	"gopack/modules/podman/common"
)

const (
	// markAttribute is an extended attribute on the files that we write. The peer drops some options, so its file for
	// this task can equal our file for an earlier task. The peer's file is kept, but ours must be brought up to date.
	markAttribute = "user.gopack"
	// authFileSuffix follows the name of an .image file, and names the private file that holds its login.
	authFileSuffix = ".auth.json"
	// passphraseSuffix does the same for the passphrase of a container's `decryption_key`.
	passphraseSuffix = ".passphrase"
	newFileMode      = 0o640
)

// wantedFile is the file that the task's options give.
type wantedFile struct {
	*renderer
	call       *module.Call
	path, text string
	// mode is nil if the task sets none.
	mode *fileattr.Mode
}

// comparison is the file as it is, and what it should become.
type comparison struct {
	old file.Snapshot
	// text is the old text, if that may stay.
	text string
	mode fs.FileMode
	// byPeer reports that the file is the peer's, and stays although ours would differ.
	byPeer, marked bool
}

func (c comparison) keepsText() bool { return c.old.Exists && string(c.old.Content) == c.text }

func (w *wantedFile) compare() (comparison, error) {
	old, err := file.Read(fileattr.Follow(w.path))
	if err != nil {
		return comparison{}, fmt.Errorf("cannot read the Quadlet file: %w", err)
	}
	c := comparison{old: old, text: w.text, mode: newFileMode}
	if old.Exists {
		_, err := unix.Getxattr(w.path, markAttribute, nil)
		c.mode, c.marked = old.Mode.Perm(), err == nil
	}
	c.mode = fs.FileMode(w.mode.Applied(uint32(c.mode), false)).Perm()
	if before := string(old.Content); !old.Exists {
		return c, nil
	} else if parse(before).equal(parse(w.text)) {
		c.text = before
	} else if found, ok := w.adopt(before, c.marked); ok {
		c.text, c.byPeer = before, found.byPeer
		if len(found.inexact) > 0 {
			w.call.Warn("%s is as %s writes it for this task, and was kept. Podman may not get from it exactly what the task gives for: %s. "+
				"Remove the file to have it written anew.", w.path, found.writer, strings.Join(found.inexact, ", "))
		}
	}
	return c, nil
}

// plan is for a task without `quadlet_state`.
func (w *wantedFile) plan() (*converge.Change, error) {
	c, err := w.compare()
	if err != nil {
		return nil, err
	}
	if err := w.checkEntryFiles(); err != nil {
		w.call.Warn("%v.", err)
	}
	change := &converge.Change{}
	for _, authFile := range w.authFiles(c) {
		writing, err := authFile.Plan(w.call.Host)
		if err != nil {
			return nil, err
		}
		change.Steps = writing.Steps
	}
	main := file.File{Path: c.old.Path, Content: []byte(c.text), DirPerm: 0o755}
	if !c.old.Exists || c.mode != c.old.Mode.Perm() {
		main.Attributes.Mode = fileattr.ExactMode(uint32(c.mode))
	}
	writing, err := main.PlanFrom(w.call.Host, c.old)
	change.Include(writing)
	w.finish(change, c)
	return change, err
}

func (w *wantedFile) checkEntryFiles() error {
	return common.CheckNoByteOrderMark(append([]string{w.options.LabelFile}, w.options.EnvFile...)...)
}

// finish adds the step that marks the file, and prepares the diffs for the user.
func (w *wantedFile) finish(change *converge.Change, c comparison) {
	if !c.byPeer && (!c.marked || !c.keepsText()) {
		mark := converge.Step{Effect: converge.Passive, Do: func() error {
			// Some file systems have no such attributes. A file without the mark may be taken for the peer's, with a warning.
			_ = unix.Setxattr(w.path, markAttribute, []byte("1"), 0)
			return nil
		}}
		// The mark waits until nothing can be undone, because an old file that is put back would inherit it.
		change.Then = func() (*converge.Change, error) { return &converge.Change{Steps: []converge.Step{mark}}, nil }
	}
	hideCredentials(change.Diffs)
	for i := range change.Diffs {
		diff := &change.Diffs[i]
		if w.kind.name == "build" {
			common.MaskQuadletDiff(diff)
		}
		// The user knows the file by its own name, also if that is a link.
		if strings.HasPrefix(diff.AfterHeader, c.old.Path) {
			diff.BeforeHeader, diff.AfterHeader = w.path, w.path
		}
	}
}

// hideCredentials masks the passwords that the peer, or our first release, has put in a file.
func hideCredentials(diffs []converge.Diff) {
	for i := range diffs {
		text, isText := diffs[i].Before.(string)
		if !isText {
			continue
		}
		lines := strings.Split(text, "\n")
		for n, line := range lines {
			// The whole value goes, because the file may spell the password with quotes and escapes.
			if len(podman.PasswordsIn(lines[n:n+1])) > 0 || n > 0 && strings.HasSuffix(lines[n-1], "--creds") {
				lines[n] = keyOfLine(line) + "=" + module.Masked
			}
		}
		diffs[i].Before = strings.Join(lines, "\n")
	}
}

// authFiles returns the private file beside an .image, .build, .kube or .container file. It is absent if the task has no login or passphrase.
func (w *wantedFile) authFiles(c comparison) []file.File {
	private := file.File{Attributes: fileattr.Wanted{Mode: fileattr.ExactMode(0o600)}, DirPerm: 0o755, Secret: true}
	switch w.kind.name {
	case "image", "build", "kube":
		private.Path, private.Content = w.path+authFileSuffix, w.kind.authFile
	case "container":
		private.Path, private.Content = w.path+passphraseSuffix, []byte(podman.PassphraseOf(w.options.DecryptionKey))
	default:
		return nil
	}
	private.Absent = len(private.Content) == 0 || c.byPeer
	return []file.File{private}
}
