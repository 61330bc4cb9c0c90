package systemd

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	systemdbus "github.com/coreos/go-systemd/v22/dbus"
	"github.com/coreos/go-systemd/v22/unit"
	"github.com/godbus/dbus/v5"
)

const (
	// NameCharacters are those that a unit's name may hold.
	NameCharacters = `abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789:-_.\@`
	longestName    = 255
)

var unitTypes = []string{
	".service", ".socket", ".target", ".timer", ".path", ".mount", ".automount", ".swap", ".slice", ".scope", ".device",
}

// FullName completes a name as systemctl does. A name with no type is a service, and a path is a mount or a device.
func FullName(name string) (string, error) {
	switch {
	case name == "":
		return "", errors.New("the unit's name is empty")
	case strings.ContainsAny(name, "*?["):
		return "", fmt.Errorf("the name %q is a glob pattern; name one unit, and use a loop for several", name)
	case strings.HasPrefix(name, "/dev/"), strings.HasPrefix(name, "/sys/"):
		return unit.UnitNamePathEscape(name) + ".device", nil
	case strings.HasPrefix(name, "/"):
		return unit.UnitNamePathEscape(name) + ".mount", nil
	}
	full := escape(strings.ReplaceAll(name, "/", "-"))
	if !slices.Contains(unitTypes, path.Ext(full)) {
		full += ".service"
	}
	if len(full) > longestName {
		return "", fmt.Errorf("the unit's name is longer than the %d characters that systemd allows", longestName)
	}
	return full, nil
}

func escape(text string) string {
	var out strings.Builder
	for _, c := range []byte(text) {
		if strings.IndexByte(NameCharacters, c) >= 0 {
			out.WriteByte(c)
		} else {
			fmt.Fprintf(&out, `\x%02x`, c)
		}
	}
	return out.String()
}

// ObjectPath is where a unit lives on the bus. Asking for it loads the unit.
func ObjectPath(name string) dbus.ObjectPath {
	return managerPath + "/unit/" + dbus.ObjectPath(systemdbus.PathBusEscape(name))
}

func capitalized(word string) string { return strings.ToUpper(word[:1]) + word[1:] }

// Stem returns a name without its type.
func Stem(name string) string { return strings.TrimSuffix(name, path.Ext(name)) }

// IsTemplate reports a name such as web@.service.
func IsTemplate(name string) bool {
	_, instance, found := strings.Cut(Stem(name), "@")
	return found && instance == ""
}

// InstanceOf returns the name of one of a template's instances.
func InstanceOf(template, instance string) string {
	return Stem(template) + instance + path.Ext(template)
}
