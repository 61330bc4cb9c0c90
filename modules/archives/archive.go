package archives

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"gopack/internal/converge"
	"gopack/internal/host/fileattr"
	"gopack/internal/module"
	"gopack/internal/module/fileoption"
	"gopack/internal/option"
	"gopack/internal/python/fnmatch"
	"gopack/internal/rollout/file"
)

// Archive stands in for community.general.archive.
var Archive = &module.Module{
	Name: "archive", Peers: []string{"community.general.archive"}, InterpreterOnly: true,
	Summary: "Pack files and folders into an archive",
	Description: []string{
		"An archive that already holds the same files is left alone. A new one takes the old one's place in one step.",
		"One file alone is only compressed, unless the format is `tar` or `zip`, or `force_archive` is set.",
	},
	Options: fileoption.WithOptions(option.Table{
		{Name: "path", Type: option.List, Elements: option.Path, Required: true, Doc: "Files, folders or shell patterns. With a slash at its end, a folder's own name is left out of the archive."},
		{Name: "dest", Type: option.Path, Doc: "The archive. For one file alone, the default is its path with the format's extension."},
		{Name: "format", Default: "gz", Choices: []string{"bz2", "gz", "tar", "xz", "zip"}, Doc: "The format. `bz2`, `gz` and `xz` hold a tar file if there are several files."},
		{Name: "exclude_path", Type: option.List, Elements: option.Path, Default: []string{}, Doc: "Paths or patterns to take out of `path`. They do not reach into its folders."},
		{Name: "exclusion_patterns", Type: option.List, Elements: option.Path, Doc: "Patterns for entries to leave out. They match the name in a tar file, and the whole path for a zip file."},
		{Name: "force_archive", Type: option.Bool, Default: false, Doc: "Make a tar file of one file alone too."},
		{Name: "remove", Type: option.Bool, Default: false, Doc: "Remove what was packed, and the folders that are then empty."},
	}),
	Examples: `
- name: Save the settings
  community.general.archive:
    path: /etc/app
    dest: /var/backups/app.tar.gz
    mode: "0600"
`,
	Returns: fileoption.WithReturns([]module.Return{
		{Name: "dest", Type: option.Str, Doc: "The archive."},
		{Name: "dest_state", Type: option.Str, Doc: "`archive`, `compress`, `incomplete` if a path was missing, or `absent`."},
		{Name: "archived", Type: option.List, Doc: "The paths that the archive holds."},
		{Name: "missing", Type: option.List, Doc: "The paths that do not exist."},
		{Name: "arcroot", Type: option.Str, Doc: "The folder that the names in the archive begin at."},
		{Name: "expanded_paths", Type: option.List, Doc: "`path`, with its patterns expanded."},
		{Name: "expanded_exclude_paths", Type: option.List, Doc: "`exclude_path`, with its patterns expanded."},
	}),
	Logic: module.Converges(pack),
}

type archiveTask struct {
	fileoption.Options
	Path, ExcludePath, ExclusionPatterns []string
	Dest, Format                         string
	ForceArchive, Remove                 bool

	call *module.Call
	// paths are what is left of Path, and root is the folder that they share, with a slash at its end.
	paths []string
	root  string
	// onlyCompress reports that the result is one compressed file, and no archive.
	onlyCompress bool
}

func expand(patterns []string) []string {
	paths := []string{}
	for _, pattern := range patterns {
		if strings.ContainsAny(pattern, "*?") {
			paths = append(paths, fnmatch.Glob(pattern)...)
		} else {
			paths = append(paths, pattern)
		}
	}
	return paths
}

