package fileoption

import (
	"os"
	"slices"
	"strconv"
	"strings"

	"gopack/internal/host"
	"gopack/internal/host/fileattr"
	"gopack/internal/module"
	"gopack/internal/option"
)

// WithReturns returns a module's own return keys followed by those that Describe sets.
func WithReturns(own []module.Return) []module.Return {
	const when = "the path exists"
	return slices.Concat(own, []module.Return{
		{Name: "uid", Type: option.Int, When: when, Doc: "Number of the owner."},
		{Name: "gid", Type: option.Int, When: when, Doc: "Number of the group."},
		{Name: "owner", Type: option.Str, When: when, Doc: "Name of the owner."},
		{Name: "group", Type: option.Str, When: when, Doc: "Name of the group."},
		{Name: "mode", Type: option.Str, When: when, Doc: "Permissions, in octal."},
		{Name: "state", Type: option.Str, When: when, Doc: "`file`, `directory`, `link` or `hard`."},
		{Name: "size", Type: option.Int, When: when, Doc: "Size in bytes."},
		{Name: "secontext", Type: option.Str, When: when + " and SELinux is on", Doc: "SELinux context."},
	})
}

// Describe adds to a result what Ansible adds to every result with a `path` or `dest` that exists.
func Describe(h *host.Host, result module.Result, path string) {
	info, err := os.Lstat(path)
	if err != nil || (fileattr.IsLink(info) && !fileattr.Exists(path)) {
		return
	}
	status := fileattr.Status(info)
	result["uid"], result["owner"] = status.Uid, strconv.FormatUint(uint64(status.Uid), 10)
	result["gid"], result["group"] = status.Gid, strconv.FormatUint(uint64(status.Gid), 10)
	if user, err := h.UserByID(int(status.Uid)); err == nil {
		result["owner"] = user.Name
	}
	if group, err := h.GroupByID(int(status.Gid)); err == nil {
		result["group"] = group.Name
	}
	result["mode"], result["state"], result["size"] = fileattr.SpellMode(fileattr.Permissions(info)), State(info), info.Size()
	if context := fileattr.Context(path); context != nil {
		result["secontext"] = strings.Join(context, ":")
	}
}

// State is Ansible's word for a kind of file: link, directory, hard or file.
func State(info os.FileInfo) string {
	switch {
	case fileattr.IsLink(info):
		return "link"
	case info.IsDir():
		return "directory"
	case fileattr.Status(info).Nlink > 1:
		return "hard"
	default:
		return "file"
	}
}
