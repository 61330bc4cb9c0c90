// Package wrapper reads a module's name and arguments out of the Python program (AnsiballZ) in which Ansible sends them.
package wrapper

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// SupportedCores names the versions of ansible-core that are tested. Newer ones are tried too.
const SupportedCores = "2.14 to 2.22"

// ErrNotWrapper is returned for any other Python program.
var ErrNotWrapper = errors.New("it is not an Ansible module")

// Wrapper is what one task asks for.
type Wrapper struct {
	// Import is the module's Python name, such as ansible.modules.ping.
	Import string
	// Params is the JSON of the arguments.
	Params []byte
	// OpenFiles is the soft limit on open files that the controller's configuration asks for. Zero means none.
	OpenFiles uint64
	// Modern is set for the layout of ansible-core 2.19 and later.
	Modern bool
}

// layout holds the text in front of each field. A Python repr never holds a raw line break,
// so no argument can imitate a marker that starts a line.
type layout struct {
	name, params, openFiles string
	modern                  bool
}

var layouts = []layout{
	{name: "\nmodule_fqn=", params: "\nparams=", openFiles: "\nrlimit_nofile=", modern: true},
	{name: "\n        runpy.run_module(mod_name=", params: "\n    ANSIBALLZ_PARAMS = ", openFiles: "\n    requested_soft = min(existing_hard, "},
}

// Parse reads a wrapper of any of the SupportedCores.
func Parse(source []byte) (Wrapper, error) {
	if !bytes.Contains(source, []byte("\n_ANSIBALLZ_WRAPPER = True")) {
		return Wrapper{}, ErrNotWrapper
	}
	for _, l := range layouts {
		if bytes.Contains(source, []byte(l.name)) {
			return l.parse(source)
		}
	}
	return Wrapper{}, errors.New("its wrapper is of a version of Ansible that gopack does not know (it supports ansible-core " + SupportedCores + ")")
}

func (l layout) parse(source []byte) (Wrapper, error) {
	name, err := stringAfter(source, l.name)
	if err != nil {
		return Wrapper{}, err
	}
	parsed := Wrapper{Import: string(name), Modern: l.modern}
	if parsed.Params, err = stringAfter(source, l.params); err != nil {
		return Wrapper{}, err
	}
	if l.modern {
		// Other profiles encode values that plain JSON would misread.
		if profile, _ := stringAfter(source, "\nprofile="); string(profile) != "legacy" {
			return Wrapper{}, fmt.Errorf("%s takes its arguments in the %q encoding", parsed.Name(), profile)
		}
	} else {
		parsed.Import = trueImport(parsed.Import, source)
	}
	if _, rest, found := bytes.Cut(source, []byte(l.openFiles)); found {
		digits := rest[:len(rest)-len(bytes.TrimLeft(rest, "0123456789"))]
		parsed.OpenFiles, _ = strconv.ParseUint(string(digits), 10, 64)
	}
	return parsed, nil
}

func stringAfter(source []byte, marker string) ([]byte, error) {
	_, rest, found := bytes.Cut(source, []byte(marker))
	if !found {
		return nil, fmt.Errorf("its wrapper lacks %q", strings.TrimSpace(marker))
	}
	text, err := unquote(rest)
	if err != nil {
		return nil, fmt.Errorf("its wrapper is damaged after %q: %w", strings.TrimSpace(marker), err)
	}
	return text, nil
}

// Name returns the module's full name as a playbook spells it. A module from a `library` folder
// stays ansible.legacy.NAME, and none of our modules has such a name.
func (w Wrapper) Name() string {
	parts := strings.Split(w.Import, ".")
	short := parts[len(parts)-1]
	switch {
	case strings.HasPrefix(w.Import, builtinPrefix):
		return "ansible.builtin." + short
	case len(parts) >= 6 && parts[0] == "ansible_collections" && parts[3] == "plugins" && parts[4] == "modules":
		return parts[1] + "." + parts[2] + "." + short
	default:
		return "ansible.legacy." + strings.TrimPrefix(w.Import, "ansible.legacy.")
	}
}
