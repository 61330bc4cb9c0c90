package fnmatch

import "testing"

func TestMatchAnswersAsPythonDoes(t *testing.T) {
	for _, c := range []struct {
		pattern, name string
		want          bool
	}{
		{"", "", true},
		{"", "a", false},
		{"*", "", true},
		{"*", "a/\nb", true},
		{"*.log", "a.log.log", true},
		{"*.log", "a.log.1", false},
		{"a*b*c", "abxbc", true},
		{"a*b*c", "abxb", false},
		{"?", "é", true},
		{"?", "", false},
		{"[!a]", "a", false},
		{"[!a]", "b", true},
		{"[^a]", "^", true},
		{"[^a]", "b", false},
		{"[]a]", "]", true},
		{"[!]]", "]", false},
		{"[a-]", "-", true},
		{"[à-ü]", "é", true},
		{"[a-c-e]", "d", false},
		{"[z-a]", "m", false},
		{"[!z-a]", "m", true},
		{"[z-a1]", "1", true},
		{"[", "[", true},
		{"[!", "[!", true},
		{"[]", "[]", true},
		{"\\*", "\\x", true},
		{"[\\]", "\\", true},
		{"[[:alpha:]]", "b", false},
	} {
		if got := Match(c.pattern, c.name); got != c.want {
			t.Errorf("Match(%q, %q) = %v, want %v", c.pattern, c.name, got, c.want)
		}
	}
}
