package systemd

import (
	"cmp"
	"errors"
	"os"
	"path"
	"strings"

	"gopack/internal/converge"
	"gopack/internal/engine/systemd"
	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/internal/rollout/unit"
)

// Unit installs a unit's files and brings the unit to a state.
var Unit = &module.Module{
	Name:    "systemd_unit",
	Group:   "systemd",
	Summary: "Install a systemd unit or a Quadlet from its content, and run it",
	Description: []string{
		"One task in place of a copy, a daemon-reload, a handler and an enable. systemd is reloaded only when a file changes, " +
			"and the unit is restarted only if it runs.",
		"If systemd cannot load the content, or the unit then fails to start, the old files and state are put back and the task " +
			"fails with the reason. Keys that systemd ignores come back as warnings with their line.",
	},
	Options: append(option.Table{
		{Name: "name", Required: true,
			Doc: "The file's name, of any unit type; with no suffix it is a `.service`. A Quadlet's, such as `web.container`, " +
				"goes to Quadlet's folder, and the task acts on the generated service."},
		{Name: "content", Doc: "The file's text, written as given. Leave it out to add `dropins` to a unit that is installed already."},
		{Name: "dropins", Type: option.List, Elements: option.Dict,
			Doc: "The unit's drop-ins. One that this module wrote and that is no longer listed is removed; those of others stay.",
			Options: option.Table{
				{Name: "name", Required: true, Doc: "The file's name. `.conf` is added if it is missing."},
				{Name: "content", Required: true, Doc: "The file's text, written as given."},
			}},
		{Name: "state", Default: "present", Choices: append([]string{"absent", "present"}, states...),
			Doc: "`present` leaves the unit running or not, as it is. `absent` removes the files that this module wrote, and " +
				"first stops and disables the unit if its own file is among them. The others are as for `systemd`."},
		{Name: "enabled", Type: option.Bool,
			Doc: "Whether the unit starts at boot. For a Quadlet this must agree with its `[Install]` section, which alone decides."},
	}, managerTable...),
	Examples: `
- name: Install a service and keep it running
  gopack.core.systemd_unit:
    name: web.service
    content: |
      [Service]
      ExecStart=/usr/bin/busybox httpd -f -p 8080

      [Install]
      WantedBy=multi-user.target
    state: started
    enabled: true

- name: Tune a packaged service
  gopack.core.systemd_unit:
    name: ssh.service
    dropins:
      - name: 50-files.conf
        content: |
          [Service]
          LimitNOFILE=8192

- name: Run a container through Quadlet
  gopack.core.systemd_unit:
    name: cache.container
    content: |
      [Container]
      Image=localhost/cache

      [Install]
      WantedBy=default.target
    state: started

- name: Remove the service
  gopack.core.systemd_unit:
    name: web.service
    state: absent
`,
	Returns: append([]module.Return{
		{Name: "name", Type: option.Str, Doc: "The name, as given."},
		{Name: "unit", Type: option.Str, When: "success", Doc: "The unit's full name; for a Quadlet, the generated service's."},
		{Name: "path", Type: option.Str, When: "success", Doc: "Where the file goes."},
	}, unitReturns...),
	Logic: module.Converges(runUnit),
}

type unitOptions struct {
	managerOptions
	Name    string
	Content *string
	Dropins []unit.Dropin
	State   unit.State
	Enabled *bool
}

const present unit.State = "present"

func (o *unitOptions) Validate() error {
	if o.Content == nil && o.Dropins == nil && o.State == present && o.Enabled == nil {
		return errors.New("nothing is asked: give content, dropins, enabled, or a state other than present")
	}
	return o.managerOptions.Validate()
}

func (o *unitOptions) deployment() unit.Deployment {
	deployment := unit.Deployment{Content: o.Content, Dropins: o.Dropins, State: o.State, Enabled: o.Enabled}
	switch o.State {
	case present:
		deployment.State = ""
	case unit.Absent:
		// A user can then remove a unit by changing only the task's state.
		deployment.Enabled = nil
	}
	return deployment
}

func runUnit(call *module.Call, o *unitOptions) error {
	call.Result["name"] = o.Name
	return o.withManager(call, func(manager *systemd.Manager) error {
		target, err := unit.Locate(manager, o.Name, "")
		if err != nil {
			return reportStatus(call, manager, nil, false, err)
		}
		// Check mode does not plan at all while a recovery is due.
		before := &systemd.Unit{Name: systemd.ServiceOf(target.Name, *cmp.Or(o.Content, new("")))}
		outcome, err := call.Converge(target.Resource(func() (*converge.Change, error) {
			planned, err := target.Plan(o.deployment())
			if err != nil {
				return nil, err
			}
			if before = planned.Unit; planned.Changed && o.State == unit.Absent {
				warnOfWhatStays(call, target)
			}
			return &planned.Change, nil
		}))
		call.Result["unit"], call.Result["path"] = before.Name, target.Path
		return reportStatus(call, manager, before, outcome.Ran, err)
	})
}

// warnOfWhatStays names the volume or network of a Quadlet file that is removed. Stopping its service does not remove it.
func warnOfWhatStays(call *module.Call, target *unit.Target) {
	kind := strings.TrimPrefix(path.Ext(target.Name), ".")
	section := map[string]string{"volume": "Volume", "network": "Network"}[kind]
	content, err := os.ReadFile(target.Path)
	setting := func(key, fallback string) string {
		values := append([]string{fallback}, systemd.Assignments(string(content), section, key)...)
		return values[len(values)-1]
	}
	if deletes, _ := option.Convert(option.Bool, setting("NetworkDeleteOnStop", "no")); section != "" && err == nil && deletes != true {
		call.Warn("The %s %s stays, although its Quadlet file goes. To remove it, use podman_%[1]s with `state: absent`.",
			kind, setting(section+"Name", "systemd-"+systemd.Stem(target.Name)))
	}
}
