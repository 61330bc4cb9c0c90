package shellwords

import (
	"slices"
	"testing"
)

func TestSplit(t *testing.T) {
	for text, want := range map[string][]string{
		`sh -c "sleep 1d"`:     {"sh", "-c", "sleep 1d"},
		`a#b # c`:              {"a#b", "#", "c"},
		`"a\b\"\\" '\' \ x ''`: {`a\b"\`, `\`, " x", ""},
	} {
		got, err := Split(text)
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %q, %v", text, got, err)
		}
		if again, _ := Split(Join(want)); !slices.Equal(again, want) {
			t.Errorf("%q came back as %q", want, again)
		}
	}
	for _, text := range []string{`"open`, `end\`} {
		if words, err := Split(text); err == nil {
			t.Errorf("%s: got %q", text, words)
		}
	}
}
