package system

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gopack/internal/converge"
	"gopack/internal/host/fileattr"
	"gopack/internal/module"
	"gopack/internal/option"
)

// Alternatives stands in for community.general.alternatives.
var Alternatives = &module.Module{
	Name: "alternatives", Peers: []string{"community.general.alternatives"}, InterpreterOnly: true,
	Summary:     "Choose which program a common name stands for",
	Description: []string{"Runs the host's `update-alternatives`."},
	Options: option.Table{
		{Name: "name", Required: true, Doc: "The common name, such as `editor`."},
		{Name: "path", Type: option.Path, Doc: "The program."},
		{Name: "family", Doc: "On Red Hat's systems, the program's family. It can be selected in place of `path`."},
		{Name: "link", Type: option.Path, Doc: "The link that users run. It is needed for a new name, and always on Red Hat's systems to add a program."},
		{Name: "priority", Type: option.Int, Doc: "The program's priority. Unset, a new one gets 50."},
		{Name: "state", Default: "selected", Choices: []string{"present", "selected", "absent", "auto"},
			Doc: "`present` adds the program, `selected` also chooses it, and `auto` adds it and lets the highest priority win."},
		{Name: "subcommands", Aliases: []string{"slaves"}, Type: option.List, Elements: option.Dict, Doc: "Links that follow the choice, such as a manual page.",
			Options: option.Table{
				{Name: "name", Required: true, Doc: "The follower's common name."},
				{Name: "path", Type: option.Path, Required: true, Doc: "Its file."},
				{Name: "link", Type: option.Path, Required: true, Doc: "Its link."},
			}},
	},
	Rules: []option.Rule{option.OneOf("path", "family")},
	Examples: `
- name: Edit with Vim
  community.general.alternatives:
    name: editor
    path: /usr/bin/vim.basic
`,
	Returns: []module.Return{{Name: "msg", Type: option.Str, Doc: "What was done."}},
	Logic:   module.Converges(manageAlternatives),
}

type alternativesTask struct {
	Name, Path, Family, Link, State string
	Priority                        *int
	Subcommands                     []follower

	call *module.Call
}

// follower is a link that changes together with the main one.
type follower struct{ Name, Path, Link string }

// linkGroup is what update-alternatives knows about one name. Red Hat's program does not show the links.
type linkGroup struct {
	link, selected string
	manual         bool
	programs       map[string]*alternative
}

type alternative struct {
	priority  int
	family    string
	followers []follower
}

func manageAlternatives(call *module.Call, t *alternativesTask) error {
	t.call = call
	if err := call.Require("update-alternatives"); err != nil {
		return err
	}
	_, err := call.Converge(converge.Resource{
		Kind: "alternative", Name: t.Name, Scope: "alternatives", Plan: t.plan, Undoers: []converge.AnyUndoer{t.undoer()},
	})
	return err
}

// undoer removes a program that was added. Left there, it might win by its priority and never be selected.
func (t *alternativesTask) undoer() converge.Undoer[string] {
	return converge.Undoer[string]{Kind: "alternative", Undo: func(path string) (string, error) {
		if group, err := t.observe(); err != nil || group.programs[path] == nil {
			return "", err
		}
		_, err := t.call.Host.Run(changingAlone("update-alternatives", "--remove", t.Name, path))
		return "", converge.LeftChanged(err)
	}}
}

func (t *alternativesTask) observe() (linkGroup, error) {
	group := linkGroup{programs: map[string]*alternative{}}
	output, err := t.call.Host.Run(command("update-alternatives", "--display", t.Name))
	if exited(err) {
		return group, nil
	}
	links, program := map[string]string{}, &alternative{}
	for _, follower := range t.Subcommands {
		links[follower.Name] = follower.Link
	}
	programLine := regexp.MustCompile(`^(/.*) - (?:family (\S+) )?priority (-?\d+)`)
	followerLine := regexp.MustCompile(`^(?:slave|follower) (\S+?)(:| is) (.*)`)
	for line := range strings.Lines(output.Stdout) {
		line = strings.TrimSpace(line)
		if status, found := strings.CutPrefix(line, t.Name+" - "); found {
			group.manual = strings.Contains(status, "manual")
		} else if path, found := strings.CutPrefix(line, "link currently points to "); found {
			group.selected = path
		} else if path, found := strings.CutPrefix(line, "link "+t.Name+" is "); found {
			group.link = path
		} else if match := programLine.FindStringSubmatch(line); match != nil {
			program = &alternative{family: match[2]}
			program.priority, _ = strconv.Atoi(match[3])
			group.programs[match[1]] = program
		} else if match := followerLine.FindStringSubmatch(line); match != nil && match[2] == " is" {
			links[match[1]] = match[3]
		} else if match != nil && match[3] != "(null)" {
			program.followers = append(program.followers, follower{Name: match[1], Path: match[3], Link: links[match[1]]})
		}
	}
	return group, err
}

