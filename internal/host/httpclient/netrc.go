package httpclient

import (
	"cmp"
	"regexp"
	"strings"
)

// parseNetrc returns the credentials that a .netrc file holds for the host.
func parseNetrc(text, host string) credentials {
	token, escape := regexp.MustCompile(`"(?:[^"\\]|\\.)*"|\S+`), regexp.MustCompile(`\\(.)`)
	// The entry named "" is the default.
	machines, current := map[string]*credentials{}, &credentials{}
	keyword, inMacro := "", false
	for line := range strings.Lines(text) {
		if inMacro {
			inMacro = strings.TrimSpace(line) != ""
			continue
		}
		for _, word := range token.FindAllString(line, -1) {
			if keyword == "" && word[0] == '#' {
				break
			}
			if len(word) > 1 && word[0] == '"' && word[len(word)-1] == '"' {
				word = word[1 : len(word)-1]
			}
			word = escape.ReplaceAllString(word, "$1")
			switch keyword {
			case "":
				if keyword = word; word == "default" {
					current, keyword = &credentials{}, ""
					machines[""] = current
				}
				continue
			case "machine":
				current = &credentials{}
				machines[strings.ToLower(word)] = current
			case "login", "user":
				current.user = word
			case "password":
				current.password = word
			case "macdef":
				inMacro = true
			}
			keyword = ""
		}
	}
	return *cmp.Or(machines[strings.ToLower(host)], machines[""], &credentials{})
}
