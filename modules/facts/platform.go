package facts

import (
	"cmp"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

type kernel struct{ system, node, release, version, machine string }

func uname() kernel {
	var name unix.Utsname
	_ = unix.Uname(&name)
	text := unix.ByteSliceToString
	return kernel{text(name.Sysname[:]), text(name.Nodename[:]), text(name.Release[:]), text(name.Version[:]), text(name.Machine[:])}
}

func platformFacts(h *host) facts {
	k := uname()
	fqdn, bits := h.fullName(k.node), h.userspaceBits()
	_, domain, _ := strings.Cut(fqdn, ".")
	found := facts{
		"system": k.system, "kernel": k.release, "kernel_version": k.version, "machine": k.machine, "architecture": k.machine,
		"nodename": k.node, "hostname": before(k.node, "."), "fqdn": fqdn, "domain": domain, "userspace_bits": bits,
	}
	isX86 := slices.Contains([]string{"i386", "i486", "i586", "i686"}, k.machine)
	if isX86 {
		found["architecture"] = "i386"
	}
	if isX86 || k.machine == "x86_64" {
		found["userspace_architecture"] = map[string]string{"32": "i386", "64": "x86_64"}[bits]
	}
	if id := cmp.Or(h.read("/var/lib/dbus/machine-id"), h.read("/etc/machine-id")); id != "" {
		found["machine_id"] = before(id, "\n")
	}
	if version, known := h.pythonFacts()["python_version"]; known {
		found["python_version"] = version
	}
	return found
}

// userspaceBits asks the shell's ELF header, since our own binary says nothing about the host's libraries.
func (h *host) userspaceBits() string {
	if shell, err := os.Open(h.root + "/bin/sh"); err == nil {
		defer func() { _ = shell.Close() }()
		header, _ := io.ReadAll(io.LimitReader(shell, 5))
		if bits, known := map[string]string{"\x7fELF\x01": "32", "\x7fELF\x02": "64"}[string(header)]; known {
			return bits
		}
	}
	return strconv.Itoa(strconv.IntSize)
}

// fullName looks the host's address up, then that address's names, and prefers one with a dot.
func (h *host) fullName(node string) string {
	names := namesInHosts(h.lines("/etc/hosts"), node)
	if names == nil {
		// getent goes through NSS, which a static binary cannot.
		output, _ := h.run("getent", "ahosts", node)
		if address := before(output, " "); address != "" {
			output, _ = h.run("getent", "hosts", address)
			names = strings.Fields(before(output, "\n"))
			names = names[min(1, len(names)):]
		}
	}
	if at := slices.IndexFunc(names, func(name string) bool { return strings.Contains(name, ".") }); at >= 0 {
		return names[at]
	}
	return append(names, node)[0]
}

func namesInHosts(lines []string, node string) []string {
	firstNames := map[string][]string{}
	for _, line := range lines {
		fields := strings.Fields(before(line, "#"))
		if len(fields) < 2 {
			continue
		}
		if firstNames[fields[0]] == nil {
			firstNames[fields[0]] = fields[1:]
		}
		if slices.ContainsFunc(fields[1:], func(name string) bool { return strings.EqualFold(name, node) }) {
			return firstNames[fields[0]]
		}
	}
	return nil
}
