package podman

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"gopack/internal/host/safefile"
	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/internal/replace"
	"gopack/internal/units"
)

// quadletService is a Quadlet file whose service the task starts or stops.
type quadletService struct {
	call    *module.Call
	args    option.Args
	file    *quadletFile
	podman  *engine
	systemd *units.Manager
	// found is the container, pod, network or volume that exists, if the service is to run.
	found gjson.Result
	// stale is what has changed behind the names in the file.
	stale replace.Differences
	// foreign reports a container, or a pod with members, that no service made. Quadlet's start removes either.
	foreign bool
}

// fallbackLabel marks a container that runs on its former image and environment, so that the next run tries again.
const fallbackLabel = "gopack.fallback"

func planQuadletService(call *module.Call, args option.Args, file *quadletFile) (plan *module.Plan, err error) {
	s := &quadletService{call: call, args: args, file: file, podman: newEngine(call, args.String("executable"))}
	settings := units.Settings{Scope: units.OwnScope(), Warn: call.Warn}
	if file.kind == "container" {
		settings.Settle = defaultSettleTime
		if args.Has("settle_time") {
			settings.Settle = time.Duration(args.Float("settle_time") * float64(time.Second))
		}
	}
	if s.systemd, err = units.Open(call.Context, settings); err != nil {
		return nil, err
	}
	if first := (quadletKind{name: file.kind}).releases()[0]; first > firstQuadlet && s.systemd.Online() && !units.HasQuadlet(settings.Scope) {
		return nil, fmt.Errorf("a .%s file needs Podman %s or later, and this host has no Quadlet; nothing was changed", file.kind, first)
	}
	state := units.State(args.String("quadlet_state"))
	if state == units.Started && s.systemd.Online() {
		if err := s.observe(); err != nil {
			return nil, err
		}
	}
	isWorkload := file.kind == "container" || file.kind == "pod"
	forced := isWorkload && state == units.Started && (args.Bool("recreate") || (file.kind == "container" && args.Bool("force_restart")))
	deployed, err := s.systemd.Deploy(units.Deployment{
		Name: filepath.Base(file.path), Dir: filepath.Dir(file.path), Content: &file.after, Mode: file.mode,
		State: state, Restart: forced || len(s.stale) > 0 || file.companionChanged(),
	})
	if err != nil {
		return nil, err
	}
	if s.foreign && !deployed.Unit.Running() && !args.Bool("recreate") {
		return nil, fmt.Errorf("%s %s exists and %s does not run it, so starting the service would remove it with all that it holds, "+
			"which cannot be undone; nothing was changed. Remove it first with `state: absent`, or set `recreate: true` for one run",
			file.kind, args.String("name"), deployed.Unit.Name)
	}
	if len(s.stale) > 0 {
		call.Result["reason"] = s.stale.Reason()
	}
	plan = &module.Plan{Changed: deployed.Changed || file.companionChanged(), Diffs: slices.Concat(deployed.Diffs, s.stale.Diffs(deployed.Unit.Name))}
	for i := range plan.Diffs {
		if text, isText := plan.Diffs[i].Before.(string); isText {
			plan.Diffs[i].Before = withoutCredentials(text)
		}
	}
	if _, leftover := os.Lstat(s.fallbackPath()); plan.Changed || deployed.Apply != nil || leftover == nil {
		plan.Apply = func() error { return s.apply(deployed) }
	}
	return plan, nil
}

// observe looks for what the file's text does not show.
func (s *quadletService) observe() (err error) {
	name, kind := s.args.String("name"), s.file.kind
	switch kind {
	case "container":
		s.found, err = inspectContainer(s.podman, name)
	case "pod":
		s.found, err = inspectPod(s.podman, name)
	case "network", "volume":
		if s.file.before == s.file.after && !s.args.Bool("recreate") {
			return nil
		}
		found, err := s.podman.inspect(kind, name)
		if found.Exists() {
			s.call.Warn("The %s %s exists and keeps its settings: Quadlet creates one only when it is missing.", kind, name)
		}
		return err
	}
	if err != nil || !s.found.Exists() {
		return err
	}
	if kind == "pod" {
		stored, err := storedCommand(s.found.Get("CreateCommand"), true)
		s.foreign = len(membersOf(s.found)) > 0 && (err != nil || !stored.On("replace")) && !s.renames("PodName")
	} else {
		byHand := s.found.Get("Config.Labels").Map()[unitLabel].Str == ""
		s.foreign = byHand && !s.renames("ContainerName")
		if !isUp(s.found) || byHand {
			s.found = gjson.Result{}
			return nil
		}
		if s.stale, err = containerIsStale(s.podman, s.found, s.args.Bool("image_strict")); err != nil {
			s.call.Warn("A changed image, env file or secret would go unseen: %v", err)
		}
		if s.found.Get("Config.Labels").Map()[fallbackLabel].Exists() {
			s.stale.Add("image", "the former one, with its environment", "the task's")
		}
	}
	// A task without quadlet_state, or another tool, may have written the file since.
	if written := s.file.written; s.file.before == s.file.after && written.After(s.found.Get("Created").Time()) && written.Before(time.Now()) {
		s.stale.Add("file", "an older one", s.file.path)
	}
	return nil
}

// renames reports whether `quadlet_options` may set the key that holds the name.
func (s *quadletService) renames(key string) bool {
	return slices.ContainsFunc(s.args.Strings("quadlet_options"), func(line string) bool { return strings.Contains(line, key) })
}

