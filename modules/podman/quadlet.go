package podman

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	thehost "gopack/internal/host"

	"golang.org/x/sys/unix"

	"gopack/internal/host/fileattr"
	"gopack/internal/host/safefile"
	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/internal/units"
)

var quadletOptions = option.Table{
	{Name: "quadlet_dir", Type: option.Path,
		Doc: "The folder for the Quadlet file. Unset, it is `/etc/containers/systemd` for root and `~/.config/containers/systemd` for others."},
	{Name: "quadlet_filename", Doc: "The Quadlet file's name, with or without its extension. Unset, it comes from `name`."},
	{Name: "quadlet_file_mode", Type: option.Raw,
		Doc: "The Quadlet file's mode, octal or symbolic. Unset, a new file gets `0640` and an existing one keeps its own."},
	{Name: "quadlet_options", Type: option.List, Elements: option.Str,
		Doc: "Lines to add to the Quadlet file, as they are. They may open sections such as `[Install]`. Quadlet's own keys go in the main section."},
	{Name: "quadlet_state", Choices: []string{"started", "stopped"},
		Doc: "With `state: quadlet`, also reload systemd and start or stop the service. A running service is restarted on a change, " +
			"and the old file is put back if it then fails. Unset, only the file is written."},
}

var quadletReturns = []module.Return{
	{Name: "quadlet_path", When: "with `state: quadlet`", Doc: "The Quadlet file."},
	{Name: "quadlet_service", When: "with `state: quadlet`", Doc: "The service that systemd makes from it."},
}

// refuseQuadletState is for tasks whose state is not `quadlet`.
func refuseQuadletState(args option.Args) error {
	if args.Has("quadlet_state") {
		return fmt.Errorf("quadlet_state needs `state: quadlet`, but state is %s", args.String("state"))
	}
	return nil
}

// quadletFile is a Quadlet file as it is and as it should be.
type quadletFile struct {
	kind, path    string
	exists        bool
	written       time.Time
	before, after string
	modeBefore    fs.FileMode
	mode          fs.FileMode
	companion     []byte
	// kept reports that the file is the peer's, and stays although ours would differ.
	kept bool
}

func planQuadlet(call *module.Call, args option.Args, kind quadletKind) (*module.Plan, error) {
	file, err := prepareQuadlet(call, args, kind)
	if err != nil {
		return nil, err
	}
	call.Result["quadlet_path"], call.Result["quadlet_service"] = file.path, units.ServiceOf(filepath.Base(file.path), file.after)
	plan := &module.Plan{Apply: func() error { file.mark(); return nil }}
	if args.Has("quadlet_state") {
		if plan, err = planQuadletService(call, args, file); err != nil {
			return nil, err
		}
	} else if file.changed() {
		plan = &module.Plan{Changed: true, Diffs: file.diffs(), Apply: file.write}
	}
	if diffs := file.diffs(); len(diffs) > 0 {
		// The peer returns the file's change without --diff too, and plays read it.
		call.Result["diff"] = diffs[0]
	}
	return plan, nil
}

func quadletPath(args option.Args, kind string) (string, error) {
	dir := args.String("quadlet_dir")
	if dir == "" && os.Geteuid() == 0 {
		dir = "/etc/containers/systemd"
	} else if dir == "" {
		dir = thehost.TODO().ExpandPath("~/.config/containers/systemd")
	}
	name := args.String("name")
	if kind == "image" {
		name, _, _ = strings.Cut(name[strings.LastIndex(name, "/")+1:], ":")
		name, _, _ = strings.Cut(name, "@")
	}
	if given := args.String("quadlet_filename"); given != "" {
		name = strings.TrimSuffix(given, "."+kind)
	} else if strings.Contains(name, "/") {
		return "", fmt.Errorf("the name %q cannot be a file's: it holds a slash", name)
	}
	if name == "" || !isBareWord(filepath.Base(name)) {
		return "", fmt.Errorf("%q cannot name a Quadlet file: systemd takes no blanks, quotes or control characters in a unit's name", name)
	}
	if filepath.IsAbs(name) {
		dir = ""
	}
	return filepath.Abs(filepath.Join(dir, name+"."+kind))
}

