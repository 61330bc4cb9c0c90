package quadlet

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

// Kind describes one type of Quadlet file.
type Kind struct {
	// name is the file's extension, and in title case its section.
	name string
	// rows are in the order in which the peer writes them.
	rows []optionRow
	// restarts reports that the kind has `restart_policy`.
	restarts bool
	// container and authFile are set for a container and for an image.
	container ContainerSource
	authFile  []byte
}

func (k Kind) section() string {
	return "[" + strings.ToUpper(k.name[:1]) + k.name[1:] + "]"
}

// optionRow says how one option becomes lines.
type optionRow struct {
	option string
	// key is Quadlet's key. Without one, or for a value that the key cannot carry, the flag goes in PodmanArgs.
	key  string
	form valueForm
	// flag defaults to the option's name with dashes.
	flag string
	// separator joins a mapping's keys and values. It defaults to an equals sign.
	separator string
	// freeText marks a value in which systemd must not expand % and $.
	freeText bool
	// zeroCounts marks a flag for which false or 0 is not the same as leaving it out.
	zeroCounts bool
	// peerLine is optional. It is the format of an unusual line of the peer's, or peerOmits if the peer writes none.
	peerLine string
	// write is optional. It writes the option's lines in place of writeRow.
	write func(*renderer, optionRow)
}

const peerOmits = "-"

// valueForm is how Quadlet reads a key's value.
type valueForm int

const (
	formWhole  valueForm = iota // as it stands
	formWords                   // split into words, with quotes and escapes
	formPairs                   // formWords, holding KEY=VALUE
	formFields                  // split at blanks
	formJoined                  // formFields, all on one line
)

// renderer builds a file's text. It also builds the text that the peer writes for the same task, to recognise such a file.
type renderer struct {
	args          option.Args
	options       *taskOptions
	dir, filename string
	asPeer        bool
	// generator gives the release that the file is for.
	generator func() podmanRelease

	kind Kind
	// ours and peers hold the main section up to the tail.
	ours, peers []string
	// linesOf holds our lines for each option.
	linesOf map[string]string
	// flags holds the values that each of Podman's flags gets, through a key or through PodmanArgs.
	flags map[string][]string
	// inexact names the options that the peer's file does not pass on as the task gives them.
	inexact  []string
	warnings []string
	err      error
}

// render returns the file's text for a generator, together with a new renderer that holds the details.
func (r renderer) render(generator func() podmanRelease) (*renderer, string) {
	kind := r.kind
	r = renderer{
		args: r.args, options: r.options, dir: r.dir, filename: r.filename, asPeer: r.asPeer, kind: kind,
		generator: generator, linesOf: map[string]string{}, flags: map[string][]string{},
	}
	r.need(kind.releases()[0], "a ."+kind.name+" file")
	r.both(kind.section())
	for _, row := range kind.rows {
		row.flag = cmp.Or(row.flag, "--"+strings.ReplaceAll(row.option, "_", "-"))
		oursBefore, peersBefore := len(r.ours), len(r.peers)
		if row.write != nil {
			row.write(&r, row)
		} else {
			r.writeRow(row, r.args.Value(row.option))
		}
		added, peerAdded := strings.Join(r.ours[oursBefore:], "\n"), strings.Join(r.peers[peersBefore:], "\n")
		r.linesOf[row.option] += added
		if strings.Contains("\n"+added, "\nPodmanArgs=") {
			r.need(kind.since("PodmanArgs"), fmt.Sprintf("`%s` in a .%s file", row.option, kind.name))
		}
		if !sameToSystemd(added, peerAdded) && !slices.Contains(r.inexact, row.option) {
			r.inexact = append(r.inexact, row.option)
		}
	}
	return &r, joinLines(r.ours, r.ourTail())
}

// sameToSystemd compares two texts. A $ inside a word means the same to systemd whether it is doubled or not.
func sameToSystemd(ours, peers string) bool {
	return ours == peers || (strings.ReplaceAll(ours, "$$", "$") == peers && !strings.Contains(peers, "${") && !strings.Contains(peers, " $"))
}

func (r *renderer) both(line string) {
	r.ours, r.peers = append(r.ours, line), append(r.peers, line)
}

func (r *renderer) writeRow(row optionRow, v any) {
	r.writeOurs(row, v)
	r.writePeers(row, v)
}

