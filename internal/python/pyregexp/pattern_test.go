package pyregexp

import (
	"encoding/json"
	"errors"
	"os"
	"strings"
	"testing"
	"time"
)

func substitute(source, replacement, text string) (string, error) {
	pattern, err := Compile(source, 0)
	if err != nil {
		return "", err
	}
	template, err := pattern.Template(replacement)
	if err != nil {
		return "", err
	}
	var out strings.Builder
	done := 0
	err = pattern.Each(text, func(m *Match) {
		start, end := m.Span(0)
		out.WriteString(text[done:start] + template.Expand(m))
		done = end
	})
	return out.String() + text[done:], err
}

func TestAgreesWithPython(t *testing.T) {
	recorded, err := os.ReadFile("testdata/python.jsonl")
	if err != nil || len(recorded) == 0 {
		t.Fatalf("no recorded cases: %v", err)
	}
	for line := range strings.Lines(string(recorded)) {
		var c struct {
			Pattern, Template, Text, Result string
			Refused                         bool
		}
		if err := json.Unmarshal([]byte(line), &c); err != nil {
			t.Fatal(err)
		}
		got, err := substitute(c.Pattern, c.Template, c.Text)
		if (err != nil) != c.Refused || got != c.Result {
			t.Errorf("%s got %q, %v", line, got, err)
		}
	}
}

func TestStrayBytesSurvive(t *testing.T) {
	for _, c := range [][4]string{
		{`(.)=(.)`, `\2=\1`, "\xff=é \xe9\r\n", "é=\xff \xe9\r\n"},
		{"\xe9", "\xe8", "caf\xe9 é \ufffd", "caf\xe8 é \ufffd"},
		{`\udce9`, "e", "caf\xe9", "cafe"},
		{`\w+`, "w", "a\xe9b \U0010ffe9 c", "w\xe9w \U0010ffe9 w"},
	} {
		if got, err := substitute(c[0], c[1], c[2]); got != c[3] || err != nil {
			t.Errorf("%q: got %q, %v", c, got, err)
		}
	}
}

func TestSearchAndMatch(t *testing.T) {
	pattern, _ := Compile(`(?P<n>\d+)(x)?`, 0)
	if m, _ := pattern.Match("é12"); m != nil {
		t.Error("Match looked past the start")
	}
	m, _ := pattern.Search("é12")
	if start, end := m.Span(pattern.Names()["n"]); start != 2 || end != 4 {
		t.Errorf("span is %d to %d", start, end)
	}
	if _, tookPart := m.Group(2); tookPart {
		t.Error("group 2 took part")
	}
}

func TestRunawayPatternIsStoppedWithoutQuotingTheText(t *testing.T) {
	pattern, _ := Compile(`^(\w+\s?)+\1$`, 0)
	pattern.engines[anywhere].MatchTimeout = 50 * time.Millisecond
	_, err := pattern.Search(strings.Repeat("secret", 20) + "!")
	if err == nil || !strings.Contains(err.Error(), "gave up") || strings.Contains(err.Error(), "secret") {
		t.Errorf("got %v", err)
	}
}

func TestNamedCharactersAreLeftToPython(t *testing.T) {
	if _, err := Compile(`\N{DASH}`, 0); !errors.Is(err, ErrUnsupported) {
		t.Errorf("got %v", err)
	}
}

func FuzzReplacingMatchesByThemselvesChangesNothing(f *testing.F) {
	f.Add(`(?P<a>\w)[^\W\d]*?|(?i:x){,2}`, "ab \xff é\r\n")
	f.Fuzz(func(t *testing.T, source, text string) {
		if len(source) > 40 || len(text) > 12 {
			return
		}
		if got, err := substitute(source, `\g<0>`, text); err == nil && got != text {
			t.Errorf("got %q", got)
		}
	})
}