func prepareQuadlet(call *module.Call, args option.Args, kind quadletKind) (*quadletFile, error) {
	path, err := quadletPath(args, kind.name)
	if err != nil {
		return nil, err
	}
	text := &quadletText{args: args, dir: filepath.Dir(path), filename: filepath.Base(path), asPeer: call.AsPeer, generator: hostQuadlet(call)}
	ours, _, err := text.render(kind)
	if err == nil {
		err = text.checkFlags()
	}
	if err != nil {
		return nil, err
	}
	for _, warning := range text.warnings {
		call.Warn("%s", warning)
	}
	file := &quadletFile{kind: kind.name, path: path, after: ours, mode: 0o640, companion: text.companion}
	if err := file.read(); err != nil {
		return nil, fmt.Errorf("cannot read the Quadlet file: %w", err)
	}
	if args.Has("quadlet_file_mode") {
		if file.mode, err = quadletMode(args.Value("quadlet_file_mode"), file.mode); err != nil {
			return nil, fmt.Errorf("quadlet_file_mode: %w", err)
		}
	}
	if !file.exists {
		return file, nil
	}
	if readQuadlet(file.before).equal(readQuadlet(ours)) {
		file.after = file.before
	} else if found, ok := text.adopt(file); ok {
		file.after, file.kept = file.before, found.byPeer
		if found.byPeer {
			file.companion = nil
		}
		if len(found.departures) > 0 {
			call.Warn("%s is as %s writes it for this task, and was kept. Podman may not get from it exactly what the task gives for: %s. "+
				"Remove the file to have it written anew.", path, found.writer, strings.Join(found.departures, ", "))
		}
	}
	return file, nil
}

func (f *quadletFile) read() error {
	info, err := os.Stat(f.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file", f.path)
	}
	content, err := os.ReadFile(f.path)
	f.written = info.ModTime()
	f.exists, f.before, f.modeBefore, f.mode = true, string(content), info.Mode().Perm(), info.Mode().Perm()
	return err
}

// quadletMark is an extended attribute on the files that we write. The peer drops some options and word boundaries,
// so its file for this task can equal ours for the task before, and only ours is to be brought up to date.
const quadletMark = "user.gopack"

func (f *quadletFile) isOurs() bool {
	_, err := unix.Getxattr(f.path, quadletMark, nil)
	return err == nil
}

// mark claims a file that holds our text. It is best effort: without it, such an edit of the task gets a warning instead.
func (f *quadletFile) mark() {
	if !f.kept && !f.isOurs() {
		_ = unix.Setxattr(f.path, quadletMark, []byte("1"), 0)
	}
}

const quadletCompanionSuffix = ".auth.json"

func (f *quadletFile) companionPath() string { return f.path + quadletCompanionSuffix }

func (f *quadletFile) companionChanged() bool {
	if f.kind != "image" {
		return false
	}
	content, _ := os.ReadFile(f.companionPath())
	return string(content) != string(f.companion)
}

func (f *quadletFile) changed() bool {
	return !f.exists || f.before != f.after || f.mode != f.modeBefore || f.companionChanged()
}

func (f *quadletFile) diffs() (diffs []module.Diff) {
	if f.before != f.after {
		diffs = append(diffs, module.Diff{Before: withoutCredentials(f.before), After: f.after, BeforeHeader: f.path, AfterHeader: f.path})
	}
	if f.exists && f.mode != f.modeBefore {
		show := func(mode fs.FileMode) any { return map[string]string{"mode": fmt.Sprintf("%04o", mode.Perm())} }
		diffs = append(diffs, module.Diff{Before: show(f.modeBefore), After: show(f.mode), BeforeHeader: f.path, AfterHeader: f.path})
	}
	return diffs
}

// withoutCredentials masks the password that the peer puts in an .image file.
func withoutCredentials(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if strings.HasPrefix(line, "Creds=") {
			lines[i] = "Creds=" + module.Masked
		}
	}
	return strings.Join(lines, "\n")
}

func (f *quadletFile) write() error {
	if err := errors.Join(f.makeFolder(), f.writeCompanion()); err != nil {
		return err
	}
	if f.exists && f.before == f.after {
		return os.Chmod(f.path, f.mode)
	}
	pending, err := safefile.Begin(followLink(f.path), 0o600)
	if err != nil {
		return err
	}
	defer pending.Discard()
	_, err = pending.WriteString(f.after)
	_ = unix.Fsetxattr(int(pending.Fd()), quadletMark, []byte("1"), 0)
	if err := errors.Join(err, pending.KeepAttributes(), pending.Chmod(f.mode)); err != nil {
		return fmt.Errorf("cannot write %s: %w", f.path, err)
	}
	return pending.Commit()
}

func (f *quadletFile) writeCompanion() error {
	switch {
	case !f.companionChanged():
		return nil
	case f.companion == nil:
		return os.Remove(f.companionPath())
	}
	if err := f.makeFolder(); err != nil {
		return err
	}
	return safefile.Write(f.companionPath(), f.companion, 0o600)
}

func (f *quadletFile) makeFolder() error {
	if err := os.MkdirAll(filepath.Dir(f.path), 0o755); err != nil {
		return fmt.Errorf("cannot make the folder for the Quadlet file: %w", err)
	}
	return nil
}

func quadletMode(v any, current fs.FileMode) (fs.FileMode, error) {
	mode, err := fileattr.ParseMode(thehost.TODO(), v)
	return fs.FileMode(mode.Applied(uint32(current), false)).Perm(), err
}
