package access

import (
	"encoding/binary"
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"gopack/internal/converge"
	"gopack/internal/module"
	"gopack/internal/option"
)

// Capabilities stands in for community.general.capabilities.
var Capabilities = &module.Module{
	Name: "capabilities", Peers: []string{"community.general.capabilities"}, InterpreterOnly: true,
	Summary:     "Give a program a capability, or take it away",
	Description: []string{"Edits the file's extended attribute, so the host needs no `setcap`. The file's other capabilities stay."},
	Options: option.Table{
		{Name: "path", Aliases: []string{"key"}, Required: true, Doc: "The program. It must not be a symbolic link."},
		{Name: "capability", Aliases: []string{"cap"}, Required: true,
			Doc: "One or more names with commas between them, and then `+` or `=` and the flags, as in `cap_net_raw+ep`. `absent` needs only the names."},
		stateOption("Whether the program has the capability."),
	},
	Examples: `
- name: Let the server listen on port 443
  community.general.capabilities:
    path: /usr/local/bin/server
    capability: cap_net_bind_service+ep
`,
	Returns: []module.Return{
		{Name: "state", Type: option.Str, Doc: "The `state` option."},
		{Name: "msg", Type: option.Str, When: "something changed", Doc: "`capabilities changed`."},
	},
	Logic: module.Converges(manageCapabilities),
}

const (
	capabilityAttribute = "security.capability"
	// capabilityNames are in the order of the kernel's numbers.
	capabilityNames = "chown dac_override dac_read_search fowner fsetid kill setgid setuid setpcap linux_immutable net_bind_service " +
		"net_broadcast net_admin net_raw ipc_lock ipc_owner sys_module sys_rawio sys_chroot sys_ptrace sys_pacct sys_admin sys_boot " +
		"sys_nice sys_resource sys_time sys_tty_config mknod lease audit_write audit_control setfcap mac_override mac_admin syslog " +
		"wake_alarm block_suspend audit_read perfmon bpf checkpoint_restore"
)

type capabilitiesTask struct {
	Path, Capability, State string

	// named has a bit for each of the task's capabilities. flags are the letters e, i and p that they get.
	named uint64
	flags string
}

func (t *capabilitiesTask) Validate() error {
	t.Path = strings.TrimSpace(t.Path)
	names := strings.ToLower(strings.TrimSpace(t.Capability))
	at := strings.IndexAny(names, "=+-")
	switch {
	case at < 0 && t.State == "present":
		return fmt.Errorf("Couldn't find operator (one of: = + -) in %s", t.Capability) //nolint:staticcheck // The peer's wording.
	case at >= 0 && (at == 0 || strings.ContainsAny(names[at+1:], "=+- ")):
		return module.NotServed("gopack reads only one list of names, one operator and flags, as in cap_net_raw+ep")
	case at >= 0 && strings.Trim(names[at+1:], "eip") != "":
		return fmt.Errorf("the flags of %s must be among e, i and p", t.Capability)
	case at >= 0:
		if names[at] != '-' && t.State == "present" {
			t.flags = names[at+1:]
		}
		names = names[:at]
	}
	for name := range strings.SplitSeq(names, ",") {
		short, prefixed := strings.CutPrefix(name, "cap_")
		number := slices.Index(strings.Fields(capabilityNames), short)
		if number < 0 || !prefixed {
			return module.NotServed("gopack does not know the capability %s", name)
		}
		t.named |= 1 << number
	}
	return nil
}

// fileCapabilities is the attribute of a file. It has one effective flag for all capabilities.
type fileCapabilities struct {
	permitted, inheritable uint64
	effective              bool
}

// The attribute's second revision is five numbers: a header, and then the low and the high halves of the two sets.
const capabilityRevision2, capabilitySize = 0x02000000, 20

