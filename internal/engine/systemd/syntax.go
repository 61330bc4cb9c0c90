package systemd

import "strings"

// Assignments returns, in order, the words that unit text gives a key of a section. An empty value clears the list.
// go-systemd's parser is not used: it refuses lines that systemd accepts or only warns about.
func Assignments(text, section, key string) (words []string) {
	var current, continued string
	for line := range strings.SplitSeq(strings.TrimPrefix(text, "\ufeff")+"\n", "\n") {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "#") || strings.HasPrefix(line, ";") {
			continue
		}
		if rest, goesOn := strings.CutSuffix(line, `\`); goesOn {
			continued += rest + " "
			continue
		}
		line, continued = continued+line, ""
		name, v, _ := strings.Cut(line, "=")
		switch {
		case strings.HasPrefix(line, "["):
			current = strings.Trim(line, "[]")
		case current != section || strings.TrimSpace(name) != key:
		case strings.TrimSpace(v) == "":
			words = nil
		default:
			words = append(words, strings.Fields(v)...)
		}
	}
	return words
}

// InstallLinks returns the settings of unit text that make links to the unit itself when it is enabled.
func InstallLinks(text string) (links []string) {
	for _, key := range []string{"WantedBy", "RequiredBy", "UpheldBy", "Alias"} {
		for _, word := range Assignments(text, "Install", key) {
			links = append(links, key+"="+word)
		}
	}
	return links
}