func (t *alternativesTask) plan() (*converge.Change, error) {
	group, err := t.observe()
	if err != nil {
		return nil, err
	}
	change, messages := &converge.Change{}, []string{}
	add := func(message string, arguments ...string) {
		messages = append(messages, message)
		change.Steps = append(change.Steps, converge.Command(t.call.Host, "", changingAlone(append([]string{"update-alternatives"}, arguments...)...)))
	}
	if t.State != "absent" && t.Path != "" {
		arguments, err := t.planInstall(group, &change.Differences)
		if err != nil {
			return nil, err
		}
		if arguments != nil {
			add(fmt.Sprintf("Install alternative '%s' for '%s'.", t.Path, t.Name), arguments...)
		}
		if group.programs[t.Path] == nil {
			change.Steps[0].Undo = t.undoer().Saving(t.Path)
		}
	}
	selected := group.programs[group.selected]
	isSelected := selected != nil && (group.selected == t.Path || (t.Family != "" && selected.family == t.Family))
	switch choice := cmp.Or(t.Path, t.Family); {
	case t.State == "absent" && group.programs[t.Path] != nil:
		change.Differences.Add("path", t.Path, nil)
		add(fmt.Sprintf("Remove alternative '%s' from '%s'.", t.Path, t.Name), "--remove", t.Name, t.Path)
	case t.State == "selected" && !isSelected:
		change.Differences.Add("selected", group.selected, choice)
		add(fmt.Sprintf("Set alternative '%s' for '%s'.", choice, t.Name), "--set", t.Name, choice)
	case t.State == "auto" && group.manual:
		change.Differences.Add("mode", "manual", "auto")
		add(fmt.Sprintf("Set alternative to auto for '%s'.", t.Name), "--auto", t.Name)
	}
	t.call.Result["msg"] = strings.Join(messages, " ")
	return change, nil
}

// planInstall returns the arguments that add or update the program, or nil if it is as the task wants it.
func (t *alternativesTask) planInstall(group linkGroup, differences *converge.Differences) ([]string, error) {
	old := group.programs[t.Path]
	if old == nil {
		old = &alternative{priority: 50}
		differences.Add("path", nil, t.Path)
	}
	priority, followers := *cmp.Or(t.Priority, &old.priority), old.followers
	if priority != old.priority {
		differences.Add("priority", old.priority, priority)
	}
	byName := func(a, b follower) int { return strings.Compare(a.Name, b.Name) }
	if t.Subcommands != nil {
		if followers = slices.SortedFunc(slices.Values(t.Subcommands), byName); !slices.Equal(followers, slices.SortedFunc(slices.Values(old.followers), byName)) {
			differences.Add("subcommands", old.followers, followers)
		}
	}
	link := cmp.Or(t.Link, group.link)
	switch {
	case len(*differences) == 0:
		return nil, nil
	case !fileattr.Exists(t.Path):
		return nil, fmt.Errorf("Specified path %s does not exist", t.Path) //nolint:staticcheck // The peer's wording.
	case link == "":
		return nil, errors.New("the alternative has to be installed, and the task is missing the link")
	}
	arguments := []string{"--install", link, t.Name, t.Path, strconv.Itoa(priority)}
	if t.Family != "" {
		arguments = append(arguments, "--family", t.Family)
	}
	for _, f := range followers {
		if f.Link != "" {
			arguments = append(arguments, "--slave", f.Link, f.Name, f.Path)
		}
	}
	return arguments, nil
}
