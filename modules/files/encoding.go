package files

import (
	"errors"
	"fmt"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"gopack/internal/charset"
	"gopack/internal/module"
)

const byteOrderMark = '\ufeff'

// codec turns a file's bytes into UTF-8 and back. A byte order mark stays in the text, and so survives.
type codec struct {
	name string
	// scheme is nil for UTF-8, whose bytes pass as they are, valid or not.
	scheme encoding.Encoding
	// marked encodings start a new file with a byte order mark.
	marked, eitherOrder bool
}

func codecNamed(name string) (codec, error) {
	c := codec{name: name}
	switch strings.NewReplacer("-", "", "_", "", " ", "").Replace(strings.ToLower(name)) {
	case "", "utf8", "ascii", "usascii":
	case "utf8sig":
		c.marked = true
	case "utf16":
		c.scheme, c.marked, c.eitherOrder = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), true, true
	default:
		if c.scheme = charset.Lookup(name); c.scheme == nil {
			return c, module.NotServed("gopack does not know the encoding %s", name)
		}
	}
	return c, nil
}

// read puts U+FFFD for bytes that are not valid. It also settles the byte order that encode will use.
func (c *codec) read(raw string) (string, error) {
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

// decode is read for a file that will be written back. It refuses one whose bytes would not all survive that.
func (c *codec) decode(raw string) (string, error) {
	text, err := c.read(raw)
	if c.scheme == nil {
		return text, err
	}
	if again, _ := c.encode(text); err != nil || again != raw {
		return "", fmt.Errorf("it is not valid %s; set encoding to what it is saved as", c.name)
	}
	return text, nil
}

func (c *codec) encode(text string) (string, error) {
	if c.scheme == nil {
		return text, nil
	}
	raw, err := c.scheme.NewEncoder().String(text)
	if err != nil {
		return "", fmt.Errorf("the new text has a character that %s lacks", c.name)
	}
	return raw, nil
}
