package textfile

import (
	"errors"
	"fmt"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"gopack/internal/charset"
	"gopack/internal/module"
)

// ByteOrderMark is the character that some files begin with to show their encoding.
const ByteOrderMark = "\ufeff"

// Encoding turns a file's bytes into UTF-8 and back. A byte order mark stays in the text.
type Encoding struct {
	name string
	// scheme is nil for UTF-8, whose bytes pass as they are, valid or not.
	scheme encoding.Encoding
	// startsWithMark gives a new file a byte order mark. With eitherOrder, the file's mark decides the byte order.
	startsWithMark, eitherOrder bool
}

// LookupEncoding finds an encoding by Python's name for it. An unknown name leaves the task to Python.
func LookupEncoding(name string) (Encoding, error) {
	c := Encoding{name: name}
	switch strings.NewReplacer("-", "", "_", "", " ", "").Replace(strings.ToLower(name)) {
	case "", "utf8", "ascii", "usascii":
	case "utf8sig":
		c.startsWithMark = true
	case "utf16":
		c.scheme, c.startsWithMark, c.eitherOrder = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), true, true
	default:
		if c.scheme = charset.Lookup(name); c.scheme == nil {
			return c, module.NotServed("gopack does not know the encoding %s", name)
		}
	}
	return c, nil
}

// IsUTF8 reports that the bytes need no decoding.
func (c *Encoding) IsUTF8() bool { return c.scheme == nil }

// Decode puts U+FFFD for bytes that are not valid. It also chooses the byte order for writing the text back.
func (c *Encoding) Decode(raw string) (string, error) {
	bigEndian := strings.HasPrefix(raw, "\xfe\xff")
	if c.scheme == nil {
		if bigEndian || strings.HasPrefix(raw, "\xff\xfe") {
			return "", errors.New("it is saved as UTF-16; set encoding to utf-16")
		}
		return raw, nil
	}
	if c.eitherOrder && bigEndian {
		c.scheme = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	return c.scheme.NewDecoder().String(raw)
}

// decodeExactly is for a file that will be written back. It fails if that would change any of its bytes.
func (c *Encoding) decodeExactly(raw string) (string, error) {
	text, err := c.Decode(raw)
	if c.scheme == nil {
		return text, err
	}
	if again, _ := c.encode(text); err != nil || again != raw {
		return "", fmt.Errorf("it is not valid %s; set encoding to what it is saved as", c.name)
	}
	return text, nil
}

func (c *Encoding) encode(text string) (string, error) {
	if c.scheme == nil {
		return text, nil
	}
	raw, err := c.scheme.NewEncoder().String(text)
	if err != nil {
		return "", fmt.Errorf("the new text has a character that %s lacks", c.name)
	}
	return raw, nil
}
