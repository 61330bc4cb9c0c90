package compose

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"golang.org/x/sync/errgroup"

	"gopack/internal/converge"
	"gopack/internal/engine/docker"
	"gopack/internal/host"
	"gopack/internal/host/fileattr"
	"gopack/internal/host/scratch"
	"gopack/internal/module"
	"gopack/internal/python/shellwords"
)

// project is one run of the module.
type project struct {
	*options
	call *module.Call
	cli  *docker.CLI
	dir  string
	// config is the project as Compose reads it, with the selected services and those that they need.
	config gjson.Result
	// secrets holds the values of the build arguments.
	secrets []string
	actions []action
	output  host.Output
}

func run(call *module.Call, o *options) error {
	p := &project{options: o, call: call, cli: docker.NewCLI(call.Host, o.CLISettings), dir: call.Host.Abs(o.ProjectSrc), actions: []action{}}
	if o.Definition != nil {
		dir, remove, err := scratch.New(call.Host.TempDir(), "gopack-compose-")
		if err != nil {
			return err
		}
		defer remove()
		// JSON is YAML too.
		text, err := json.Marshal(o.Definition)
		if err = errors.Join(err, os.WriteFile(filepath.Join(dir, "compose.yaml"), text, 0o600)); err != nil {
			return err
		}
		p.dir = dir
	}
	err := p.read()
	if err == nil {
		plan := p.plan
		if call.Check {
			plan = p.predict
		}
		_, err = call.Converge(converge.Resource{Kind: "Compose project", Name: p.name(), Scope: "docker compose " + o.DockerHost + o.CLIContext, Plan: plan})
		// The lists help after a failure too.
		if listErr := p.list(); err == nil {
			err = listErr
		}
	}
	call.Result["actions"] = p.actions
	for key, text := range map[string]string{"stdout": p.output.Stdout, "stderr": p.output.Stderr} {
		if text != "" || err != nil {
			call.Result[key] = module.Redact(text, p.secrets)
		}
	}
	return module.RedactError(err, p.secrets)
}

func (p *project) name() string { return cmp.Or(p.config.Get("name").Str, p.ProjectName) }

// read has Compose check the files, before anything is changed.
func (p *project) read() error {
	if !fileattr.IsDir(p.dir) {
		return fmt.Errorf("%q is not a directory", p.dir)
	}
	exists := func(name string) bool {
		return fileattr.Exists(name) && filepath.IsAbs(name) || fileattr.Exists(filepath.Join(p.dir, name))
	}
	for _, name := range p.Files {
		if !exists(name) {
			return fmt.Errorf("Cannot find Compose file %q relative to project directory %q", name, p.dir) //nolint:staticcheck // Plays match the peer's words.
		}
	}
	usual := []string{"compose.yaml", "compose.yml", "docker-compose.yaml", "docker-compose.yml"}
	if len(p.Files) == 0 && p.CheckFilesExisting && !slices.ContainsFunc(usual, exists) {
		return fmt.Errorf("%q does not contain %s, or %s", p.dir, strings.Join(usual[:3], ", "), usual[3])
	}
	args := append([]string{"config", "--format", "json", "--"}, p.Services...)
	output, err := p.compose(false, args...)
	if err != nil && p.State != "present" && p.State != "stopped" {
		// `down` and `restart` work without the services' env files, which may be gone.
		if again, otherErr := p.compose(false, slices.Insert(args, 1, "--no-env-resolution")...); otherErr == nil {
			output, err = again, nil
		}
	}
	if err != nil {
		p.output.Stderr = output.Stderr
		return p.failure(args, output, err)
	}
	p.config = gjson.Parse(output.Stdout)
	for _, service := range p.config.Get("services").Map() {
		for _, text := range service.Get("build.args").Map() {
			p.secrets = append(p.secrets, text.Str)
			p.call.HideInLogs(text.Str)
		}
	}
	return nil
}

func (p *project) composeArgs(args []string) []string {
	all := arguments{"compose", "--ansi", "never", "--project-directory", p.dir}
	all.addIf(p.ProjectName != "", "--project-name", p.ProjectName)
	for _, name := range p.Files {
		all = append(all, "--file", name)
	}
	for _, name := range p.EnvFiles {
		all = append(all, "--env-file", name)
	}
	for _, name := range p.Profiles {
		all = append(all, "--profile", name)
	}
	return append(all, args...)
}

