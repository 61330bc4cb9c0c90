package rpm

import (
	"encoding/xml"
	"fmt"
	"strings"
)

// zypperItem is a package in zypper's answer. group says what happens to it, as in to-install.
type zypperItem struct{ group, name, version, oldVersion string }

type zypperAnswer struct {
	items    []zypperItem
	messages []string
}

// readZypper takes what it can from zypper's XML, into which a package's script may have printed.
func readZypper(output string) (answer zypperAnswer) {
	decoder := xml.NewDecoder(strings.NewReader(output))
	decoder.Strict = false
	for group := ""; ; {
		token, err := decoder.Token()
		if err != nil {
			return answer
		}
		start, isStart := token.(xml.StartElement)
		var element struct {
			Name       string `xml:"name,attr"`
			Version    string `xml:"edition,attr"`
			OldVersion string `xml:"edition-old,attr"`
			Text       string `xml:",chardata"`
		}
		switch tag := start.Name.Local; {
		case !isStart:
		case tag == "solvable" && decoder.DecodeElement(&element, &start) == nil:
			answer.items = append(answer.items, zypperItem{group, element.Name, element.Version, element.OldVersion})
		case (tag == "message" || tag == "description") && decoder.DecodeElement(&element, &start) == nil:
			answer.messages = append(answer.messages, element.Text)
		default:
			group = tag
		}
	}
}

func summarize(items []zypperItem) (text string) {
	for _, kind := range [][2]string{{"to-install", "installed"}, {"to-remove", "removed"}, {"to-upgrade", "upgraded"}, {"to-downgrade", "downgraded"}} {
		var names []string
		for _, item := range items {
			if item.group == kind[0] && item.oldVersion != "" {
				names = append(names, fmt.Sprintf("%s (%s => %s)", item.name, item.oldVersion, item.version))
			} else if item.group == kind[0] {
				names = append(names, item.name)
			}
		}
		if names != nil {
			text += kind[1] + ": " + strings.Join(names, ", ") + "\n"
		}
	}
	return text
}
