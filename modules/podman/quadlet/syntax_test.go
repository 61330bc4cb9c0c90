package quadlet

import (
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

func TestAQuadletWordReadsBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		word := rapid.StringOf(rapid.RuneFrom([]rune("a %h${}\"'\\\n\t;#é\u0085\u00a0"))).Draw(t, "word")
		read := quoteWord(expandNothing.escape(word))
		if strings.HasPrefix(read, `"`) {
			// systemd's escapes are those of Go, as far as we use them.
			var err error
			if read, err = strconv.Unquote(read); err != nil {
				t.Fatal(err)
			}
		} else if read == "" || !isBareWord(read) {
			t.Fatalf("%q would be split or dropped", read)
		}
		read = strings.NewReplacer("%%", "%", "$$", "$", emptyVariable, "", "%", "<specifier>", "$", "<variable>").Replace(read)
		if diff := cmp.Diff(word, read); diff != "" {
			t.Fatal(diff)
		}
	})
}

func TestOnlyWhatQuadletReadsCounts(t *testing.T) {
	const text = "[A]\nK=a \\\nb\nL=c\n[B]\nM=d\n"
	for other, same := range map[string]bool{
		"# x\r\n[A] \r\nK=a \\\r\n  b\t\r\n\r\n; y\nL=c  \r\r\n\n[B]\nM=d": true,
		"[A]\nK=a \\\n\nb\nL=c\n[B]\nM=d\n":                                false,
		"[A]\nK=a \\\nb\n[B]\nL=c\nM=d\n":                                  false,
		"[A]\nL=c\nK=a \\\nb\n[B]\nM=d\n":                                  false,
	} {
		if parse(text).equal(parse(other)) != same {
			t.Errorf("%q: the same should be %t", other, same)
		}
	}
}

func TestEveryKeyThatWeWriteHasARelease(t *testing.T) {
	for _, kind := range []Kind{Container(ContainerSource{}), Pod(), Network(nil), Volume(), Image(ImageSource{})} {
		for _, row := range kind.rows {
			if since := kind.since(row.key); row.key != "" && (since == 0 || since == newestQuadlet) {
				t.Errorf("%s: the release of %s is not known", kind.name, row.key)
			}
		}
	}
}
