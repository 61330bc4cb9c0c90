package system

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"gopack/internal/converge"
	"gopack/internal/host"
	"gopack/internal/host/fileattr"
	"gopack/internal/module"
	"gopack/internal/module/conffile"
	"gopack/internal/option"
	"gopack/internal/rollout/file"
)

// LocaleGen stands in for community.general.locale_gen.
var LocaleGen = &module.Module{
	Name: "locale_gen", Peers: []string{"community.general.locale_gen"}, InterpreterOnly: true,
	Summary:     "Generate or remove locales",
	Description: []string{"Edits `/etc/locale.gen` and runs `locale-gen`, unless `locale -a` shows that there is no need."},
	Options: option.Table{
		{Name: "name", Type: option.List, Elements: option.Str, Required: true, Doc: "The locales, such as `en_GB.UTF-8`."},
		stateOption("Whether the host has them."),
	},
	Examples: `
- name: Generate two locales
  community.general.locale_gen:
    name: [en_GB.UTF-8, de_DE.UTF-8]
`,
	Returns: []module.Return{
		{Name: "name", Type: option.List, Doc: "The `name` option."},
		{Name: "mechanism", Type: option.Str, Doc: "Always `glibc`."},
		{Name: "ubuntu_mode", Type: option.Bool, Doc: "Always false: `/var/lib/locales` is not used."},
	},
	Logic: module.Converges(generateLocales),
}

const localeGenFile = "/etc/locale.gen"

type localeTask struct {
	Name  []string
	State string

	host *host.Host
}

func generateLocales(call *module.Call, t *localeTask) error {
	t.host = call.Host
	path := t.host.Path(localeGenFile)
	if !fileattr.Exists(path) {
		return errors.New(localeGenFile + ` is missing. Is the package "locales" installed?`)
	}
	call.Result["name"], call.Result["mechanism"], call.Result["ubuntu_mode"] = t.Name, "glibc", false
	resource := file.Resource(fileattr.Follow(path), t.plan)
	resource.Undoers = append(resource.Undoers, t.undoer())
	_, err := call.Converge(resource)
	return err
}

func (t *localeTask) plan() (*converge.Change, error) {
	present := t.State == "present"
	missing, err := t.missing()
	if err != nil || (present && len(missing) == 0) {
		return nil, err
	}
	supported := t.supported()
	unknown := slices.DeleteFunc(slices.Clone(missing), func(name string) bool { return supported[localeKey(name)] != "" })
	if len(unknown) > 0 {
		return nil, fmt.Errorf("The following locales you have entered are not available on your system: %s", strings.Join(unknown, ", ")) //nolint:staticcheck // Plays match the peer's wording.
	}
	if !present && len(missing) == len(t.Name) {
		return nil, nil
	}
	conf, err := conffile.Read(t.host.Path(localeGenFile))
	if err != nil {
		return nil, err
	}
	// locale-gen would take a carriage return for a part of the character set's name.
	conf.NewEnd = "\n"
	for _, name := range t.Name {
		if present {
			enableLocale(conf, name, supported[localeKey(name)])
		} else {
			disableLocale(conf, name)
		}
	}
	change, err := conf.Plan(t.host, file.File{Undoable: true})
	if err != nil {
		return nil, err
	}
	generate := converge.Step{Do: func() error { return t.generate(missing) }}
	if !present && !conf.Changed() {
		// A locale that the file does not name may be built in, or come from a package.
		generate.Effect = converge.MayChange
	}
	// This step is first so that it is undone last, when the old file is back.
	guard := converge.Step{Effect: converge.MayChange, Undo: t.undoer().Saving(struct{}{}), Do: func() error { return converge.ErrUnchanged }}
	change.Steps = slices.Concat([]converge.Step{guard}, change.Steps, []converge.Step{generate})
	return change, nil
}

// undoer generates the file's locales again, because locale-gen begins by removing them all.
func (t *localeTask) undoer() converge.Undoer[struct{}] {
	return converge.Undoer[struct{}]{Kind: "locales", Undo: func(struct{}) (string, error) {
		_, err := t.host.Run(changingAlone("locale-gen"))
		return "", converge.LeftChanged(err)
	}}
}

func (t *localeTask) generate(missingBefore []string) error {
	output, err := t.host.Run(changingAlone("locale-gen"))
	if err != nil {
		return err
	}
	switch missing, err := t.missing(); {
	case err != nil:
		return err
	case t.State == "present" && len(missing) > 0:
		// Debian's locale-gen exits with 0 whatever happens.
		return fmt.Errorf("locale-gen did not generate %s: %s", strings.Join(missing, ", "), output.Reason())
	case slices.Equal(missing, missingBefore):
		return converge.ErrUnchanged
	}
	return nil
}

// missing returns those of the task's locales that the host does not have.
func (t *localeTask) missing() ([]string, error) {
	output, err := t.host.Run(command("locale", "-a"))
	generated := map[string]bool{}
	for name := range strings.FieldsSeq(output.Stdout) {
		generated[localeKey(name)] = true
	}
	return slices.DeleteFunc(slices.Clone(t.Name), func(name string) bool { return generated[localeKey(name)] }), err
}

// supported returns the line for /etc/locale.gen of each locale that can be generated.
func (t *localeTask) supported() map[string]string {
	lines := map[string]string{}
	for _, path := range []string{"/usr/local/share/i18n/SUPPORTED", "/usr/share/i18n/SUPPORTED"} {
		for line := range strings.Lines(readSetting(t.host, path)) {
			if key, entry, _ := localeEntry(line); key != "" {
				lines[key] = entry
			}
		}
	}
	return lines
}

// localeKey spells a locale's character set as glibc does, so en_GB.UTF-8 becomes en_GB.utf8.
func localeKey(name string) string {
	name, modifier, _ := strings.Cut(name, "@")
	language, charset, _ := strings.Cut(name, ".")
	return language + "." + strings.ToLower(strings.ReplaceAll(charset, "-", "")) + "@" + modifier
}

// localeEntry reads a line such as `# en_GB.UTF-8 UTF-8`. The key is empty for any other line.
func localeEntry(line string) (key, entry string, enabled bool) {
	text, commented := strings.CutPrefix(strings.TrimSpace(line), "#")
	text, _, _ = strings.Cut(text, "#")
	if fields := strings.Fields(text); len(fields) == 2 {
		return localeKey(fields[0]), strings.Join(fields, " "), !commented
	}
	return "", "", false
}

func enableLocale(conf *conffile.File, name, supportedEntry string) {
	// Some files show examples at the top, so the last commented line is the one to use.
	at, wanted := -1, localeKey(name)
	for i, line := range conf.Lines {
		if key, entry, enabled := localeEntry(line.Text); key == wanted && enabled {
			return
		} else if key == wanted {
			at, supportedEntry = i, entry
		}
	}
	if at >= 0 {
		conf.Lines[at] = conffile.Line{Text: supportedEntry}
	} else if supportedEntry != "" {
		conf.Append(supportedEntry)
	}
}

func disableLocale(conf *conffile.File, name string) {
	for i, line := range conf.Lines {
		if key, _, enabled := localeEntry(line.Text); enabled && key == localeKey(name) {
			conf.Lines[i].Text = "# " + strings.TrimSpace(line.Text)
		}
	}
}
