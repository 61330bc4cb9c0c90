package configfiles

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"gopack/internal/converge"
	"gopack/internal/host/fileattr"
	"gopack/internal/module"
	"gopack/internal/module/conffile"
	"gopack/internal/module/fileoption"
	"gopack/internal/option"
	"gopack/internal/rollout/file"
)

// INIFile stands in for community.general.ini_file.
var INIFile = &module.Module{
	Name: "ini_file", Peers: []string{"community.general.ini_file"}, InterpreterOnly: true,
	Summary:     "Set or remove an option or a section of an INI file",
	Description: []string{"The rest of the file keeps its comments, order, line ends and byte order mark."},
	Options: fileoption.WithOptions(option.Table{
		{Name: "path", Aliases: []string{"dest"}, Type: option.Path, Required: true, Doc: "The file."},
		{Name: "section", Doc: "The section. Unset, it is the part before the first section."},
		{Name: "section_has_values", Type: option.List, Elements: option.Dict, Rules: []option.Rule{option.Exclusive("value", "values")},
			Doc: "Of several sections with one name, take the first that has all of these. A new section gets them.",
			Options: option.Table{
				{Name: "option", Required: true, Doc: "An option that the section must have."},
				{Name: "value", Doc: "Its value."},
				{Name: "values", Type: option.List, Elements: option.Str, Doc: "Values, of which it must have one."},
			}},
		{Name: "option", Doc: "The option. Unset, the task is about the whole section."},
		{Name: "value", Doc: "The option's value."},
		{Name: "values", Type: option.List, Elements: option.Str, Doc: "Several values, each on a line of its own."},
		{Name: "state", Default: "present", Choices: []string{"absent", "present"}, Doc: "Whether the file has the option or the section."},
		{Name: "exclusive", Type: option.Bool, Default: true, Doc: "Replace or remove the option's lines that have other values."},
		{Name: "allow_no_value", Type: option.Bool, Default: false, Doc: "Allow an option that is only a name."},
		{Name: "modify_inactive_option", Type: option.Bool, Default: true, Doc: "Treat a line of the option that is commented out as one to replace."},
		{Name: "no_extra_spaces", Type: option.Bool, Default: false, Doc: "Write no spaces around the `=`."},
		{Name: "ignore_spaces", Type: option.Bool, Default: false, Doc: "Leave a line alone if only its spaces differ."},
		{Name: "create", Type: option.Bool, Default: true, Doc: "Create the file, and its folders, if it is missing."},
		{Name: "follow", Type: option.Bool, Default: false, Doc: "If the file is a symbolic link, edit its target and do not replace the link."},
		fileoption.Backup,
	}),
	Rules: []option.Rule{option.Exclusive("value", "values")},
	Examples: `
- name: Keep the journal small
  community.general.ini_file:
    path: /etc/systemd/journald.conf
    section: Journal
    option: SystemMaxUse
    value: 200M
    no_extra_spaces: true
`,
	Returns: fileoption.WithReturns([]module.Return{
		{Name: "path", Type: option.Str, Doc: "The file."},
		{Name: "msg", Type: option.Str, Doc: "What was done."},
		fileoption.BackupFile,
	}),
	Logic: module.Converges(editINI),
}

// iniOption is an option with its values. Validate moves Value into Values.
type iniOption struct {
	Option string
	Value  *string
	Values []string
}

type iniTask struct {
	fileoption.Options
	iniOption
	Path, Section, State                          string
	SectionHasValues                              []iniOption
	Exclusive, AllowNoValue, ModifyInactiveOption bool
	NoExtraSpaces, IgnoreSpaces                   bool
	Create, Follow, Backup                        bool
}

func (t *iniTask) Validate() error {
	if t.State == "present" && !t.AllowNoValue && t.Value == nil && len(t.Values) == 0 {
		return errors.New("Parameter 'value(s)' must be defined if state=present and allow_no_value=False.") //nolint:staticcheck // The peer's wording.
	}
	errs := []error{conffile.OneLine(map[string]*string{"section": &t.Section}), t.normalize()}
	for i := range t.SectionHasValues {
		errs = append(errs, t.SectionHasValues[i].normalize())
	}
	return errors.Join(errs...)
}

func (o *iniOption) normalize() error {
	given := o.Values
	if o.Value != nil {
		given = []string{*o.Value}
	}
	o.Values = nil
	for _, text := range given {
		if err := conffile.OneLine(map[string]*string{"the value of " + o.Option: &text}); err != nil {
			return err
		}
		if !slices.Contains(o.Values, text) {
			o.Values = append(o.Values, text)
		}
	}
	if strings.HasPrefix(o.Option, "[") {
		return fmt.Errorf("the option %s would be read as the start of a section", o.Option)
	}
	return conffile.OneLine(map[string]*string{"option": &o.Option})
}

func editINI(call *module.Call, t *iniTask) (err error) {
	if !t.Create && !fileattr.Exists(t.Path) {
		call.Result["rc"] = 257
		return fmt.Errorf("Destination %s does not exist!", t.Path) //nolint:staticcheck // The peer's wording.
	}
	var how file.File
	if how.Attributes, err = t.Wanted(call); err != nil {
		return err
	}
	if t.Backup {
		how.OnBackup = func(name string) { call.Result["backup_file"] = name }
	}
	resource := file.Resource(fileattr.Follow(t.Path), func() (*converge.Change, error) {
		conf, err := conffile.Read(t.Path)
		if err != nil {
			return nil, err
		}
		if call.Result["msg"], err = t.edit(conf); err != nil {
			return nil, err
		}
		if !t.Follow && conf.Old.Path != t.Path {
			// The file that replaces the link is no more open than its target was.
			conf.Old.Path, how.Perm = t.Path, conf.Old.Mode.Perm()
		}
		return conf.Plan(call.Host, how)
	})
	if !fileattr.Exists(t.Path) {
		resource.LockDirPerm = 0o777
	}
	_, err = call.Converge(resource)
	call.Result["path"] = t.Path
	fileoption.Describe(call.Host, call.Result, t.Path)
	return err
}
