package fileattr

import (
	"fmt"
	"os"
	"strings"
	"syscall"
)

// inodeFlags is in the order in which lsattr prints. Only the flags that Ansible names have a name.
var inodeFlags = []struct {
	letter rune
	bit    uint32
	name   string
}{
	{'s', 0x1, "zero"}, {'u', 0x2, "undelete"}, {'S', 0x8, "synchronous"}, {'D', 0x10000, "dirsync"},
	{'i', 0x10, "immutable"}, {'a', 0x20, "append"}, {'d', 0x40, "nodump"}, {'A', 0x80, "noatime"},
	{'c', 0x4, "compressed"}, {'E', 0x800, "encrypted"}, {'j', 0x4000, "journalled"}, {'I', 0x1000, "indexed"},
	{'t', 0x8000, "notail"}, {'T', 0x20000, "blockroot"}, {'e', 0x80000, "extents"}, {'C', 0x800000, "nocow"},
	{'x', 0x2000000, ""}, {'F', 0x40000000, ""}, {'N', 0x10000000, "inline"}, {'P', 0x20000000, ""},
	{'V', 0x100000, ""}, {'m', 0x400, ""},
}

// Flags is a file's inode flags, which chattr sets.
type Flags uint32

func flagsOf(letters string) (flags Flags) {
	for _, flag := range inodeFlags {
		if strings.ContainsRune(letters, flag.letter) {
			flags |= Flags(flag.bit)
		}
	}
	return flags
}

// String returns the flags' letters.
func (f Flags) String() string {
	var letters []rune
	for _, flag := range inodeFlags {
		if uint32(f)&flag.bit != 0 {
			letters = append(letters, flag.letter)
		}
	}
	return string(letters)
}

// Names returns Ansible's names for the flags.
func (f Flags) Names() []string {
	names := []string{}
	for _, flag := range inodeFlags {
		if uint32(f)&flag.bit != 0 && flag.name != "" {
			names = append(names, flag.name)
		}
	}
	return names
}

// layoutFlags describe how the file system stores a file. Only the file system sets them.
const layoutFlags = "EIeNV"

type flagChange struct {
	operator string
	flags    Flags
	letters  string
}

func parseFlags(text string) (*flagChange, error) {
	change := &flagChange{operator: "=", letters: text}
	if text != "" && strings.ContainsAny(text[:1], "+-=") {
		change.operator, change.letters = text[:1], text[1:]
	}
	if change.letters == "" {
		return nil, nil
	}
	if known := (^Flags(0)).String(); strings.Trim(change.letters, known) != "" {
		return nil, fmt.Errorf("attributes must be +, - or = and letters out of %s; got %q", known, text)
	}
	change.flags = flagsOf(change.letters)
	return change, nil
}

func (c *flagChange) applied(current Flags) Flags {
	switch c.operator {
	case "+":
		return current | c.flags
	case "-":
		return current &^ c.flags
	default:
		return current&flagsOf(layoutFlags) | c.flags
	}
}

// withInode runs use on a regular file or a folder. Opening anything else could start a device.
func withInode(path string, use func(*os.File) error) error {
	info, err := os.Lstat(path)
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() && !info.IsDir() {
		return syscall.ENOTSUP
	}
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	return use(file)
}

// ReadFlags returns a file's flags, or none if its file system does not have flags.
func ReadFlags(path string) (flags Flags) {
	_ = withInode(path, func(file *os.File) (err error) {
		flags, err = getFlags(file)
		return err
	})
	return flags
}

// ReadGeneration returns the inode's generation number, which lsattr calls its version.
func ReadGeneration(path string) (generation uint32, err error) {
	err = withInode(path, func(file *os.File) (err error) {
		generation, err = getGeneration(file)
		return err
	})
	return generation, err
}