func (s *quadletService) apply(deployed *units.Deployed) error {
	if err := s.fetchImage(); err != nil {
		return err
	}
	if s.removeFallback() {
		if err := s.systemd.Reload(); err != nil {
			return err
		}
	}
	newLogin := s.file.companionChanged()
	restoreCompanion, err := s.prepareFiles()
	if err != nil || deployed.Apply == nil {
		return err
	}
	failure := deployed.Apply()
	if failure == nil {
		s.file.mark()
		return nil
	}
	failure = errors.Join(failure, restoreCompanion())
	if newLogin && deployed.Unit.Running() {
		// It could not start again while the new login was in place.
		s.systemd.ResetFailed(deployed.Unit.Name)
		failure = errors.Join(failure, s.systemd.Run(units.Start, deployed.Unit.Name))
	}
	notRestored := errors.Is(failure, units.ErrNotRestored)
	if s.file.exists && !notRestored {
		// The file is the old one again, and must not look newer than the container that it made.
		_ = os.Chtimes(s.file.path, time.Time{}, s.file.written)
	}
	if !notRestored && (s.file.before != s.file.after || len(s.stale) == 0) {
		return failure
	}
	s.call.Result["changed"] = true
	if !slices.ContainsFunc(s.stale.Options(), func(name string) bool { return name == "image" || name == "env_file" }) {
		return failure
	}
	if err := s.fallBack(); err != nil {
		return fmt.Errorf("%w\nIt could not be started on its former image and environment either: %w", failure, err)
	}
	return fmt.Errorf("%w\nThe service runs on its former image and environment, until it next restarts", failure)
}

// prepareFiles does what a deployment would not, and returns how to put back the companion.
func (s *quadletService) prepareFiles() (restore func() error, err error) {
	file := s.file
	if file.exists && file.before == file.after && file.mode != file.modeBefore {
		// In place, so that the file is no newer than the container.
		if err := os.Chmod(file.path, file.mode); err != nil {
			return nil, err
		}
	}
	former := *file
	former.companion, _ = os.ReadFile(file.companionPath())
	return former.writeCompanion, file.writeCompanion()
}

// fetchImage pulls a missing image while the old container still runs. Whatever may
// tell Podman more than the task's options do leaves the pull to the service.
func (s *quadletService) fetchImage() error {
	if s.file.kind != "container" || !s.found.Exists() || s.args.Bool("rootfs") || s.args.String("pull") == "never" {
		return nil
	}
	image, custom := s.args.String("image"), strings.Join(s.args.Strings("quadlet_options"), "\n")
	flags := containerFlags.words(s.args, "arch", "authfile", "decryption_key", "os", "platform", "retry", "retry_delay", "tls_verify", "variant")
	if localImageName(image) == "" || slices.Contains([]string{".image", ".build"}, filepath.Ext(image)) ||
		strings.ContainsAny(image+strings.Join(flags, ""), "%$") || len(s.args.Strings("cmd_args")) > 0 ||
		slices.ContainsFunc([]string{"Args=", "Environment", "Image=", "Pull=", "Module=", "ExecStartPre="}, func(key string) bool { return strings.Contains(custom, key) }) {
		return nil
	}
	found, err := s.podman.inspect("image", localImageName(image))
	if err == nil && !found.Exists() {
		_, err = s.podman.change(slices.Concat([]string{"image", "pull", "--quiet"}, flags, []string{"--", image})...)
	}
	if err != nil {
		return fmt.Errorf("cannot get the image %s, so the service was left as it is: %w", image, err)
	}
	return nil
}

func (s *quadletService) fallbackPath() string {
	return filepath.Join(s.file.path+".d", "zz-gopack-fallback.conf")
}

// removeFallback reports whether there was a drop-in to remove.
func (s *quadletService) removeFallback() bool {
	_ = os.Remove(s.fallbackPath() + ".env")
	if os.Remove(s.fallbackPath()) != nil {
		return false
	}
	// Fails, as it should, if the folder holds other drop-ins.
	_ = os.Remove(filepath.Dir(s.fallbackPath()))
	return true
}

// fallBack starts the service on what the old container had, which putting back the file cannot do.
// The drop-in that says so is there only for that one start.
func (s *quadletService) fallBack() error {
	lines := []string{"[Container]", "Label=" + fallbackLabel + "=true", "EnvironmentFile=", "Pull=never"}
	if id := s.found.Get("Image").Str; id != "" {
		lines = append(lines, "Image=sha256:"+id)
	}
	skipped := []string{"HOSTNAME", "NOTIFY_SOCKET", "LISTEN_*", unitLabel}
	if command, err := storedCommand(s.found.Get("Config.CreateCommand"), false); err == nil {
		skipped = append(skipped, secretVariables(command)...)
	}
	// In a file, as they came: an env file's values are kept out of argv.
	var environment strings.Builder
	for _, entry := range textsOfArray(s.found.Get("Config.Env")) {
		if key, _, _ := strings.Cut(entry, "="); !matchesKey(skipped, key) && !strings.Contains(entry, "\n") {
			environment.WriteString(entry + "\n")
		}
	}
	envPath := s.fallbackPath() + ".env"
	lines = append(lines, "EnvironmentFile="+quadletWord(expandNothing.protect(envPath)), "")

	err := os.MkdirAll(filepath.Dir(envPath), 0o755)
	if err == nil {
		err = errors.Join(safefile.Write(s.fallbackPath(), []byte(strings.Join(lines, "\n")), 0o600),
			safefile.Write(envPath, []byte(environment.String()), 0o600))
	}
	if err == nil {
		err = s.systemd.Reload()
	}
	if service := units.ServiceOf(filepath.Base(s.file.path), s.file.before); err == nil {
		s.systemd.ResetFailed(service)
		err = s.systemd.Run(units.Restart, service)
	}
	s.removeFallback()
	return errors.Join(err, s.systemd.Reload())
}
