package files

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"gopack/internal/host"
	"gopack/internal/host/fileattr"
	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/internal/value"
)

// Stat stands in for ansible.builtin.stat.
var Stat = &module.Module{
	Name: "stat", Peers: builtin("stat"), InterpreterOnly: true, Stateless: true,
	Summary:     "Report on a file",
	Description: []string{"Reports whether a path exists and, if so, its kind, owner, permissions, times and checksum."},
	Options: option.Table{
		{Name: "path", Aliases: []string{"dest", "name"}, Type: option.Path, Required: true, Doc: "What to report on."},
		{Name: "follow", Type: option.Bool, Default: false, Doc: "Report on what a symbolic link leads to, not on the link."},
		{Name: "get_checksum", Type: option.Bool, Default: true, Doc: "Report the checksum of a regular file."},
		algorithmOption,
		{Name: "get_md5", Type: option.Bool, Default: false, Doc: "Report `md5` too, as ansible-core did up to 2.15."},
		{Name: "get_mime", Aliases: []string{"mime", "mime_type", "mime-type"}, Type: option.Bool, Default: true,
			Doc: "Report `mimetype` and `charset`. Both are `unknown` without the `file` program."},
		{Name: "get_attributes", Aliases: []string{"attr", "attributes"}, Type: option.Bool, Default: true, Doc: "Report the inode's flags and version."},
		{Name: "get_selinux_context", Type: option.Bool, Default: false, Doc: "Report `selinux_context`, a list of its parts."},
	},
	Examples: `
- name: Look for the configuration
  ansible.builtin.stat:
    path: /etc/app.conf
  register: app_conf
`,
	Returns: []module.Return{{Name: "stat", Type: option.Dict,
		Doc: "`exists` and, if true, the builtin's keys: `isreg`, `isdir`, `islnk`, `mode`, `uid`, `pw_name`, `size`, `disk_usage_bytes`, `mtime`, `checksum`, `lnk_target` and the rest."}},
	Logic: module.Plans(reportStat),
}

type statOptions struct {
	Path, ChecksumAlgorithm                                                string
	Follow, GetChecksum, GetMD5, GetMime, GetAttributes, GetSELinuxContext bool
}

func reportStat(call *module.Call, options *statOptions) (*module.Plan, error) {
	path, stat := options.Path, unix.Lstat
	if options.Follow {
		stat = unix.Stat
	}
	var status unix.Stat_t
	if err := stat(path, &status); errors.Is(err, fs.ErrNotExist) {
		call.Result["stat"] = map[string]any{"exists": false}
		return nil, nil
	} else if err != nil {
		// Playbooks test for the system's own wording, as in "Permission denied".
		reason := err.Error()
		return nil, fmt.Errorf("%s%s: %s", strings.ToUpper(reason[:1]), reason[1:], path)
	}

	report := statusReport(call, path, &status)
	call.Result["stat"] = report
	report["exists"], report["blocks"], report["block_size"], report["device_type"] = true, status.Blocks, status.Blksize, status.Rdev
	for key, right := range map[string]uint32{"readable": unix.R_OK, "writeable": unix.W_OK, "executable": unix.X_OK} {
		report[key] = unix.Access(path, right) == nil
	}
	if user, err := call.Host.UserByID(int(status.Uid)); err == nil {
		report["pw_name"] = user.Name
	}
	if group, err := call.Host.GroupByID(int(status.Gid)); err == nil {
		report["gr_name"] = group.Name
	}
	var err error
	if report["islnk"] == true {
		report["lnk_source"] = fileattr.RealPath(path)
		report["lnk_target"], err = os.Readlink(path)
	}
	if report["isreg"] == true && report["readable"] == true {
		if options.GetChecksum {
			report["checksum"], err = checksum(path, options.ChecksumAlgorithm)
		}
		if options.GetMD5 && err == nil {
			report["md5"], err = checksum(path, "md5")
		}
	}
	if err != nil {
		return nil, err
	}
	if options.Follow {
		path = fileattr.Follow(path)
	}
	if options.GetMime {
		report["mimetype"], report["charset"] = mimeOf(call, path)
	}
	if options.GetAttributes {
		flags := fileattr.ReadFlags(path)
		report["attr_flags"], report["attributes"], report["version"] = flags.String(), flags.Names(), nil
		if generation, err := fileattr.ReadGeneration(path); err == nil {
			report["version"] = strconv.FormatUint(uint64(generation), 10)
		}
	}
	if options.GetSELinuxContext {
		report["selinux_context"] = []any{nil, nil, nil}
		if context := fileattr.Context(path); context != nil {
			report["selinux_context"] = context
		}
	}
	return nil, nil
}

// statusReport holds the keys that stat and find have in common.
func statusReport(call *module.Call, path string, status *unix.Stat_t) map[string]any {
	mode := uint32(status.Mode)
	report := map[string]any{
		"path": path, "mode": fmt.Sprintf("%04o", mode&fileattr.PermissionBits),
		"uid": status.Uid, "gid": status.Gid, "size": status.Size, "inode": status.Ino, "dev": status.Dev, "nlink": status.Nlink,
		"atime": seconds(status.Atim), "mtime": seconds(status.Mtim), "ctime": seconds(status.Ctim),
		"isuid": mode&unix.S_ISUID != 0, "isgid": mode&unix.S_ISGID != 0,
	}
	if core := call.Core(); core == 0 || core >= 21 {
		// The kernel counts blocks of 512 bytes, whatever the file system's own size is.
		report["blocks"], report["disk_usage_bytes"] = status.Blocks, status.Blocks*512
	}
	for key, kind := range map[string]uint32{
		"isdir": unix.S_IFDIR, "ischr": unix.S_IFCHR, "isblk": unix.S_IFBLK, "isreg": unix.S_IFREG,
		"isfifo": unix.S_IFIFO, "islnk": unix.S_IFLNK, "issock": unix.S_IFSOCK,
	} {
		report[key] = mode&unix.S_IFMT == kind
	}
	for bit, key := range []string{"xoth", "woth", "roth", "xgrp", "wgrp", "rgrp", "xusr", "wusr", "rusr"} {
		report[key] = mode&(1<<bit) != 0
	}
	return report
}

func seconds(t unix.Timespec) value.Float { return value.Float(t.Sec) + value.Float(t.Nsec)/1e9 }

func mimeOf(call *module.Call, path string) (mimeType, charset string) {
	argv := []string{"file", "--brief", "--mime-type", "--mime-encoding", "--", path}
	output, err := call.Host.Run(host.Command{Argv: argv, Timeout: time.Minute})
	if mimeType, charset, found := strings.Cut(strings.TrimSpace(output.Stdout), "; charset="); found && err == nil {
		return mimeType, charset
	}
	return "unknown", "unknown"
}
