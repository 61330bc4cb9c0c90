package pyregexp

import (
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
)

func TestWindowsGiveTheMatchesOfTheWholeText(t *testing.T) {
	random, pieces := rand.New(rand.NewPCG(1, 2)), []string{"a", "a", "b", "B", " ", "\n", "\n", "\n", "\"", "é", "\xff", "x"}
	for _, source := range []string{
		`a`, ``, `^`, `$`, `a*`, `a*?|b`, `\Aa?`, `.?\Z`, `(?-m:.$)`, `^\s*a.*$`, `\s+`, `a\n\nb?`, `"[^"]*"`, `(?:[ab ]*\n)+x`, `(?s)a.*?b`, `(?s)a.*b`,
		`(?<=\n\n)a`, `a(?=\s*\n\s*b)`, `(\s+)a\1`, `(a)\1`, `\b`, `(?i)[^b]+b\s[^x]{2,9}`, `\W+\w\W+`, `(\n|é)*x`,
	} {
		whole, _ := Compile(source, Multiline)
		windowed, _ := Compile(source, Multiline)
		for range 30 {
			var text strings.Builder
			for range 150 {
				text.WriteString(pieces[random.IntN(len(pieces))])
			}
			spans := func(p *Pattern) (all [][][2]int) {
				if err := p.Each(text.String(), func(m *Match) { all = append(all, m.spans) }); err != nil {
					t.Fatal(err)
				}
				if first, _ := p.Search(text.String()); first != nil {
					all = append(all, first.spans)
				}
				return all
			}
			if windowed.windowSize = 1 + random.IntN(12); !reflect.DeepEqual(spans(windowed), spans(whole)) {
				t.Fatalf("%s on %q:\ngot  %v\nwant %v", source, text.String(), spans(windowed), spans(whole))
			}
		}
	}
}

func TestALongTextIsNotDecodedAtOnce(t *testing.T) {
	text := strings.Repeat("  key = \"value\"\n", 1<<18)
	for _, source := range []string{`^\s*other\s*=.*$`, `other = "[^"]*"`} {
		p, _ := Compile(source, Multiline)
		if err := p.Each(text, func(*Match) { t.Error("it matched") }); err != nil || cap(p.decoding) > len(text)/4 {
			t.Errorf("%s: decoded %d characters at once, and got %v", source, cap(p.decoding), err)
		}
	}
}