//nolint:staticcheck // Plays match the peer's wording.
func pack(call *module.Call, t *archiveTask) (err error) {
	t.call = call
	named, excluded := expand(t.Path), expand(t.ExcludePath)
	call.Result["expanded_paths"], call.Result["expanded_exclude_paths"] = named, excluded
	isExcluded := map[string]bool{}
	for _, path := range excluded {
		isExcluded[path] = true
	}
	t.paths = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(named))), func(path string) bool { return isExcluded[path] })
	if len(t.paths) == 0 {
		return errors.New("Error, no source paths were found")
	}
	t.root = sharedFolder(t.paths)
	single := !t.ForceArchive && len(t.paths) == 1 && !fileattr.IsDir(t.paths[0]) && !strings.ContainsAny(strings.Join(t.Path, ""), "*?")
	if t.onlyCompress = single && t.Format != "tar" && t.Format != "zip"; t.Dest == "" && !single {
		return errors.New(`Error, must specify "dest" when archiving multiple files or trees`)
	} else if t.Dest == "" {
		t.Dest = t.paths[0] + "." + t.Format
	}
	for _, path := range t.paths {
		if t.Remove && strings.HasPrefix(fileattr.RealPath(t.Dest), fileattr.RealPath(path)+"/") {
			return errors.New("Error, created archive can not be contained in source paths when remove=true")
		}
	}
	output := file.Generated{Replacement: fileattr.Replacement{Path: fileattr.Follow(t.Dest)}}
	if output.Wanted, err = t.Wanted(call); err != nil {
		return err
	}
	call.Result["dest"], call.Result["arcroot"] = t.Dest, t.root
	_, err = call.Converge(file.Resource(output.Path, func() (*converge.Change, error) { return t.plan(output) }))
	fileoption.Describe(call.Host, call.Result, t.Dest)
	return err
}

// sharedFolder works on the paths as they are written, so `/srv/app/` gives itself and `/srv/app` gives `/srv/`.
func sharedFolder(paths []string) string {
	folderOf := func(path string) string { return path[:strings.LastIndex(path, "/")+1] }
	shared := folderOf(paths[0])
	for _, path := range paths {
		for !strings.HasPrefix(path, shared) {
			shared = folderOf(strings.TrimSuffix(shared, "/"))
		}
	}
	return shared
}

func (t *archiveTask) plan(output file.Generated) (*converge.Change, error) {
	missing := slices.DeleteFunc(slices.Clone(t.paths), fileattr.Taken)
	result := t.call.Result
	result["missing"], result["archived"], result["dest_state"] = missing, []string{}, t.destState(len(missing))
	if len(missing) == len(t.paths) {
		// An earlier run may have packed and removed them.
		if !fileattr.Exists(t.Dest) {
			return nil, nil
		}
		return output.PlanIf(t.call.Host, false)
	}
	if err := fileattr.CheckReplaceable(output.Path); err != nil {
		return nil, err
	}
	sources, err := t.collect()
	if err != nil {
		return nil, fmt.Errorf("cannot read what is to be packed: %w", err)
	}
	archived := []string{}
	for _, s := range sources {
		// The Python module does not list a zip file's folders.
		if t.Format != "zip" || !s.info.IsDir() {
			archived = append(archived, s.path)
		}
	}
	result["archived"], output.Write = archived, t.writer(sources)
	change, err := output.PlanIf(t.call.Host, !t.holds(sources))
	if err == nil && t.Remove && t.canRemove(sources) {
		change.Add("", func() error { return converge.LeftChanged(t.removeSources(sources)) })
	}
	return change, err
}

func (t *archiveTask) destState(missing int) string {
	switch none := missing == len(t.paths); {
	case none && !fileattr.Exists(t.Dest):
		return "absent"
	case none && !regexp.MustCompile(`(?i)\.(tar(\.gz|\.bz2|\.xz)?|tgz|tbz2|zip)$`).MatchString(t.Dest), !none && t.onlyCompress:
		return "compress"
	case !none && missing > 0:
		return "incomplete"
	}
	return "archive"
}

// canRemove is false if all that is left are folders with excluded files in them.
func (t *archiveTask) canRemove(sources []*source) bool {
	isEmptyFolder := func(path string) bool {
		inside, err := os.ReadDir(path)
		return err == nil && len(inside) == 0 && fileattr.Follow(path) == path
	}
	return slices.ContainsFunc(sources, func(s *source) bool { return !s.info.IsDir() || isEmptyFolder(s.path) }) ||
		slices.ContainsFunc(t.paths, isEmptyFolder)
}

// removeSources removes only what the archive holds: not what was left out, is new, or has been written to since.
func (t *archiveTask) removeSources(sources []*source) (err error) {
	for _, s := range slices.Backward(sources) {
		switch now, _ := os.Lstat(s.path); {
		case now == nil:
		case now.IsDir():
			_ = syscall.Rmdir(s.path)
		case now.Mode().IsRegular() && (now.Size() != s.info.Size() || !now.ModTime().Equal(s.info.ModTime())):
			err = errors.Join(err, fmt.Errorf("%s changed while it was packed, so it is not removed", s.path))
		default:
			err = errors.Join(err, os.Remove(s.path))
		}
	}
	for _, path := range slices.Backward(t.paths) {
		_ = syscall.Rmdir(path)
	}
	return err
}
