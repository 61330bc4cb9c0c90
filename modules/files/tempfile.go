package files

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"gopack/internal/host"
	"gopack/internal/host/fileattr"
	"gopack/internal/module"
	"gopack/internal/module/fileoption"
	"gopack/internal/option"
)

// Tempfile stands in for ansible.builtin.tempfile.
var Tempfile = &module.Module{
	Name: "tempfile", Peers: builtin("tempfile"), InterpreterOnly: true,
	Summary:     "Create a temporary file or folder",
	Description: []string{"Creates a file or folder with a new name that only its owner can use. Check mode skips the task."},
	Options: option.Table{
		{Name: "state", Default: "file", Choices: []string{"file", "directory"}, Doc: "What to create."},
		{Name: "path", Type: option.Path, Doc: "The folder to create it in. Unset, the system's temporary folder."},
		{Name: "prefix", Default: "ansible.", Doc: "How the name starts."},
		{Name: "suffix", Default: "", Doc: "How the name ends."},
	},
	Examples: `
- name: Make a folder to build in
  ansible.builtin.tempfile:
    state: directory
    suffix: .build
  register: build_dir
`,
	Returns: fileoption.WithReturns([]module.Return{{Name: "path", Type: option.Str, When: "not in check mode", Doc: "What was created."}}),
	Logic:   module.Plans(planTempfile),
}

type tempfileOptions struct {
	State, Prefix, Suffix string
	Path                  *string
}

func planTempfile(call *module.Call, options *tempfileOptions) (*module.Plan, error) {
	if call.Check {
		call.Result["skipped"], call.Result["msg"] = true, "remote module (tempfile) does not support check mode"
		return nil, nil
	}
	if strings.Contains(options.Prefix+options.Suffix, "/") {
		return nil, errors.New("prefix and suffix must not contain a slash; choose the folder with path")
	}
	dir := call.Host.Abs(orEmpty(options.Path))
	if options.Path == nil {
		dir = call.Host.Abs(temporaryDir(call.Host))
	}
	return &module.Plan{Changed: true, Apply: func() error {
		for {
			path := join(dir, options.Prefix+strings.ToLower(rand.Text()[:8])+options.Suffix)
			var err error
			if options.State == "directory" {
				err = os.Mkdir(path, 0o700)
			} else {
				err = createEmpty(path, 0o600)
			}
			if err == nil {
				call.Result["path"] = path
				describe(call)
				return nil
			}
			if !errors.Is(err, fs.ErrExist) {
				return fmt.Errorf("cannot create a temporary %s in %s: %w", options.State, dir, errors.Unwrap(err))
			}
		}
	}}, nil
}

// temporaryDir searches where Python does.
func temporaryDir(h *host.Host) string {
	for _, dir := range []string{h.Getenv("TMPDIR"), h.Getenv("TEMP"), h.Getenv("TMP"), h.Path("/tmp"), h.Path("/var/tmp"), h.Path("/usr/tmp")} {
		if fileattr.IsDir(dir) && unix.Access(dir, unix.W_OK) == nil {
			return dir
		}
	}
	return "."
}

func createEmpty(path string, perm fs.FileMode) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return err
	}
	return file.Close()
}