func (c fileCapabilities) encode() (raw []byte) {
	header := uint64(capabilityRevision2)
	if c.effective {
		header |= 1
	}
	for _, word := range []uint64{header, c.permitted, c.inheritable, c.permitted >> 32, c.inheritable >> 32} {
		raw = binary.LittleEndian.AppendUint32(raw, uint32(word))
	}
	return raw
}

func readCapabilities(path string) (c fileCapabilities, err error) {
	if info, err := os.Lstat(path); err != nil {
		return c, fmt.Errorf("Unable to get capabilities of %s: %w", path, err) //nolint:staticcheck // The peer's wording.
	} else if !info.Mode().IsRegular() {
		return c, fmt.Errorf("Unable to get capabilities of %s: it is not a regular file", path) //nolint:staticcheck // The peer's wording.
	}
	raw := make([]byte, 2*capabilitySize)
	size, err := unix.Lgetxattr(path, capabilityAttribute, raw)
	if err == unix.ENODATA || err == unix.ENOTSUP {
		return c, nil
	} else if err != nil {
		return c, fmt.Errorf("cannot read the capabilities of %s: %w", path, err)
	} else if size != capabilitySize {
		return c, module.NotServed("the capabilities of %s belong to another user namespace, which gopack does not support", path)
	}
	word := func(i int) uint64 { return uint64(binary.LittleEndian.Uint32(raw[4*i:])) }
	c = fileCapabilities{permitted: word(1) | word(3)<<32, inheritable: word(2) | word(4)<<32}
	c.effective = word(0)&1 != 0 && c != fileCapabilities{}
	return c, nil
}

func (c fileCapabilities) String() (text string) {
	for number, name := range strings.Fields(capabilityNames) {
		flags := strings.Repeat("i", int(c.inheritable>>number&1)) + strings.Repeat("p", int(c.permitted>>number&1))
		if flags != "" && c.effective {
			flags = "e" + flags
		}
		if flags != "" {
			text += "cap_" + name + "=" + flags + "\n"
		}
	}
	return text
}

func manageCapabilities(call *module.Call, t *capabilitiesTask) error {
	call.Result["state"] = t.State
	outcome, err := call.Converge(converge.Resource{Kind: "capabilities of", Name: t.Path, Scope: "capabilities", Plan: t.plan})
	if outcome.Changed {
		call.Result["msg"] = "capabilities changed"
	}
	return err
}

func (t *capabilitiesTask) plan() (*converge.Change, error) {
	old, err := readCapabilities(t.Path)
	if err != nil {
		return nil, err
	}
	wanted := fileCapabilities{permitted: old.permitted &^ t.named, inheritable: old.inheritable &^ t.named}
	hasOthers := wanted != fileCapabilities{}
	wanted.effective = hasOthers && old.effective
	if strings.ContainsAny(t.flags, "ip") {
		if wanted.effective = strings.Contains(t.flags, "e"); hasOthers && wanted.effective != old.effective {
			return nil, fmt.Errorf("Unable to set capabilities of %s: either all of a file's capabilities have the flag e, or none has", t.Path) //nolint:staticcheck // The peer's wording.
		}
	}
	if strings.Contains(t.flags, "p") {
		wanted.permitted |= t.named
	}
	if strings.Contains(t.flags, "i") {
		wanted.inheritable |= t.named
	}
	if wanted == old {
		return nil, nil
	}
	change := converge.Do(func() (err error) {
		if wanted == (fileCapabilities{}) {
			err = unix.Lremovexattr(t.Path, capabilityAttribute)
		} else {
			err = unix.Lsetxattr(t.Path, capabilityAttribute, wanted.encode(), 0)
		}
		if err != nil {
			return fmt.Errorf("Unable to set capabilities of %s: %w", t.Path, err) //nolint:staticcheck // The peer's wording.
		}
		return nil
	})
	change.Diffs = []converge.Diff{{Before: old.String(), After: wanted.String(), BeforeHeader: t.Path, AfterHeader: t.Path}}
	return change, nil
}
