package files

import (
	"errors"
	"fmt"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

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
	case "latin1", "iso88591", "l1":
		c.scheme = charmap.ISO8859_1
	case "latin9", "iso885915":
		c.scheme = charmap.ISO8859_15
	case "cp1252", "windows1252":
		c.scheme = charmap.Windows1252
	case "utf16":
		c.scheme, c.marked, c.eitherOrder = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), true, true
	case "utf16le":
		c.scheme = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case "utf16be":
		c.scheme = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	default:
		return c, module.NotServed("gopack does not know the encoding %s; it has utf-8, utf-16, latin-1, latin-9 and cp1252", name)
	}
	return c, nil
}

// decode also settles the byte order that encode will use.
func (c *codec) decode(raw string) (string, error) {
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
	text, err := c.scheme.NewDecoder().String(raw)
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
