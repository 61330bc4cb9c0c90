package value

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"
)

// Str formats a value as Python's str does, which is how Ansible turns any value into text.
func Str(v any) string {
	if s, isText := v.(string); isText {
		return s
	}
	return Repr(v)
}

// Repr formats a value as Python's repr does.
func Repr(v any) string {
	var parts []string
	switch typed := v.(type) {
	case nil:
		return "None"
	case bool:
		if typed {
			return "True"
		}
		return "False"
	case float64:
		return floatRepr(typed)
	case string:
		return stringRepr(typed)
	case []any:
		for _, item := range typed {
			parts = append(parts, Repr(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case *Dict:
		for key, item := range typed.All() {
			parts = append(parts, stringRepr(key)+": "+Repr(item))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	default:
		return fmt.Sprint(v)
	}
}

func floatRepr(number float64) string {
	if size := math.Abs(number); size != 0 && (size < 1e-4 || size >= 1e16) {
		return strconv.FormatFloat(number, 'e', -1, 64)
	}
	spelt := strconv.FormatFloat(number, 'f', -1, 64)
	if !strings.Contains(spelt, ".") {
		spelt += ".0"
	}
	return spelt
}

func stringRepr(s string) string {
	quote := '\''
	if strings.Contains(s, "'") && !strings.Contains(s, `"`) {
		quote = '"'
	}
	var out strings.Builder
	out.WriteRune(quote)
	for _, r := range s {
		switch {
		case r == quote || r == '\\':
			out.WriteString(`\` + string(r))
		case r == '\n' || r == '\r' || r == '\t':
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		case unicode.IsPrint(r):
			out.WriteRune(r)
		case r <= 0xff:
			fmt.Fprintf(&out, `\x%02x`, r)
		case r <= 0xffff:
			fmt.Fprintf(&out, `\u%04x`, r)
		default:
			fmt.Fprintf(&out, `\U%08x`, r)
		}
	}
	out.WriteRune(quote)
	return out.String()
}
