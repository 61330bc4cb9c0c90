package option

import (
	"math"
	"strconv"
	"strings"

	"gopack/internal/value"
)

// Convert reads a value as the given type, by Ansible's rules, and reports whether it can.
func Convert(kind Type, v any) (any, bool) {
	switch kind {
	case Str, Path:
		return value.Str(v), v != nil
	case Bool:
		return toBool(v)
	case Int:
		return toInt(v)
	case Float:
		return toFloat(v)
	case List:
		return toList(v)
	case Dict:
		return toDict(v)
	default:
		return v, true
	}
}

func toBool(v any) (truth, ok bool) {
	if number, isFloat := v.(float64); isFloat {
		return number == 1, number == 0 || number == 1
	}
	switch strings.ToLower(strings.TrimSpace(value.Str(v))) {
	case "y", "yes", "on", "1", "true", "t":
		return true, true
	case "n", "no", "off", "0", "false", "f":
		return false, true
	}
	return false, false
}

func toInt(v any) (int64, bool) {
	if whole, err := strconv.ParseInt(strings.TrimSpace(value.Str(v)), 10, 64); err == nil {
		return whole, true
	}
	number, ok := toFloat(v)
	return int64(number), ok && number == math.Trunc(number) && math.Abs(number) < 1<<53
}

func toFloat(v any) (float64, bool) {
	if truth, isBool := v.(bool); isBool {
		if truth {
			return 1, true
		}
		return 0, true
	}
	text := strings.TrimSpace(value.Str(v))
	number, err := strconv.ParseFloat(text, 64)
	// Go alone reads hexadecimal floats, and no option has a use for an infinity.
	return number, err == nil && !strings.ContainsAny(text, "xXnN")
}

func toList(v any) ([]any, bool) {
	switch typed := v.(type) {
	case []any:
		return typed, true
	case nil, *value.Dict:
		return nil, false
	}
	var list []any
	for item := range strings.SplitSeq(value.Str(v), ",") {
		list = append(list, item)
	}
	return list, true
}

func toDict(v any) (*value.Dict, bool) {
	if text, isText := v.(string); isText {
		if !strings.HasPrefix(text, "{") {
			return pairs(text)
		}
		var err error
		if v, err = value.FromJSON([]byte(text)); err != nil {
			if v, err = value.FromYAML([]byte(text)); err != nil {
				return nil, false
			}
		}
	}
	dict, ok := v.(*value.Dict)
	return dict, ok
}

// pairs reads `a=1, b="two words"`.
func pairs(text string) (*value.Dict, bool) {
	dict, ok := value.NewDict(), true
	var field strings.Builder
	endField := func() {
		if field.Len() > 0 {
			key, item, found := strings.Cut(field.String(), "=")
			ok = ok && found
			dict.Set(key, item)
			field.Reset()
		}
	}
	var quote byte
	text = strings.TrimSpace(text)
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && i+1 < len(text):
			i++
			field.WriteByte(text[i])
		case quote == 0 && (c == '\'' || c == '"'):
			quote = c
		case quote != 0 && c == quote:
			quote = 0
		case quote == 0 && (c == ',' || c == ' '):
			endField()
		default:
			field.WriteByte(c)
		}
	}
	endField()
	return dict, ok && dict.Len() > 0
}

// Texts returns a list's items as text. Any other value is one item, and nil is none.
func Texts(v any) (texts []string) {
	items, isList := v.([]any)
	if !isList && v != nil {
		items = []any{v}
	}
	for _, item := range items {
		texts = append(texts, value.Str(item))
	}
	return texts
}
