package files

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"gopack/internal/host/fileattr"
	"gopack/internal/host/memory"
	"gopack/internal/module"
	"gopack/internal/option"
)

// Find stands in for ansible.builtin.find.
var Find = &module.Module{
	Name: "find", Peers: builtin("find"), InterpreterOnly: true,
	Summary:     "List the files that meet some conditions",
	Description: []string{"A file must meet every condition that is given. Files come in the file system's own order."},
	Options: option.Table{
		{Name: "paths", Aliases: []string{"name", "path"}, Type: option.List, Elements: option.Path, Required: true, Doc: "The folders to search."},
		{Name: "patterns", Aliases: []string{"pattern"}, Type: option.List, Elements: option.Str, Default: []string{}, Doc: "Shell patterns, one of which the name must match."},
		{Name: "excludes", Aliases: []string{"exclude"}, Type: option.List, Elements: option.Str, Doc: "Shell patterns, none of which the name may match."},
		{Name: "use_regex", Type: option.Bool, Default: false, Doc: "`patterns` and `excludes` are Python patterns, matched at the start of the name."},
		{Name: "file_type", Default: "file", Choices: []string{"any", "directory", "file", "link"}, Doc: "The kind to list."},
		{Name: "contains", Doc: "A Python pattern that must match at the start of a line. Only for `file_type: file`."},
		{Name: "read_whole_file", Type: option.Bool, Default: false, Doc: "`contains` may match anywhere in the file, which is read into memory."},
		{Name: "encoding", Doc: "How the files are saved, for `contains`. Unset, UTF-8."},
		{Name: "age", Doc: "The least age, or if negative the greatest, in seconds or with `m`, `h`, `d` or `w`."},
		{Name: "age_stamp", Default: "mtime", Choices: []string{"atime", "ctime", "mtime"}, Doc: "The time that `age` is counted from."},
		{Name: "size", Doc: "The least size of a regular file, or if negative the greatest, in bytes or with `k`, `m`, `g` or `t`."},
		{Name: "mode", Type: option.Raw, Doc: "Permissions, as quoted octal digits or in symbolic form."},
		{Name: "exact_mode", Type: option.Bool, Default: true, Doc: "Permissions must equal `mode`. If false, any one of its bits will do."},
		{Name: "hidden", Type: option.Bool, Default: false, Doc: "List names that start with a dot too."},
		{Name: "recurse", Type: option.Bool, Default: false, Doc: "Search the folders inside too."},
		{Name: "depth", Type: option.Int, Doc: "How many levels to search with `recurse`."},
		{Name: "follow", Type: option.Bool, Default: false, Doc: "Search through symbolic links to folders."},
		{Name: "limit", Type: option.Int, Doc: "Stop after this many matches."},
		{Name: "get_checksum", Type: option.Bool, Default: false, Doc: "Report each regular file's checksum."},
		algorithmOption,
	},
	Examples: `
- name: List the logs older than four weeks
  ansible.builtin.find:
    paths: /var/log/app
    patterns: "*.log"
    age: 4w
    recurse: true
  register: old_logs
`,
	Returns: []module.Return{
		{Name: "files", Type: option.List, Doc: "The matches, each with `path` and the main keys of `stat`."},
		{Name: "matched", Type: option.Int, Doc: "How many matched."},
		{Name: "examined", Type: option.Int, Doc: "How many were looked at."},
		{Name: "skipped_paths", Type: option.Dict, Doc: "What could not be searched, and why."},
		messageReturn,
	},
	Logic: module.Plans(find),
}

type search struct {
	filter
	Paths                        []string
	Recurse, Follow, GetChecksum bool
	ChecksumAlgorithm            string
	Depth                        int64
	Limit                        *int64

	call *module.Call
	// files holds each match already encoded, which takes a tenth of the memory. size is the sum of their lengths.
	files         []json.RawMessage
	size          int64
	examined      int
	skipped       map[string]string
	warned        bool
	ancestors     map[inode]bool
	users, groups map[uint32]string
}

