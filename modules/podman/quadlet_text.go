package podman

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"gopack/internal/option"
	"gopack/internal/python/shellwords"
	"gopack/internal/value"
)

// quadletKind describes one type of Quadlet file. Its rows are in the order in which the peer writes them.
type quadletKind struct {
	// name is the file's extension, and in title case its section.
	name string
	rows []quadletRow
	// restarts reports that the kind has `restart_policy`.
	restarts bool
}

func (k quadletKind) section() string {
	return "[" + strings.ToUpper(k.name[:1]) + k.name[1:] + "]"
}

// quadletRow says how one option becomes lines.
type quadletRow struct {
	option string
	// key is Quadlet's key. Without one, or for a value that the key cannot carry, the flag goes in PodmanArgs.
	key  string
	form quadletForm
	// flag defaults to the option's name with dashes.
	flag string
	// separator joins a mapping's keys and values. It defaults to an equals sign.
	separator string
	// freeText marks a value whose % and $ are its own.
	freeText bool
	// zeroCounts marks a flag for which false or 0 is not the same as leaving it out.
	zeroCounts bool
	// peerLine is the format of the peer's line, where that is not the obvious one, or peerOmits.
	peerLine string
	// write, unless nil, does the whole job.
	write func(*quadletText, quadletRow)
}

const peerOmits = "-"

// quadletForm is how Quadlet reads a key's value.
type quadletForm int

const (
	formWhole  quadletForm = iota // as it stands
	formWords                     // split into words, with quotes and escapes
	formPairs                     // formWords, holding KEY=VALUE
	formFields                    // split at blanks
	formJoined                    // formFields, all on one line
)

// quadletText builds a file, and beside it the file that the Python module writes for the same task, to recognise it.
type quadletText struct {
	args          option.Args
	dir, filename string
	asPeer        bool
	// generator gives the release that the file is for. It may be nil.
	generator func() quadletRelease

	kind quadletKind
	// ours and peers hold the main section up to the tail.
	ours, peers []string
	// linesOf holds our lines for each option.
	linesOf map[string]string
	// flags holds the values that the file gives each of Podman's flags, by a key or not.
	flags map[string][]string
	// departures names the options that the peer's file does not pass on as the task gives them.
	departures []string
	// companion is the content of a private file that the Quadlet file refers to, if any.
	companion []byte
	warnings  []string
	err       error
}

func (q *quadletText) render(kind quadletKind) (ours, peers string, err error) {
	q.kind, q.linesOf, q.flags = kind, map[string]string{}, map[string][]string{}
	q.need(kind.releases()[0], "a ."+kind.name+" file")
	q.both(kind.section())
	for _, row := range kind.rows {
		row.flag = cmp.Or(row.flag, "--"+strings.ReplaceAll(row.option, "_", "-"))
		oursBefore, peersBefore := len(q.ours), len(q.peers)
		if row.write != nil {
			row.write(q, row)
		} else {
			q.writeRow(row, q.args.Value(row.option))
		}
		added, peerAdded := strings.Join(q.ours[oursBefore:], "\n"), strings.Join(q.peers[peersBefore:], "\n")
		q.linesOf[row.option] += added
		if strings.Contains("\n"+added, "\nPodmanArgs=") {
			q.need(kind.since("PodmanArgs"), fmt.Sprintf("`%s` in a .%s file", row.option, kind.name))
		}
		if !sameToSystemd(added, peerAdded) && !slices.Contains(q.departures, row.option) {
			q.departures = append(q.departures, row.option)
		}
	}
	ours = joinLines(q.ours, q.ourTail())
	return ours, joinLines(q.peers, q.tail().peer()), q.err
}

// sameToSystemd allows for a $ inside a word, which systemd leaves alone whether it is doubled or not.
func sameToSystemd(ours, peers string) bool {
	return ours == peers || (strings.ReplaceAll(ours, "$$", "$") == peers && !strings.Contains(peers, "${") && !strings.Contains(peers, " $"))
}

func (q *quadletText) both(line string) {
	q.ours, q.peers = append(q.ours, line), append(q.peers, line)
}

func (q *quadletText) writeRow(row quadletRow, v any) {
	q.writeOurs(row, v)
	q.writePeers(row, v)
}

func (q *quadletText) writeOurs(row quadletRow, v any) {
	if v != nil && q.lacks(row.key) {
		row = row.asFlag()
	}
	truth, isBool := v.(bool)
	switch {
	case v == nil, row.key == "" && isZeroValue(v) && (!row.zeroCounts || v == ""):
	case isBool && row.key != "":
		q.ours = append(q.ours, fmt.Sprintf("%s=%t", row.key, truth))
	case isBool && truth:
		q.podmanArgs(row, row.flag)
	case isBool:
		q.podmanArgs(row, row.flag+"=false")
	case row.form == formJoined:
		if items := row.items(v); len(items) > 0 {
			q.writeItem(quadletRow{option: row.option, key: row.key, flag: row.flag}, strings.Join(items, " "))
		}
	default:
		for _, item := range row.items(v) {
			// Templates leave empty items where a condition was false, and an empty key would clear those before it.
			if item != "" || v == "" {
				q.writeItem(row, item)
			}
		}
	}
}

