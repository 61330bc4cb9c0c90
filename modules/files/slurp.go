package files

import (
	"errors"
	"fmt"
	"io/fs"
	"syscall"
	"unicode/utf8"

	"gopack/internal/host/memory"
	"gopack/internal/module"
	"gopack/internal/option"
)

// Slurp stands in for ansible.builtin.slurp, which fetch uses too.
var Slurp = &module.Module{
	Name: "slurp", Peers: builtin("slurp"), InterpreterOnly: true, Stateless: true,
	Summary:     "Read a file from the host",
	Description: []string{"Returns a file's content. The whole file passes through memory, on the host and on the controller."},
	Options: option.Table{
		{Name: "src", Aliases: []string{"path"}, Type: option.Path, Required: true, Doc: "The file to read."},
		{Name: "armor", Type: option.Bool, Default: true, Doc: "Return the content in base64. If false it is returned as text, and must be UTF-8."},
	},
	Examples: `
- name: Read the machine's ID
  ansible.builtin.slurp:
    src: /etc/machine-id
  register: machine_id
`,
	Returns: []module.Return{
		{Name: "content", Type: option.Str, Doc: "The file's content."},
		{Name: "encoding", Type: option.Str, Doc: "`base64`, or `utf-8` if `armor` is false."},
		{Name: "source", Type: option.Str, Doc: "The path that was read."},
	},
	Logic: module.Plans(slurp),
}

type slurpOptions struct {
	Src   string
	Armor bool
}

func slurp(call *module.Call, options *slurpOptions) (*module.Plan, error) {
	source := options.Src
	content, err := memory.ReadFile(source)
	// The fetch action tells these apart by their wording.
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("file not found: %s", source)
	case errors.Is(err, fs.ErrPermission):
		return nil, fmt.Errorf("file is not readable: %s", source)
	case errors.Is(err, syscall.EISDIR):
		return nil, fmt.Errorf("source is a directory and must be a file: %s", source)
	case err != nil:
		return nil, fmt.Errorf("unable to slurp file: %w", err)
	case options.Armor:
		// encoding/json writes bytes in base64.
		call.Result["content"], call.Result["encoding"], call.Result["source"] = content, "base64", source
	case utf8.Valid(content):
		call.Result["content"], call.Result["encoding"], call.Result["source"] = memory.AsText(content), "utf-8", source
	default:
		return nil, fmt.Errorf("%s is not UTF-8 text; set armor to true to read it in base64", source)
	}
	return nil, nil
}
