package web

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net/textproto"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gopack/internal/host/httpclient"
	"gopack/internal/value"
)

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
		"Content-Type":        {cmp.Or(detail("mime_type"), httpclient.MediaType(path, "application/octet-stream"))},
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
		defer file.Close()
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
