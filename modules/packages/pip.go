package packages

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gopack/internal/host"
	"gopack/internal/host/fileattr"
	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/internal/python/shellwords"
	"gopack/modules/packages/manager"
)

// Pip stands in for ansible.builtin.pip.
var Pip = &module.Module{
	Name:            "pip",
	Peers:           []string{"ansible.builtin.pip"},
	InterpreterOnly: true,
	Summary:         "Install or remove Python packages with the host's pip",
	Description:     []string{"The host needs pip, but not `packaging` or `setuptools`. Check mode asks pip for a dry run."},
	Options: option.Table{
		{Name: "name", Type: option.List, Elements: option.Str, Doc: "Packages as pip takes them: names with optional versions, paths or URLs."},
		{Name: "version", Doc: "The version of a single package."},
		{Name: "requirements", Doc: "The path of a requirements file on the host."},
		{Name: "state", Default: "present", Choices: []string{"absent", "forcereinstall", "latest", "present"}, Doc: "What is wanted of them."},
		{Name: "virtualenv", Type: option.Path, Doc: "The virtual environment to use. It is made if it is missing."},
		{Name: "virtualenv_command", Type: option.Path, Default: "virtualenv", Doc: "The command that makes it, such as `python3 -m venv`."},
		{Name: "virtualenv_python", Doc: "The Python for `virtualenv` to put in it."},
		{Name: "virtualenv_site_packages", Type: option.Bool, Default: false, Doc: "Let a new environment see the system's packages."},
		{Name: "executable", Type: option.Path, Doc: "The pip to use. Unset, it is that of the host's Python, or `pip3`."},
		{Name: "editable", Type: option.Bool, Default: false, Doc: "Install a link to the package's source."},
		{Name: "extra_args", Doc: "More options for pip."},
		{Name: "chdir", Type: option.Path, Doc: "The folder to run in."},
		{Name: "umask", Doc: "The umask to run with, in octal."},
		{Name: "break_system_packages", Type: option.Bool, Default: false, Doc: "Allow changes to a Python that the distribution manages."},
	},
	Rules: []option.Rule{
		option.OneOf("name", "requirements"), option.Exclusive("name", "requirements"),
		option.Exclusive("executable", "virtualenv"), option.Exclusive("editable", "requirements"),
	},
	Examples: `
- name: Install an application in an environment of its own
  ansible.builtin.pip:
    name: gunicorn>=23
    virtualenv: /opt/app
    virtualenv_command: python3 -m venv
`,
	Returns: []module.Return{
		{Name: "cmd", Type: option.List, Doc: "pip's command line."},
		{Name: "name", Type: option.List, Doc: "The `name` option."},
		{Name: "version", Type: option.Str, Doc: "The `version` option."},
		{Name: "state", Type: option.Str, Doc: "The `state` option."},
		{Name: "requirements", Type: option.Str, Doc: "The `requirements` option."},
		{Name: "virtualenv", Type: option.Str, Doc: "The environment's whole path."},
		manager.Stdout, manager.Stderr,
	},
	Logic: module.Converges(runPip),
}

type pipTask struct {
	Name                                                  []string
	Version, Requirements, State, ExtraArgs, Chdir, Umask string
	Virtualenv, VirtualenvCommand, VirtualenvPython       string
	Executable                                            string
	VirtualenvSitePackages, Editable, BreakSystemPackages bool

	call            *module.Call
	packages, extra []string
	pip             []string
}

