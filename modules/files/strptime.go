package files

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"

	"gopack/internal/module"
)

const monthAbbreviations = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"

// strptime reads a time as Python's time.mktime(time.strptime(text, format)) does in the C locale.
// Like Python, it accepts a weekday, a fraction and a zone, and ignores them.
func strptime(text, format string, zone *time.Location) (time.Time, error) {
	fields, err := timeFields(text, format)
	if err != nil {
		return time.Time{}, err
	}
	number := func(directive string, unset int) int {
		if n, err := strconv.Atoi(strings.TrimSpace(fields[directive])); err == nil {
			return n
		}
		return unset
	}
	year, month, day, hour := number("Y", 1900), number("m", 1), number("d", 1), number("H", 0)
	if short := number("y", -1); short >= 69 {
		year = 1900 + short
	} else if short >= 0 {
		year = 2000 + short
	}
	if name := fields["b"] + fields["B"]; name != "" {
		month = strings.Index(monthAbbreviations, name[:3])/len("jan|") + 1
	}
	if fields["I"] != "" {
		if hour = number("I", 0) % 12; fields["p"] == "pm" {
			hour += 12
		}
	}
	if fields["j"] != "" {
		month, day = 1, number("j", 1)
	} else if time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC).Day() != day {
		return time.Time{}, errors.New("day is out of range for month")
	}
	return time.Date(year, time.Month(month), day, hour, number("M", 0), number("S", 0), 0, zone), nil
}

// timeFields returns the text that each directive of the format matches, in lower case.
func timeFields(text, format string) (map[string]string, error) {
	patterns := map[rune]string{
		'Y': `\d{4}`, 'y': `\d\d`, 'm': `1[0-2]|0[1-9]|[1-9]`, 'd': `3[01]|[12]\d|0[1-9]|[1-9]| [1-9]`,
		'H': `2[0-3]|[01]\d|\d`, 'I': `1[0-2]|0[1-9]|[1-9]`, 'M': `[0-5]\d|\d`, 'S': `6[01]|[0-5]\d|\d`, 'f': `\d{1,6}`,
		'j': `36[0-6]|3[0-5]\d|[12]\d\d|0[1-9]\d|00[1-9]|[1-9]\d|0[1-9]|[1-9]`, 'p': `am|pm`, 'b': monthAbbreviations,
		'B': `january|february|march|april|may|june|july|august|september|october|november|december`,
		'a': `mon|tue|wed|thu|fri|sat|sun`, 'A': `(?:mon|tues|wednes|thurs|fri|satur|sun)day`,
		'z': `[+-]\d\d:?[0-5]\d|z`, 'Z': `[a-z]{3,5}`, '%': `%`,
	}
	var expression strings.Builder
	directives, inDirective := []string{""}, false
	for _, c := range strings.Join(strings.FieldsFunc(format, unicode.IsSpace), " ") {
		switch {
		case inDirective && patterns[c] == "":
			return nil, module.NotServed("gopack does not read the directive %%%c", c)
		case inDirective:
			expression.WriteString("(" + patterns[c] + ")")
			directives, inDirective = append(directives, string(c)), false
		case c == '%':
			inDirective = true
		case c == ' ':
			expression.WriteString(`\s+`)
		default:
			expression.WriteString(regexp.QuoteMeta(string(c)))
		}
	}
	pattern, err := regexp.Compile(`(?i)^` + expression.String())
	if err != nil || inDirective {
		return nil, errors.New("the format is not valid")
	}
	text = strings.TrimSpace(text)
	match := pattern.FindStringSubmatch(text)
	if match == nil || match[0] != text {
		return nil, errors.New("the time does not match the format")
	}
	fields := map[string]string{}
	for i, directive := range directives {
		fields[directive] = strings.ToLower(match[i])
	}
	return fields, nil
}
