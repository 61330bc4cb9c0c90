package web

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"strings"
	"unicode/utf16"

	"gopack/internal/value"
)

const formType = "application/x-www-form-urlencoded"

// setBody encodes `body` or opens `src`. The caller closes the file, if there is one.
func (e *exchange) setBody() (file *os.File, err error) {
	r, body, format, kind := &e.request, e.Body, e.BodyFormat, formType
	text, isText := body.(string)
	if format == "json" {
		kind = "application/json"
	}
	switch {
	case e.Src != nil:
		if file, err = os.Open(*e.Src); err != nil {
			return nil, fmt.Errorf("cannot open src: %w", err)
		}
	case format == "form-multipart":
		if file, err = newTempFile(e.call.Host.TempDir()); err == nil {
			kind, err = writeMultipart(file, body, e.call.Core())
			r.Header.Del("Content-Type")
		}
	case isText:
	case format == "json":
		text = pythonJSON(body)
	case body == nil && format == "raw":
		return nil, nil
	case format == "form-urlencoded":
		text, err = encodeForm(body)
	default:
		err = errors.New("with body_format raw, body must be text; quote it, or set body_format to json or form-urlencoded")
	}
	if err != nil {
		return file, err
	}
	r.Body = io.NewSectionReader(strings.NewReader(text), 0, int64(len(text)))
	if file != nil {
		info, err := file.Stat()
		if err != nil || !info.Mode().IsRegular() {
			return file, cmp.Or(err, fmt.Errorf("src %s is not a regular file", file.Name()))
		}
		r.Body = io.NewSectionReader(file, 0, info.Size())
	}
	if r.Header.Get("Content-Type") == "" {
		r.Header.Set("Content-Type", kind)
	}
	return file, nil
}

// pythonJSON returns exactly the bytes that Python's json.dumps does, because a play may sign them.
func pythonJSON(v any) string {
	var parts []string
	switch typed := v.(type) {
	case nil:
		return "null"
	case string:
		escapes := map[uint16]string{'"': `\"`, '\\': `\\`, '\n': `\n`, '\r': `\r`, '\t': `\t`, '\b': `\b`, '\f': `\f`}
		var out strings.Builder
		for _, unit := range utf16.Encode([]rune(typed)) {
			if escape, has := escapes[unit]; has {
				out.WriteString(escape)
			} else if unit < ' ' || unit > '~' {
				fmt.Fprintf(&out, `\u%04x`, unit)
			} else {
				out.WriteByte(byte(unit))
			}
		}
		return `"` + out.String() + `"`
	case []any:
		for _, item := range typed {
			parts = append(parts, pythonJSON(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case *value.Dict:
		for key, item := range typed.All() {
			parts = append(parts, pythonJSON(key)+": "+pythonJSON(item))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	default:
		return strings.ToLower(value.Repr(v))
	}
}

// encodeForm takes a mapping or a list of pairs. A list as a value repeats its key, and a null is left out.
func encodeForm(body any) (string, error) {
	pairs, isList := body.([]any)
	if fields, isDict := body.(*value.Dict); isDict {
		for key, item := range fields.All() {
			pairs = append(pairs, []any{key, item})
		}
	} else if !isList && body != nil {
		pairs = []any{body}
	}
	var encoded []string
	for _, item := range pairs {
		pair, _ := item.([]any)
		if len(pair) != 2 {
			return "", errors.New("with body_format form-urlencoded, body must be text, a mapping or a list of [key, value] pairs")
		}
		values, several := pair[1].([]any)
		if !several {
			values = pair[1:]
		}
		for _, v := range values {
			if v != nil {
				encoded = append(encoded, url.QueryEscape(value.Str(pair[0]))+"="+url.QueryEscape(value.Str(v)))
			}
		}
	}
	return strings.Join(encoded, "&"), nil
}
