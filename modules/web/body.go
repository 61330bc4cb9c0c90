package web

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net/textproto"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf16"

	"gopack/internal/option"
	"gopack/internal/value"
)

const formType = "application/x-www-form-urlencoded"

// setBody encodes `body` or opens `src`. The caller closes the file, if there is one.
func (r *request) setBody(args option.Args, core int) (file *os.File, err error) {
	body, format, kind := args.Value("body"), args.String("body_format"), formType
	text, isText := body.(string)
	if format == "json" {
		kind = "application/json"
	}
	switch {
	case args.Has("src"):
		if file, err = os.Open(args.String("src")); err != nil {
			return nil, fmt.Errorf("cannot open src: %w", err)
		}
	case format == "form-multipart":
		if file, err = newSpool(os.TempDir()); err == nil {
			kind, err = writeMultipart(file, body, core)
			r.header.Del("Content-Type")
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
	r.body = io.NewSectionReader(strings.NewReader(text), 0, int64(len(text)))
	if file != nil {
		info, err := file.Stat()
		if err != nil || !info.Mode().IsRegular() {
			return file, cmp.Or(err, fmt.Errorf("src %s is not a regular file", file.Name()))
		}
		r.body = io.NewSectionReader(file, 0, info.Size())
	}
	if r.header.Get("Content-Type") == "" {
		r.header.Set("Content-Type", kind)
	}
	return file, nil
}

// pythonJSON gives the very bytes of Python's json.dumps, since a play may sign them.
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

// writeMultipart encodes the fields in the order of their names, and returns the Content-Type.
func writeMultipart(out io.Writer, body any, core int) (string, error) {
	fields, isDict := body.(*value.Dict)
	if !isDict {
		return "", errors.New("with body_format form-multipart, body must be a mapping")
	}
	form := multipart.NewWriter(out)
	for _, name := range slices.Sorted(slices.Values(fields.Keys())) {
		if err := writePart(form, name, fields.Get(name), core); err != nil {
			return "", fmt.Errorf("cannot encode the form field %s: %w", name, err)
		}
	}
	return form.FormDataContentType(), form.Close()
}

func writePart(form *multipart.Writer, name string, field any, core int) error {
	details, isDict := field.(*value.Dict)
	if text, isText := field.(string); isText {
		details = value.NewDict().Set("content", text).Set("mime_type", "text/plain")
	} else if !isDict || (details.Get("content") == nil && details.Get("filename") == nil) {
		return errors.New("it must be text, or a mapping with filename or content")
	}
	detail := func(key string) string {
		if details.Get(key) == nil {
			return ""
		}
		return value.Str(details.Get(key))
	}
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\r", "%0D", "\n", "%0A").Replace
	path, disposition := detail("filename"), `form-data; name="`+quote(name)+`"`
	if path != "" {
		disposition += `; filename="` + quote(filepath.Base(path)) + `"`
	}
	header := textproto.MIMEHeader{
		"Content-Disposition": {disposition},
		"Content-Type":        {cmp.Or(detail("mime_type"), mediaTypeOf(path, "application/octet-stream"))},
	}
	var content io.Reader = strings.NewReader(detail("content"))
	fromFile := detail("content") == "" && path != ""
	encoding, err := transferEncoding(detail("multipart_encoding"), fromFile, core)
	if err != nil {
		return err
	}
	if encoding != "" {
		header.Set("Content-Transfer-Encoding", encoding)
	}
	if fromFile {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer func() { _ = file.Close() }()
		content = file
	}
	part, err := form.CreatePart(header)
	if err != nil {
		return err
	}
	if encoding == "base64" {
		return writeBase64Lines(part, content)
	}
	_, err = io.Copy(part, content)
	return err
}

// transferEncoding returns a part's Content-Transfer-Encoding, or "" for none.
// Before ansible-core 2.22 only files have one, and it is base64 unless the task chooses.
func transferEncoding(chosen string, fromFile bool, core int) (string, error) {
	names := map[string]string{"": "", "base64": "base64", "7or8bit": "7bit"}
	if core < 22 {
		if !fromFile {
			return "", nil
		}
		names[""], names["7or8bit"] = "base64", "8bit"
	}
	name, known := names[chosen]
	if !known {
		return "", errors.New("multipart_encoding must be base64 or 7or8bit")
	}
	return name, nil
}

func writeBase64Lines(out io.Writer, content io.Reader) error {
	// 57 bytes make MIME's line of 76 characters.
	const perLine = 57
	block := make([]byte, 1024*perLine)
	for {
		size, readErr := io.ReadFull(content, block)
		var lines []byte
		for line := range slices.Chunk(block[:size], perLine) {
			lines = append(base64.StdEncoding.AppendEncode(lines, line), "\r\n"...)
		}
		if _, err := out.Write(lines); err != nil || readErr == io.EOF || readErr == io.ErrUnexpectedEOF {
			return err
		}
		if readErr != nil {
			return readErr
		}
	}
}