func (p *project) compose(changes bool, args ...string) (host.Output, error) {
	return p.cli.Run(host.Command{Argv: p.composeArgs(args), Dir: p.dir, Env: []string{"COMPOSE_PROGRESS=plain"}, Changes: changes})
}

// runCommands runs the task's commands, or their dry runs, and keeps what they print.
func (p *project) runCommands(dryRun bool) error {
	for _, args := range p.commands(dryRun) {
		output, err := p.compose(!dryRun, args...)
		p.output.Stdout, p.output.Stderr = p.output.Stdout+output.Stdout, p.output.Stderr+output.Stderr
		for line := range strings.Lines(output.Stderr) {
			if _, warning, found := strings.Cut(strings.TrimSpace(line), "level=warning msg="); found {
				p.call.Warn("Docker compose: %s", module.Redact(cmp.Or(gjson.Parse(warning).Str, warning), p.secrets))
			}
		}
		if err != nil {
			return p.failure(args, output, err)
		}
	}
	return nil
}

// failure reports a command that failed. Compose prints the cause last, after its progress.
func (p *project) failure(args []string, output host.Output, err error) error {
	if !errors.As(err, new(*host.ExitError)) {
		return err
	}
	var words []string
	for _, word := range p.cli.Argv(p.composeArgs(args)...) {
		words = append(words, shellwords.Quote(word))
	}
	p.call.Result["cmd"], p.call.Result["rc"] = strings.Join(words, " "), output.Status
	lines := slices.DeleteFunc(strings.Split(output.Reason(), "\n"), func(line string) bool {
		_, isProgress := parseEvent(line)
		return isProgress || strings.TrimSpace(line) == "" || strings.Contains(line, "level=warning")
	})
	const shownLines = 3
	cause := strings.TrimSpace(strings.Join(lines[max(len(lines)-shownLines, 0):], "\n"))
	source := cmp.Or(strings.Join(p.Files, ", "), p.ProjectSrc, "the definition")
	return fmt.Errorf("`docker compose %s` failed for %s: %s", args[0], source, cmp.Or(cause, output.Reason()))
}

// list adds the project's containers and images to the result.
func (p *project) list() error {
	var containers, images host.Output
	var group errgroup.Group
	group.Go(func() (err error) {
		// Compose has --no-trunc from 2.23 on.
		if containers, err = p.compose(false, "ps", "--all", "--format", "json", "--no-trunc"); strings.Contains(containers.Stderr, "unknown flag") {
			containers, err = p.compose(false, "ps", "--all", "--format", "json")
		}
		return err
	})
	group.Go(func() (err error) {
		// This fails for a container whose image is gone, which is no fault of the task's.
		if images, err = p.compose(false, "images", "--format", "json"); err != nil {
			p.call.Warn("The project's images cannot be listed: %v", err)
		}
		return nil
	})
	err := group.Wait()
	shownContainers, shownImages := []any{}, []any{}
	// Older versions print one list, and newer ones a line for each container.
	gjson.ForEachLine(containers.Stdout, func(line gjson.Result) bool {
		for _, container := range line.Array() {
			shownContainers = append(shownContainers, showContainer(container))
		}
		return true
	})
	// Some versions print a list of images, and others a mapping.
	gjson.Parse(images.Stdout).ForEach(func(_, image gjson.Result) bool {
		if image.IsObject() {
			shownImages = append(shownImages, json.RawMessage(image.Raw))
		}
		return true
	})
	p.call.Result["containers"], p.call.Result["images"] = shownContainers, shownImages
	return err
}

// showContainer splits the fields that Compose joins with commas.
func showContainer(container gjson.Result) map[string]any {
	shown := map[string]any{"Publishers": []any{}}
	for key, item := range container.Map() {
		if key != "Publishers" || item.IsArray() {
			shown[key] = json.RawMessage(item.Raw)
		}
	}
	labels := map[string]string{}
	for label := range strings.SplitSeq(container.Get("Labels").Str, ",") {
		if key, text, _ := strings.Cut(label, "="); key != "" {
			labels[key] = text
		}
	}
	shown["Labels"], shown["Networks"] = labels, strings.Split(container.Get("Networks").Str, ",")
	shown["Names"] = strings.Split(cmp.Or(container.Get("Names").Str, container.Get("Name").Str), ",")
	return shown
}
