package systemd

import (
	"errors"

	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/internal/units"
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
	}, managerOptions...),
	Rules: []option.Rule{checkManagerOptions},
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
	Plan: planUnit,
}

func deploymentOf(args option.Args) units.Deployment {
	deployment := units.Deployment{Name: args.String("name"), Enabled: optionalBool(args, "enabled")}
	if state := args.String("state"); state != "present" {
		deployment.State = units.State(state)
	}
	if deployment.State == units.Absent {
		// So that a task can be turned round by its state alone.
		deployment.Enabled = nil
	}
	if args.Has("content") {
		deployment.Content = new(args.String("content"))
	}
	if args.Has("dropins") {
		deployment.Dropins = []units.Dropin{}
	}
	for _, dropin := range args.Subs("dropins") {
		deployment.Dropins = append(deployment.Dropins, units.Dropin{Name: dropin.String("name"), Content: dropin.String("content")})
	}
	return deployment
}

func planUnit(call *module.Call) (*module.Plan, error) {
	deployment := deploymentOf(call.Args)
	call.Result["name"] = deployment.Name
	if deployment.Content == nil && deployment.Dropins == nil && deployment.State == "" && deployment.Enabled == nil {
		return nil, errors.New("nothing is asked: give content, dropins, enabled, or a state other than present")
	}
	return withManager(call, settingsOf(call), func(manager *units.Manager) (*module.Plan, error) {
		deployed, err := manager.Deploy(deployment)
		if err != nil {
			return nil, err
		}
		call.Result["unit"], call.Result["path"] = deployed.Unit.Name, deployed.Path
		reportBefore(call, deployed.Unit)
		if install := deployed.Apply; install != nil {
			deployed.Apply = func() error {
				err := install()
				if errors.Is(err, units.ErrNotRestored) {
					call.Result["changed"] = true
				}
				return reportAfter(call, manager, deployed.Unit.Name, err)
			}
		}
		return deployed.Plan, nil
	})
}
