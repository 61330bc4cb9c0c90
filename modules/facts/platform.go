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

func platformFacts(g *gatherer) facts {
	k := uname()
	fqdn, bits := g.fullName(k.node), g.userspaceBits()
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
	if id := cmp.Or(g.read("/var/lib/dbus/machine-id"), g.read("/etc/machine-id")); id != "" {
		found["machine_id"] = before(id, "\n")
	}
	if version, known := g.pythonFacts()["python_version"]; known {
		found["python_version"] = version
	}
	return found
}

// userspaceBits reads the shell's ELF header. Our own binary is static, so it may differ from the host's programs.
func (g *gatherer) userspaceBits() string {
	if shell, err := os.Open(g.Path("/bin/sh")); err == nil {
		defer func() { _ = shell.Close() }()
		header, _ := io.ReadAll(io.LimitReader(shell, 5))
		if bits, known := map[string]string{"\x7fELF\x01": "32", "\x7fELF\x02": "64"}[string(header)]; known {
			return bits
		}
	}
	return strconv.Itoa(strconv.IntSize)
}

// fullName finds the host's address, and then the names of that address. It prefers a name with a dot.
func (g *gatherer) fullName(node string) string {
	names := namesInHosts(g.lines("/etc/hosts"), node)
	if names == nil {
		// getent uses NSS modules, which a static binary cannot load.
		output, _ := g.run("getent", "ahosts", node)
		if address := before(output, " "); address != "" {
			output, _ = g.run("getent", "hosts", address)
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
