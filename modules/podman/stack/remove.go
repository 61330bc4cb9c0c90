package stack

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gopack/internal/converge"
	"gopack/internal/engine/systemd"
	"gopack/internal/rollout/file"
	"gopack/internal/rollout/stack"
)

func (t *task) remove() (converge.Outcome, error) {
	var found []string
	outcome, err := t.call.Converge(t.folder.Resource(func() (*converge.Change, error) {
		all, err := readLists(t.folder.Dir)
		if err != nil {
			return nil, err
		}
		var paths []string
		found, paths = t.resolve(all)
		release := t.removal(all, paths)
		if release.Action = "removed " + strings.Join(found, ", "); t.All {
			release.Action = "removed all quadlets"
		}
		planned, err := t.folder.Plan(release)
		return withoutSecrets(&planned.Change), err
	}))
	if err == nil && outcome.Changed {
		removed := []map[string]string{}
		for _, name := range found {
			removed = append(removed, map[string]string{"name": name, "path": t.folder.Dir})
		}
		t.call.Result["quadlets"] = removed
	}
	return outcome, err
}

// resolve returns those of the task's names that are installed, and the Quadlets or lists that they stand for.
func (t *task) resolve(all lists) (found, paths []string) {
	installed := quadletsIn(systemd.QuadletSubdirs(t.host, t.folder.Dir))
	if t.All {
		return []string{"all"}, installed
	}
	for _, name := range t.Name {
		if _, isSet := all[appList(name)]; isSet && !t.call.AsPeer {
			found, paths = append(found, name), append(paths, t.path(appList(name)))
			continue
		}
		for _, extension := range []string{"", ".container", ".pod", ".network", ".volume", ".kube", ".image", ".build", ".artifact"} {
			if i := slices.IndexFunc(installed, func(path string) bool { return filepath.Base(path) == name+extension }); i >= 0 {
				found, paths = append(found, name+extension), append(paths, installed[i])
				break
			}
		}
	}
	return found, paths
}

// removal widens the paths to their whole sets. A file that a remaining set also has stays.
func (t *task) removal(all lists, paths []string) stack.Release {
	var going, files []string
	for _, path := range paths {
		switch name := filepath.Base(path); {
		case isList(name):
			going = append(going, name)
		case filepath.Dir(path) == t.folder.Dir:
			going, files = slices.Concat(going, all.owners(name), []string{assetList(name)}), append(files, path)
		default:
			files = append(files, path)
		}
	}
	release := stack.Release{Reload: t.ReloadSystemd, MayStop: t.Force}
	for _, list := range slices.Compact(slices.Sorted(slices.Values(going))) {
		release.Index = append(release.Index, file.File{Path: t.path(list), Absent: true})
		for _, name := range all[list] {
			if !slices.ContainsFunc(all.owners(name), func(owner string) bool { return !slices.Contains(going, owner) }) {
				files = append(files, t.path(name))
			}
		}
	}
	for _, path := range slices.Compact(slices.Sorted(slices.Values(files))) {
		release.Files = append(release.Files, t.absent(path))
	}
	return release
}

// quadletsIn returns the paths of the Quadlet files in the folders.
func quadletsIn(dirs []string) (paths []string) {
	for _, dir := range dirs {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if !entry.IsDir() && systemd.IsQuadlet(entry.Name()) {
				paths = append(paths, filepath.Join(dir, entry.Name()))
			}
		}
	}
	return paths
}
