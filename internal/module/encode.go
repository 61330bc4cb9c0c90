package module

import (
	"bufio"
	"encoding/base64"
	"encoding/json"
	"io"
	"maps"
	"slices"
	"unicode/utf8"
)

// pieceSize is how much of a long text is encoded at a time.
const pieceSize = 64 << 10

// Encoder returns the function that writes the result as one line of JSON. Text, bytes and lists of encoded items may be
// very large, so it streams those. All else is encoded at once, so that an error comes before anything is written.
func (r Result) Encoder() (func(io.Writer) error, error) {
	values := maps.Clone(r)
	for key, item := range r {
		switch item.(type) {
		case string, []byte, []json.RawMessage:
		default:
			encoded, err := json.Marshal(item)
			if err != nil {
				return nil, err
			}
			values[key] = json.RawMessage(encoded)
		}
	}
	return func(target io.Writer) error {
		// A bufio.Writer keeps its first error for Flush.
		out := jsonWriter{bufio.NewWriterSize(target, pieceSize)}
		out.raw("{")
		for i, key := range slices.Sorted(maps.Keys(values)) {
			if i > 0 {
				out.raw(",")
			}
			out.text(key)
			out.raw(":")
			out.value(values[key])
		}
		out.raw("}\n")
		return out.Flush()
	}, nil
}

type jsonWriter struct{ *bufio.Writer }

func (w jsonWriter) raw(text string) { _, _ = w.WriteString(text) }

func (w jsonWriter) value(item any) {
	switch typed := item.(type) {
	case string:
		w.text(typed)
	case json.RawMessage:
		if typed == nil {
			w.raw("null")
		}
		// An engine's own JSON has line breaks.
		if slices.Contains(typed, '\n') {
			typed, _ = json.Marshal(typed)
		}
		_, _ = w.Write(typed)
	case []byte:
		w.raw(`"`)
		encoder := base64.NewEncoder(base64.StdEncoding, w)
		_, _ = encoder.Write(typed)
		_ = encoder.Close()
		w.raw(`"`)
	case []json.RawMessage:
		w.raw("[")
		for i, element := range typed {
			if i > 0 {
				w.raw(",")
			}
			w.value(element)
		}
		w.raw("]")
	}
}

func (w jsonWriter) text(text string) {
	w.raw(`"`)
	for text != "" {
		end := min(len(text), pieceSize)
		// A piece does not end inside a character.
		for extra := 1; extra < utf8.UTFMax && end < len(text) && !utf8.RuneStart(text[end]); extra++ {
			end++
		}
		quoted, _ := json.Marshal(text[:end])
		_, _ = w.Write(quoted[1 : len(quoted)-1])
		text = text[end:]
	}
	w.raw(`"`)
}
