package stack

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// lists holds the hidden files in which `podman quadlet` records what belongs together, a file's name on each line.
// .NAME.app lists all the files of a set. .FILE.asset lists those that came with the one Quadlet FILE.
type lists map[string][]string

func appList(app string) string    { return "." + app + ".app" }
func assetList(file string) string { return "." + file + ".asset" }

func isList(name string) bool {
	return strings.HasPrefix(name, ".") && (strings.HasSuffix(name, ".app") || strings.HasSuffix(name, ".asset"))
}

func readLists(dir string) (lists, error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	found := lists{}
	for _, entry := range entries {
		if !isList(entry.Name()) || entry.IsDir() {
			continue
		}
		content, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		if err != nil {
			return nil, err
		}
		found[entry.Name()] = []string{}
		for line := range strings.Lines(string(content)) {
			// A line must not lead out of the folder.
			if name := strings.TrimSpace(line); isFileName(name) && !isList(name) {
				found[entry.Name()] = append(found[entry.Name()], name)
			}
		}
	}
	return found, nil
}

// owners returns the lists that hold a file.
func (l lists) owners(file string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(l)), func(list string) bool { return !slices.Contains(l[list], file) })
}

// setName returns the name of the set that a list is of.
func setName(list string) string { return strings.TrimSuffix(list[1:], filepath.Ext(list)) }