func (t *pipTask) Validate() (err error) {
	if _, err := strconv.ParseUint(t.Umask, 8, 12); err != nil && t.Umask != "" {
		return errors.New("umask must be an octal integer")
	}
	if t.extra, err = shellwords.Split(t.ExtraArgs); err != nil {
		return fmt.Errorf("cannot split extra_args: %w", err)
	}
	// Ansible splits text at commas, which also stand within `app>1,<2` and `app[a,b]`.
	for _, part := range manager.Lines(strings.ReplaceAll(strings.Join(t.Name, ","), ",", "\n")) {
		last := len(t.packages) - 1
		if last >= 0 && (strings.ContainsAny(part[:1], "<>=!") || strings.HasPrefix(part, "~=") ||
			strings.Count(t.packages[last], "[") > strings.Count(t.packages[last], "]")) {
			t.packages[last] += "," + part
		} else {
			t.packages = append(t.packages, part)
		}
	}
	switch version := strings.TrimSpace(t.Version); {
	case version == "" || t.packages == nil:
	case t.State == "latest":
		return errors.New("version is incompatible with state=latest")
	case len(t.packages) > 1:
		return errors.New("'version' argument is ambiguous with several packages; put a version after each name")
	case strings.ContainsAny(t.packages[0], "<>=") && !manager.IsURL(t.packages[0]):
		return errors.New("the 'version' argument conflicts with the version in name; give only one")
	case strings.ContainsAny(t.packages[0], "/"):
		// A path or a URL brings its own version.
	case version[0] >= '0' && version[0] <= '9':
		t.packages[0] += "==" + version
	default:
		t.packages[0] += version
	}
	return nil
}

func runPip(call *module.Call, t *pipTask) (err error) {
	t.call = call
	for _, name := range []string{"name", "version", "state", "requirements", "virtualenv"} {
		call.Result[name] = call.Args.Value(name)
	}
	if t.Virtualenv != "" {
		if !filepath.IsAbs(t.Virtualenv) {
			t.Virtualenv = filepath.Join(t.Chdir, t.Virtualenv)
		}
		t.Virtualenv = call.Host.Abs(t.Virtualenv)
		call.Result["virtualenv"] = t.Virtualenv
		if !fileattr.Exists(t.Virtualenv + "/bin/activate") {
			if err := t.makeVirtualenv(); err != nil || call.Check {
				return err
			}
		}
	}
	if t.pip, err = t.findPip(); err != nil {
		return err
	}
	if t.packages == nil && t.Requirements == "" {
		if call.Result["cmd"] == nil {
			call.Warn("No valid name or requirements file found.")
		}
		return nil
	}
	argv := slices.Concat(t.pip, map[string][]string{
		"present": {"install"}, "absent": {"uninstall", "-y"}, "latest": {"install", "-U"}, "forcereinstall": {"install", "-U", "--force-reinstall"},
	}[t.State], t.extra, manager.When(t.Requirements != "", "-r", t.Requirements))
	for _, name := range t.packages {
		argv = append(append(argv, manager.When(t.Editable && t.State != "absent", "-e")...), name)
	}
	call.Result["cmd"] = argv
	return manager.Converge(call, func() (bool, error) { return t.foretell(argv) }, func() (bool, error) { return t.apply(argv) })
}

func (t *pipTask) run(changes bool, argv ...string) (host.Output, error) {
	h, command := t.call.Host, manager.Command(argv...)
	if t.Umask != "" {
		// The umask belongs to a whole process, so a shell sets it for pip alone.
		command.Argv = append([]string{"sh", "-c", `umask "$0" && exec "$@"`, t.Umask}, argv...)
	}
	command.ShowOutput = changes
	command.Changes, command.Timeout, command.Dir = changes, host.NoTimeout, cmp.Or(t.Chdir, h.TempDir())
	command.Env = slices.Concat(command.Env, manager.When(t.BreakSystemPackages, "PIP_BREAK_SYSTEM_PACKAGES=1"),
		manager.When(t.Virtualenv != "", "PATH="+t.Virtualenv+"/bin:"+h.Getenv("PATH")))
	return h.Run(command)
}