func (r *renderer) writeOurs(row optionRow, v any) {
	if v != nil && r.lacks(row.key) {
		row = row.asFlag()
	}
	truth, isBool := v.(bool)
	switch {
	case v == nil, row.key == "" && isZeroValue(v) && (!row.zeroCounts || v == ""):
	case isBool && row.key != "":
		r.ours = append(r.ours, fmt.Sprintf("%s=%t", row.key, truth))
	case isBool && truth:
		r.podmanArgs(row, row.flag)
	case isBool:
		r.podmanArgs(row, row.flag+"=false")
	case row.form == formJoined:
		if items := row.items(v); len(items) > 0 {
			r.writeItem(optionRow{option: row.option, key: row.key, flag: row.flag}, strings.Join(items, " "))
		}
	default:
		for _, item := range row.items(v) {
			// Templates leave empty items where a condition was false, and an empty key would clear those before it.
			if item != "" || v == "" {
				r.writeItem(row, item)
			}
		}
	}
}

func (r *renderer) writeItem(row optionRow, item string) {
	flag := strings.TrimPrefix(row.flag, "--")
	r.flags[flag] = append(r.flags[flag], item)
	text := r.escape(row, item)
	switch {
	case row.key == "", row.form == formWhole && !fitsWholeValue(text), row.form == formFields && !isBareWord(text):
		r.podmanArgs(row, row.flag, item)
		return
	case row.form == formPairs && !strings.Contains(text, `\`) && !strings.ContainsFunc(text, unicode.IsControl):
		text = shellwords.Quote(text)
	case row.form == formPairs, row.form == formWords:
		text = quoteWord(text)
	}
	r.ours = append(r.ours, row.key+"="+text)
}

func (r *renderer) podmanArgs(row optionRow, words ...string) {
	r.ours = append(r.ours, "PodmanArgs="+r.words(row, words))
}

func (r *renderer) words(row optionRow, words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = quoteWord(r.escape(row, word))
	}
	return strings.Join(quoted, " ")
}

func (r *renderer) escape(row optionRow, text string) string {
	if strings.Contains(text, "\x00") || !utf8.ValidString(text) {
		r.err = fmt.Errorf("%s holds a NUL byte or text that is not UTF-8, which a Quadlet file cannot carry", row.option)
	}
	switch {
	case r.asPeer:
		return expandAll.escape(text)
	case !row.freeText:
		return expandInPaths.escape(text)
	case strings.Contains(r.filename, "@"):
		return expandInstance.escape(text)
	}
	return expandNothing.escape(text)
}

func (r *renderer) writePeers(row optionRow, v any) {
	if v == nil || row.peerLine == peerOmits || (row.key == "" && isZeroValue(v)) {
		return
	}
	items, format := row.items(v), row.key+"=%s"
	switch typed := v.(type) {
	case bool:
		if row.key != "" {
			items = []string{fmt.Sprint(typed)}
		} else if !strings.Contains(row.peerLine, "%s") {
			r.peers = append(r.peers, cmp.Or(row.peerLine, "PodmanArgs="+row.flag))
			return
		}
	case *value.Dict:
		if typed.Len() == 0 {
			r.peers = append(r.peers, row.key+"={}")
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
		r.peers = append(r.peers, fmt.Sprintf(cmp.Or(row.peerLine, format), item))
	}
}

// items returns a value as the flag's arguments.
func (row optionRow) items(v any) (items []string) {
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

// flagRows makes rows for options that go in PodmanArgs under their own names.
func flagRows(names string) (rows []optionRow) {
	for name := range strings.FieldsSeq(names) {
		rows = append(rows, optionRow{option: name})
	}
	return rows
}

func debugRow() optionRow {
	return optionRow{option: "debug", write: func(r *renderer, row optionRow) {
		if r.args.Bool(row.option) {
			r.writeLogLevel("debug")
		}
	}}
}

// writeLogLevel falls back on PodmanArgs, since Podman takes this global flag after the subcommand too.
func (r *renderer) writeLogLevel(level string) {
	key := "GlobalArgs"
	if r.lacks(key) {
		key = "PodmanArgs"
	}
	r.ours, r.peers = append(r.ours, key+"=--log-level "+level), append(r.peers, "GlobalArgs=--log-level "+level)
}