func (s *search) Validate() error {
	if s.Limit != nil && *s.Limit <= 0 {
		return fmt.Errorf("limit cannot be %d; leave it out for no limit", *s.Limit)
	}
	return nil
}

func find(call *module.Call, s *search) (*module.Plan, error) {
	if err := s.compile(call.Host); err != nil {
		return nil, err
	}
	s.call, s.files, s.skipped = call, []json.RawMessage{}, map[string]string{}
	s.ancestors, s.users, s.groups = map[inode]bool{}, map[uint32]string{}, map[uint32]string{}
	message := "All paths examined"
	for _, root := range s.Paths {
		if !fileattr.IsDir(root) {
			s.skip(root, fmt.Errorf("'%s' is not a directory", root))
		} else if err := s.walk(root, 1); errors.Is(err, fs.SkipAll) {
			message = "Limit of matches reached"
			break
		} else if err != nil {
			return nil, err
		}
	}
	if s.warned {
		message = "Not all paths examined, check warnings for details"
	}
	call.Result["files"], call.Result["matched"], call.Result["examined"] = s.files, len(s.files), s.examined
	call.Result["skipped_paths"], call.Result["msg"] = s.skipped, message
	return nil, nil
}

func (s *search) skip(path string, reason error) {
	s.skipped[path], s.warned = reason.Error(), true
	s.call.Warn("Skipped '%s' path due to this access issue: %v", path, reason)
}

func (s *search) walk(dir string, level int64) error {
	if info, err := os.Stat(dir); err == nil {
		if s.ancestors[inodeOf(info)] {
			return nil
		}
		s.ancestors[inodeOf(info)] = true
		defer delete(s.ancestors, inodeOf(info))
	}
	entries, err := entriesOf(dir)
	if err != nil {
		s.skipped[dir] = err.Error()
		return nil
	}
	s.examined += len(entries)
	if s.Depth != 0 && level > s.Depth {
		return nil
	}
	var others, dirs []fs.DirEntry
	for _, entry := range entries {
		if leadsToDir(dir, entry) {
			dirs = append(dirs, entry)
		} else {
			others = append(others, entry)
		}
	}
	for _, entry := range slices.Concat(others, dirs) {
		if err := s.addIfMatching(filepath.Join(dir, entry.Name())); err != nil {
			return err
		}
	}
	for _, entry := range dirs {
		if s.Recurse && (entry.IsDir() || s.Follow) {
			if err := s.walk(join(dir, entry.Name()), level+1); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *search) addIfMatching(path string) error {
	if named, err := s.acceptsName(baseName(path)); !named {
		return err
	}
	var status unix.Stat_t
	if err := unix.Lstat(path, &status); err != nil {
		s.skip(path, err)
		return nil
	}
	if !s.acceptsStatus(&status) {
		return nil
	}
	if contains, err := s.acceptsContent(path); !contains {
		return err
	}
	report := statusReport(s.call, path, &status)
	report["pw_name"] = cachedName(s.users, status.Uid, func(id int) string { user, _ := s.call.Host.UserByID(id); return user.Name })
	report["gr_name"] = cachedName(s.groups, status.Gid, func(id int) string { group, _ := s.call.Host.GroupByID(id); return group.Name })
	if s.GetChecksum && report["isreg"] == true {
		var err error
		if report["checksum"], err = checksum(path, s.ChecksumAlgorithm); err != nil {
			s.skip(path, err)
			return nil
		}
	}
	encoded, err := json.Marshal(report)
	if err != nil {
		return err
	}
	s.size += int64(len(encoded))
	if err := memory.Result.Check(s.size); err != nil {
		return fmt.Errorf("the list of matches %w; search for less, or set `limit`", err)
	}
	if s.files = append(s.files, encoded); s.Limit != nil && int64(len(s.files)) == *s.Limit {
		return fs.SkipAll
	}
	return nil
}

// cachedName looks each number up once, since a lookup may run getent.
func cachedName(names map[uint32]string, id uint32, lookUp func(int) string) string {
	if _, known := names[id]; !known {
		names[id] = lookUp(int(id))
	}
	return names[id]
}
