package charset

import (
	"strings"
	"testing"
)

func TestNamesMeanWhatTheyMeanInPython(t *testing.T) {
	for _, c := range []struct{ names, raw, text string }{
		{"latin-1 latin_1 L1 iso88591 ISO-8859-1 iso8859_1", "\x80\xe9", "\u0080é"},
		{"latin9 latin-9 iso885915", "\xa4", "€"},
		{"cp1252 windows1252 Windows-1252", "\x80", "€"},
		{"utf16le utf_16_le UTF-16LE", "\xe9\x00", "é"},
		{"utf16be utf-16-be", "\x00\xe9", "é"},
		{"gbk cp936 gb2312 GB18030", "\xd6\xd0", "中"},
		{"shift_jis shift-jis sjis", "\x92\x86", "中"},
		{"euc_kr", "\xc7\xd1", "한"},
		{"big5", "\xa4\xa4", "中"},
		{"koi8_r koi8r", "\xd1", "я"},
		{"cp1251", "\xff", "я"},
		{"cp437 cp850", "\x82", "é"},
	} {
		for name := range strings.FieldsSeq(c.names) {
			if found := Lookup(name); found == nil {
				t.Errorf("%s is unknown", name)
			} else if text, _ := found.NewDecoder().String(c.raw); text != c.text {
				t.Errorf("%s reads %q as %q, not %q", name, c.raw, text, c.text)
			}
		}
	}
	for _, name := range []string{"", "-", "klingon", "iso-2022-kr", strings.Repeat("a1", 1000)} {
		if Lookup(name) != nil {
			t.Errorf("%q is taken for an encoding", name)
		}
	}
}
