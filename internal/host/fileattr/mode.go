package fileattr

import (
	"fmt"
	"strconv"
	"strings"
	"syscall"

	"gopack/internal/host"
	"gopack/internal/value"
)

// PermissionBits are the bits of a mode that chmod sets.
const PermissionBits = 0o7777

// Mode is an octal or a symbolic mode.
type Mode struct {
	octal    uint32
	symbolic bool
	steps    []step
	umask    uint32
}

// step is one operator of a symbolic mode, such as the `+x` of `ug=r+x`.
type step struct {
	// who holds the letters u, g and o. If it is empty, the step is for all three and the umask applies.
	who      string
	operator byte
	letters  string
}

// ExactMode returns the mode that sets these bits.
func ExactMode(bits uint32) *Mode { return &Mode{octal: bits & PermissionBits} }

// ParseMode reads a number, octal digits or a symbolic mode. Nil gives nil.
func ParseMode(h *host.Host, v any) (*Mode, error) {
	switch typed := v.(type) {
	case nil:
		return nil, nil
	case int64:
		if typed < 0 || typed > PermissionBits {
			return nil, fmt.Errorf("mode %d was read as a decimal number and is out of range; quote it, as in '0644'", typed)
		}
		return ExactMode(uint32(typed)), nil
	case string:
		digits := strings.TrimPrefix(strings.ToLower(strings.TrimSpace(typed)), "0o")
		if bits, err := strconv.ParseUint(digits, 8, 16); err == nil {
			return ExactMode(uint32(bits)), nil
		}
		if mode, ok := parseSymbolic(typed); ok {
			mode.umask = uint32(h.Umask)
			return mode, nil
		}
	}
	return nil, fmt.Errorf("mode must be in octal or symbolic form, such as '0644' or 'u=rw,go=r'; got %s", value.Repr(v))
}

func parseSymbolic(text string) (*Mode, bool) {
	mode := &Mode{symbolic: true}
	for clause := range strings.SplitSeq(text, ",") {
		rest := strings.TrimLeft(clause, "ugoa")
		who := strings.ReplaceAll(clause[:len(clause)-len(rest)], "a", "ugo")
		for rest != "" {
			if !strings.ContainsAny(rest[:1], "+-=") {
				return nil, false
			}
			next := strings.TrimLeft(rest[1:], "rwxXstugo")
			mode.steps = append(mode.steps, step{who: who, operator: rest[0], letters: rest[1 : len(rest)-len(next)]})
			rest = next
		}
	}
	return mode, true
}

// Applied returns the permissions that a file has once the mode is applied to its current ones.
func (m *Mode) Applied(current uint32, isDir bool) uint32 {
	current &= PermissionBits
	if m == nil {
		return current
	}
	if !m.symbolic {
		return m.octal
	}
	for _, s := range m.steps {
		who, umask := s.who, uint32(0)
		if who == "" {
			who, umask = "ugo", m.umask
		}
		// As in Ansible, the classes are changed one at a time, so `X` sees what the earlier ones were given.
		for _, class := range who {
			shift, special := classBits(class)
			bits := s.bits(class, current, umask, isDir)
			switch s.operator {
			case '+':
				current |= bits
			case '-':
				current &^= bits
			default:
				current = current&^(0o7<<shift|special) | bits
			}
		}
	}
	return current
}

func classBits(class rune) (shift, special uint32) {
	switch class {
	case 'u':
		return 6, syscall.S_ISUID
	case 'g':
		return 3, syscall.S_ISGID
	default:
		return 0, syscall.S_ISVTX
	}
}

func (s step) bits(class rune, current, umask uint32, isDir bool) (bits uint32) {
	shift, special := classBits(class)
	for _, letter := range s.letters {
		switch letter {
		case 'r', 'w', 'x':
			bits |= 0o4 >> strings.IndexRune("rwx", letter) << shift &^ umask
		case 'X':
			if isDir || current&0o111 != 0 {
				bits |= 1 << shift
			}
		case 's':
			bits |= special &^ syscall.S_ISVTX
		case 't':
			bits |= special & syscall.S_ISVTX
		default:
			from, _ := classBits(letter)
			bits |= current >> from & 0o7 << shift
		}
	}
	return bits
}

// SpellMode writes a mode as Ansible's results do, such as 0644 or 01777.
func SpellMode(bits uint32) string { return fmt.Sprintf("0%03o", bits&PermissionBits) }
