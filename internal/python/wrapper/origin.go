package wrapper

import (
	"archive/zip"
	"bytes"
	"encoding/base64"
	"io"
	"strings"
)

const builtinPrefix = "ansible.modules."

// trueImport corrects a module's name. Up to ansible-core 2.18, a wrapper gives a module from a `library` folder the name
// ansible.modules.NAME, as if it were a builtin. trueImport returns the name that later versions give it.
func trueImport(name string, source []byte) string {
	short, underBuiltins := strings.CutPrefix(name, builtinPrefix)
	if !underBuiltins {
		return name
	}
	if !strings.Contains(short, ".") && (calledByFullName(source) || documentedAsBuiltin(short, source)) {
		return name
	}
	return "ansible.legacy." + strings.TrimPrefix(short, "ansible.legacy.")
}

// calledByFullName reads what the task wrote from the name of the wrapper's temporary folder.
func calledByFullName(source []byte) bool {
	_, rest, _ := bytes.Cut(source, []byte("\n        temp_path = tempfile.mkdtemp("))
	line, _, _ := bytes.Cut(rest, []byte("\n"))
	return bytes.Contains(line, []byte("ansible.builtin.")) || bytes.Contains(line, []byte("ansible.legacy."))
}

// documentedAsBuiltin reads the module's source, because nothing else distinguishes `library/ping.py`
// from the builtin. Every builtin that we serve but one extends this fragment of Ansible's documentation.
func documentedAsBuiltin(short string, source []byte) bool {
	_, rest, _ := bytes.Cut(source, []byte("\n    ZIPDATA = "))
	line, _, _ := bytes.Cut(rest, []byte("\n"))
	packed, err := base64.StdEncoding.AppendDecode(nil, bytes.Trim(line, `"'`))
	if err != nil {
		return false
	}
	archive, err := zip.NewReader(bytes.NewReader(packed), int64(len(packed)))
	if err != nil {
		return false
	}
	file, err := archive.Open("ansible/modules/" + short + ".py")
	if err != nil {
		return false
	}
	// The documentation comes first.
	code, err := io.ReadAll(io.LimitReader(file, 256<<10))
	sign := "action_common_attributes"
	if short == "deb822_repository" {
		sign = "X-Repolib-Name"
	}
	return err == nil && bytes.Contains(code, []byte(sign))
}