func (q *quadletText) writeItem(row quadletRow, item string) {
	flag := strings.TrimPrefix(row.flag, "--")
	q.flags[flag] = append(q.flags[flag], item)
	text := q.protect(row, item)
	switch {
	case row.key == "", row.form == formWhole && !survivesWhole(text), row.form == formFields && !isBareWord(text):
		q.podmanArgs(row, row.flag, item)
		return
	case row.form == formPairs && !strings.Contains(text, `\`) && !strings.ContainsFunc(text, unicode.IsControl):
		text = shellwords.Quote(text)
	case row.form == formPairs, row.form == formWords:
		text = quadletWord(text)
	}
	q.ours = append(q.ours, row.key+"="+text)
}

func (q *quadletText) podmanArgs(row quadletRow, words ...string) {
	q.ours = append(q.ours, "PodmanArgs="+q.words(row, words))
}

func (q *quadletText) words(row quadletRow, words []string) string {
	spelt := make([]string, len(words))
	for i, word := range words {
		spelt[i] = quadletWord(q.protect(row, word))
	}
	return strings.Join(spelt, " ")
}

func (q *quadletText) protect(row quadletRow, text string) string {
	if strings.Contains(text, "\x00") || !utf8.ValidString(text) {
		q.err = fmt.Errorf("%s holds a NUL byte or text that is not UTF-8, which a Quadlet file cannot carry", row.option)
	}
	switch {
	case q.asPeer:
		return expandAll.protect(text)
	case !row.freeText:
		return expandClear.protect(text)
	case strings.Contains(q.filename, "@"):
		return expandInstance.protect(text)
	}
	return expandNothing.protect(text)
}

func (q *quadletText) writePeers(row quadletRow, v any) {
	if v == nil || row.peerLine == peerOmits || (row.key == "" && isZeroValue(v)) {
		return
	}
	items, format := row.items(v), row.key+"=%s"
	switch typed := v.(type) {
	case bool:
		if row.key != "" {
			items = []string{fmt.Sprint(typed)}
		} else if !strings.Contains(row.peerLine, "%s") {
			q.peers = append(q.peers, cmp.Or(row.peerLine, "PodmanArgs="+row.flag))
			return
		}
	case *value.Dict:
		if typed.Len() == 0 {
			q.peers = append(q.peers, row.key+"={}")
		}
	}
	if row.key == "" {
		format = "PodmanArgs=" + row.flag + " %s"
	}
	if row.form == formJoined && len(items) > 0 {
		items = []string{strings.Join(items, " ")}
	}
	for _, item := range items {
		if row.form == formPairs {
			item = shellwords.Quote(item)
		}
		q.peers = append(q.peers, fmt.Sprintf(cmp.Or(row.peerLine, format), item))
	}
}

// items spells a value as the flag's arguments.
func (row quadletRow) items(v any) (items []string) {
	switch typed := v.(type) {
	case []string:
		return typed
	case []any:
		for _, item := range typed {
			items = append(items, value.Str(item))
		}
	case *value.Dict:
		for key, item := range typed.All() {
			items = append(items, key+cmp.Or(row.separator, "=")+value.Str(item))
		}
	default:
		items = []string{value.Str(v)}
	}
	return items
}

func isZeroValue(v any) bool {
	dict, isDict := v.(*value.Dict)
	return v == false || v == "" || v == int64(0) || (isDict && dict.Len() == 0)
}

// quadletFlagRows makes rows for options that go in PodmanArgs under their own names.
func quadletFlagRows(names string) (rows []quadletRow) {
	for name := range strings.FieldsSeq(names) {
		rows = append(rows, quadletRow{option: name})
	}
	return rows
}

func quadletDebugRow() quadletRow {
	return quadletRow{option: "debug", write: func(q *quadletText, _ quadletRow) {
		if q.args.Bool("debug") {
			q.writeLogLevel("debug")
		}
	}}
}

// writeLogLevel counts on Podman taking this global flag after the subcommand too.
func (q *quadletText) writeLogLevel(level string) {
	key := "GlobalArgs"
	if q.lacks(key) {
		key = "PodmanArgs"
	}
	q.ours, q.peers = append(q.ours, key+"=--log-level "+level), append(q.peers, "GlobalArgs=--log-level "+level)
}
