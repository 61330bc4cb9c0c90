package packages

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gopack/modules/packages/manager"
)

// pacmanTarget is a package, and the word by which pacman gets it.
type pacmanTarget struct {
	name, word string
	isFile     bool
}

func isPackageFile(word string) bool {
	return manager.IsURL(word) || strings.Contains(word, ".pkg.tar")
}

// targets expands groups, and finds the package behind a file or a provided name.
func (t *pacmanTask) targets(removing bool) (targets []pacmanTarget, err error) {
	var groups [][]string
	if slices.ContainsFunc(t.Name, func(name string) bool { return t.installed[name] == "" }) {
		listGroups := map[bool][]string{true: {"--query", "--groups"}, false: {"--sync", "--groups", "--groups"}}[removing]
		if groups, err = t.rows(listGroups...); err != nil {
			return nil, err
		}
	}
	for _, word := range t.Name {
		count := len(targets)
		for _, row := range groups {
			if row[0] == word {
				targets = append(targets, pacmanTarget{name: row[1], word: row[1]})
			}
		}
		switch {
		case len(targets) > count:
		case t.installed[word] != "" || removing && !strings.Contains(word, "/"):
			targets = append(targets, pacmanTarget{name: word, word: word})
		default:
			verb := map[bool]string{true: "--upgrade", false: "--sync"}[isPackageFile(word)]
			rows, err := t.rows(verb, "--nodeps", "--nodeps", "--print-format", "%n %v", word)
			if rows != nil && err == nil {
				targets = append(targets, pacmanTarget{rows[len(rows)-1][0], word, isPackageFile(word)})
			} else if !removing {
				return nil, fmt.Errorf("Failed to list package %s: %w", word, err) //nolint:staticcheck // The Python module's words.
			}
		}
	}
	return targets, nil
}

func (t *pacmanTask) install() error {
	t.report(nil, nil, nil)
	targets, err := t.targets(false)
	if err != nil {
		return err
	}
	var upgradable map[string]string
	if t.State == "latest" {
		if upgradable, err = t.versions("--upgrades"); err != nil {
			return err
		}
	}
	words := map[string][]string{}
	for _, target := range targets {
		if target.isFile {
			words["--upgrade"] = append(words["--upgrade"], target.word)
		} else if t.installed[target.name] == "" || upgradable[target.name] != "" {
			words["--sync"] = append(words["--sync"], target.word)
		}
	}
	if len(words) == 0 && t.Reason == "" {
		t.say("package(s) already installed")
		return nil
	}
	explicit, err := t.versions("--explicit")
	if err != nil {
		return err
	}
	reasonOf := func(name string) string {
		if t.installed[name] == "" {
			return ""
		}
		return map[bool]string{true: "explicit", false: "dependency"}[explicit[name] != ""]
	}
	var commands [][]string
	var marked, names, before, after []string
	for _, target := range targets {
		if have := reasonOf(target.name); t.Reason != "" && (have == "" || t.ReasonFor == "all" && have != t.Reason) {
			marked = append(marked, target.name)
		}
	}
	for _, verb := range []string{"--sync", "--upgrade"} {
		if words[verb] == nil {
			continue
		}
		argv := slices.Concat([]string{verb, "--noconfirm", "--noprogressbar", "--needed"}, t.extra, words[verb])
		rows, err := t.rows(append(argv, "--print-format", "%n %v")...)
		if err != nil {
			return fmt.Errorf("Failed to list package(s) to install: %w", err) //nolint:staticcheck // The Python module's words.
		}
		for _, row := range rows {
			name := row[0]
			reason := cmp.Or(strings.Join(manager.When(slices.Contains(marked, name), t.Reason), ""), reasonOf(name))
			names, after = append(names, name), append(after, strings.TrimSuffix(name+"-"+row[1]+"-"+reason, "-"))
			before = append(before, manager.When(t.installed[name] != "", name+"-"+t.installed[name]+"-"+reasonOf(name))...)
		}
		if rows != nil {
			commands = append(commands, t.command(argv))
		}
	}
	if marked != nil {
		flag := map[string]string{"explicit": "--asexplicit", "dependency": "--asdeps"}[t.Reason]
		commands = append(commands, t.command([]string{"--database", "--noconfirm", flag}, marked))
	}
	if commands == nil {
		t.say("package(s) already installed")
		return nil
	}
	names = slices.Compact(slices.Sorted(slices.Values(append(names, marked...))))
	t.report(names, before, after)
	t.say(map[bool]string{true: "Would have installed %d packages", false: "Installed %d package(s)"}[t.call.Check], len(names))
	return t.change("Failed to install package(s)", commands...)
}

func (t *pacmanTask) remove() error {
	t.report(nil, nil, nil)
	targets, err := t.targets(true)
	if err != nil {
		return err
	}
	var names, removed []string
	for _, target := range targets {
		names = append(names, manager.When(t.installed[target.name] != "", target.name)...)
	}
	if names == nil {
		t.say("package(s) already absent")
		return nil
	}
	argv := slices.Concat([]string{"--remove", "--noconfirm", "--noprogressbar"}, t.extra, manager.When(t.Force, "--nodeps", "--nodeps"), names)
	rows, err := t.rows(append(argv, "--print-format", "%n %v")...)
	if err != nil {
		return fmt.Errorf("failed to list package(s) to remove: %w", err)
	}
	for _, row := range rows {
		removed = append(removed, row[0]+"-"+row[1])
	}
	t.report(removed, removed, nil)
	t.say(map[bool]string{true: "Would have removed %d packages", false: "Removed %d package(s)"}[t.call.Check], len(removed))
	return t.change("failed to remove package(s)", t.command(argv, manager.When(t.RemoveNosave, "--nosave")))
}