func (t *pipTask) makeVirtualenv() error {
	argv, err := shellwords.Split(t.VirtualenvCommand)
	if err != nil || len(argv) == 0 {
		return fmt.Errorf("virtualenv_command is not a command: %s", t.VirtualenvCommand)
	}
	isVenv := argv[0] == "pyvenv" || manager.Mentions(strings.Join(argv, " "), " -m venv", " -mvenv")
	if isVenv && t.VirtualenvPython != "" {
		return errors.New("virtualenv_python should not be used when virtualenv_command is the venv module")
	}
	python := t.VirtualenvPython
	if python == "" && !isVenv && t.call.HasFallback {
		python = t.call.Python[0]
	}
	argv = slices.Concat(argv, manager.When(t.VirtualenvSitePackages, "--system-site-packages"), manager.When(python != "", "-p"+python), []string{t.Virtualenv})
	t.call.Result["cmd"] = argv
	return manager.Converge(t.call, manager.Always, func() (bool, error) {
		existed := fileattr.Exists(t.Virtualenv)
		output, err := t.run(true, argv...)
		manager.Report(t.call, output)
		return err == nil || fileattr.Exists(t.Virtualenv) != existed, err
	})
}

func (t *pipTask) findPip() ([]string, error) {
	candidates := []string{cmp.Or(t.Executable, "pip3")}
	if t.Virtualenv != "" {
		candidates = []string{t.Virtualenv + "/bin/pip3", t.Virtualenv + "/bin/pip"}
	} else if t.Executable == "" && t.call.HasFallback {
		if _, err := t.run(false, slices.Concat(t.call.Python, []string{"-c", "import pip"})...); err == nil {
			return slices.Concat(t.call.Python, []string{"-m", "pip"}), nil
		}
	}
	for _, name := range candidates {
		if path, err := t.call.Host.Find(name); err == nil {
			return []string{path}, nil
		}
	}
	return nil, fmt.Errorf("Unable to find any of %s to use. pip needs to be installed", strings.Join(candidates, ", ")) //nolint:staticcheck // The builtin's words.
}

// frozen returns a line NAME==VERSION for each installed package.
func (t *pipTask) frozen() (string, error) {
	output, err := t.run(false, slices.Concat(t.pip, []string{"list", "--format=freeze", "--disable-pip-version-check"})...)
	return output.Stdout, err
}

func (t *pipTask) apply(argv []string) (changed bool, err error) {
	// pip installs these anew on each run, so only the versions tell whether anything changed.
	compare := t.State != "absent" && t.State != "forcereinstall" &&
		(t.Requirements != "" || slices.ContainsFunc(t.packages, regexp.MustCompile(`^(svn|git|hg|bzr)\+`).MatchString))
	var before string
	if compare {
		if before, err = t.frozen(); err != nil {
			return false, err
		}
	}
	output, err := t.run(true, argv...)
	manager.Report(t.call, output)
	changed = manager.Mentions(output.Stdout, "Successfully installed", "Successfully uninstalled")
	if compare && changed && !slices.ContainsFunc(t.extra, func(word string) bool { return word == "-t" || strings.HasPrefix(word, "--target") }) {
		after, listErr := t.frozen()
		return before != after, cmp.Or(err, listErr)
	}
	return changed, err
}

func (t *pipTask) foretell(argv []string) (bool, error) {
	if t.State != "absent" {
		output, err := t.run(false, append(argv, "--dry-run")...)
		manager.Report(t.call, output)
		// A dry run may fail for want of what an earlier task would have made. Before pip 22.2 there is none.
		if !strings.Contains(output.Stderr, "no such option") {
			return err != nil || strings.Contains(output.Stdout, "Would install"), nil
		}
	}
	if t.Requirements != "" || t.State == "latest" || t.State == "forcereinstall" {
		return true, nil
	}
	frozen, err := t.frozen()
	normal := func(text string) string {
		return strings.ToLower(strings.NewReplacer("_", "-", ".", "-", " ", "").Replace(text))
	}
	installed := "\n" + normal(frozen)
	return slices.ContainsFunc(t.packages, func(request string) bool {
		if t.State == "absent" {
			return strings.Contains(installed, "\n"+normal(regexp.MustCompile(`^[\w.-]*`).FindString(request))+"==")
		}
		return !manager.Mentions(installed, "\n"+normal(request)+"==", "\n"+normal(request)+"\n")
	}), err
}
