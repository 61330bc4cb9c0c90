package conffile

import (
	"errors"
	"os"
	"strings"
	"testing"

	"gopack/internal/rollout/file"
)

func TestEditsKeepTheRestOfTheFile(t *testing.T) {
	for before, after := range map[string]string{
		"a\nb\n":               "a\nB\nnew\n",
		"a\r\nb\r\n":           "a\r\nB\r\nnew\r\n",
		"\ufeffb\n\xe9 \t\n\n": "\ufeffB\n\xe9 \t\n\nnew\n",
		"a\nb\r\nb\nc":         "a\nB\r\nc\nnew\n",
		"":                     "B\nnew\n",
	} {
		f, err := Parse(file.Snapshot{Content: []byte(before)})
		if err != nil || f.Changed() {
			t.Fatalf("%q: changed by reading it, or %v", before, err)
		}
		f.Set(func(text string) bool { return text == "b" }, "B")
		if f.Append("new"); f.Text() != after {
			t.Errorf("%q became %q, not %q", before, f.Text(), after)
		}
	}
}

func TestTextThatTheSystemCannotReadIsRefused(t *testing.T) {
	for content, cause := range map[string]string{"\xff\xfea\x00": "UTF-16", "a\x00\n\x00": "UTF-16", "a\rb\r": "CR alone"} {
		if _, err := Parse(file.Snapshot{Content: []byte(content)}); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q: got %v", content, err)
		}
	}
}

func TestOneLine(t *testing.T) {
	text := "a b\r\n"
	if err := OneLine(map[string]*string{"job": &text, "unset": nil}); err != nil || text != "a b" {
		t.Errorf("got %q, %v", text, err)
	}
	for _, text := range []string{"a\nb", "a\rb", "\na", "a\x00"} {
		if err := OneLine(map[string]*string{"job": &text}); err == nil || !strings.HasPrefix(err.Error(), "job ") {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func TestFileOverTheLimitIsRefused(t *testing.T) {
	path := t.TempDir() + "/large"
	if err := errors.Join(os.WriteFile(path, nil, 0o600), os.Truncate(path, MaxSize+1)); err != nil {
		t.Fatal(err)
	}
	if _, err := Read(path); err == nil || !strings.Contains(err.Error(), "limit of 16 MiB") {
		t.Errorf("got %v", err)
	}
}
