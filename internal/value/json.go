package value

import (
	"encoding/json"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// Float is a number that Ansible reads as a float. Go writes a whole float64 as 1, which Python reads as an int.
type Float float64

// MarshalJSON writes the number as Python does.
func (f Float) MarshalJSON() ([]byte, error) { return []byte(floatRepr(float64(f))), nil }

// FromJSON decodes one JSON document.
func FromJSON(data []byte) (any, error) {
	if !json.Valid(data) {
		// This call is made only for its error, which says where the document is invalid.
		return nil, json.Unmarshal(data, new(json.RawMessage))
	}
	return fromResult(gjson.ParseBytes(data)), nil
}

func fromResult(result gjson.Result) any {
	switch {
	case result.IsObject():
		dict := NewDict()
		result.ForEach(func(key, item gjson.Result) bool {
			dict.Set(text(key), fromResult(item))
			return true
		})
		return dict
	case result.IsArray():
		list := []any{}
		result.ForEach(func(_, item gjson.Result) bool {
			list = append(list, fromResult(item))
			return true
		})
		return list
	case result.Type == gjson.String:
		return text(result)
	case result.Type == gjson.Number:
		if whole, err := strconv.ParseInt(result.Raw, 10, 64); err == nil {
			return whole
		}
	}
	return result.Value()
}

// text decodes a JSON string. Python carries a byte that is not UTF-8 as a lone surrogate,
// \udc80 to \udcff, and those become the bytes again.
func text(result gjson.Result) string {
	if !strings.Contains(result.Raw, `\udc`) {
		return result.Str
	}
	const escapeLength = len(`\u0000`)
	var out strings.Builder
	raw := result.Raw[1 : len(result.Raw)-1]
	start, pairEnd := 0, -1
	flush := func(end int) { out.WriteString(gjson.Parse(`"` + raw[start:end] + `"`).Str) }
	for i := 0; i < len(raw); i++ {
		if raw[i] != '\\' {
			continue
		}
		if raw[i+1] == 'u' {
			code, _ := strconv.ParseUint(raw[i+2:i+escapeLength], 16, 16)
			switch {
			case code >= 0xd800 && code <= 0xdbff:
				pairEnd = i + escapeLength
			case code >= 0xdc80 && code <= 0xdcff && i != pairEnd:
				flush(i)
				out.WriteByte(byte(code & 0xff))
				start = i + escapeLength
			}
		}
		i++
	}
	flush(len(raw))
	return out.String()
}
