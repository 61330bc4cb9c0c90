package wrapper

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

var errUnterminated = errors.New("a string does not end")

// unquote decodes the string literal at the start of source. It reads what Python's repr writes, and no more.
func unquote(source []byte) ([]byte, error) {
	if len(source) == 0 || (source[0] != '\'' && source[0] != '"') {
		return nil, errors.New("a string was expected")
	}
	quote := source[0]
	text := make([]byte, 0, len(source))
	for i := 1; i < len(source) && source[i] != '\n'; i++ {
		switch source[i] {
		case quote:
			return text, nil
		case '\\':
			char, length, err := escape(source[i+1:])
			if err != nil {
				return nil, err
			}
			text = utf8.AppendRune(text, char)
			i += length
		default:
			text = append(text, source[i])
		}
	}
	return nil, errUnterminated
}

// escape decodes what follows a backslash, and says how many bytes that took.
func escape(source []byte) (char rune, length int, err error) {
	if len(source) == 0 {
		return 0, 0, errUnterminated
	}
	if at := strings.IndexByte(`\'"nrt`, source[0]); at >= 0 {
		return rune("\\'\"\n\r\t"[at]), 1, nil
	}
	at := strings.IndexByte("xuU", source[0])
	if at < 0 {
		return 0, 0, fmt.Errorf("unknown escape %q", source[0])
	}
	length = 1 + 2<<at
	if len(source) < length {
		return 0, 0, errUnterminated
	}
	code, err := strconv.ParseUint(string(source[1:length]), 16, 31)
	if err != nil || !utf8.ValidRune(rune(code)) {
		return 0, 0, fmt.Errorf("bad escape %q", source[:length])
	}
	return rune(code), length, nil
}
