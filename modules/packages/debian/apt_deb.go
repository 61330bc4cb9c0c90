package debian

import (
	"fmt"
	"slices"
	"strings"

	"gopack/modules/packages/manager"
)

// installFiles installs the files of `deb`. apt-get does that, so nothing changes unless their dependencies can be had.
func (t *aptTask) installFiles() error {
	var downloads manager.Downloads
	defer downloads.Remove()
	sources := []string{t.Deb}
	if !manager.IsURL(t.Deb) {
		sources = strings.Split(t.Deb, ",")
	}
	var paths, replaced []string
	for _, source := range sources {
		path, fields, err := t.openDeb(&downloads, source)
		if err != nil {
			return fmt.Errorf("Unable to install package: %w", err) //nolint:staticcheck // The builtin's words.
		}
		have := t.db.Packages[t.db.aptName(fields["Package"]+":"+fields["Architecture"])]
		switch order := compareVersions(have.Version, fields["Version"]); {
		case have.Installed() && order == 0:
			continue
		case have.HasFiles() && order > 0 && !t.AllowDowngrade && !t.Force:
			return fmt.Errorf("A later version is already installed: %s %s. Set allow_downgrade to replace it", have.Name, have.Version) //nolint:staticcheck // The builtin's words.
		}
		// A file replaces its own package even on hold, as it does with dpkg.
		t.AllowChangeHeldPackages = t.AllowChangeHeldPackages || have.Selection == "hold"
		paths, replaced = append(paths, path), append(replaced, namesIn(fields["Replaces"])...)
	}
	if len(paths) == 0 {
		t.call.Result["stdout"], t.call.Result["stderr"] = "", ""
		return nil
	}
	if err := t.needLists(); err != nil {
		t.call.Warn("%v", err) // The file may well need nothing from a repository.
	}
	if t.InstallRecommends == nil {
		t.InstallRecommends = new(false)
	}
	if t.Force {
		t.DpkgOptions += ",force-all"
	}
	argv := t.aptGet([]string{"install"}, paths...)
	if err := t.checkRemovals(argv, replaced); err != nil && !t.Force {
		return err
	} else if err != nil {
		argv = slices.Concat([]string{"dpkg"}, t.dpkgFlags(), []string{"--install"}, paths)
	}
	return t.transact(argv[0]+" install", argv)
}

func (t *aptTask) openDeb(downloads *manager.Downloads, source string) (path string, fields map[string]string, err error) {
	if path = t.host.Abs(source); manager.IsURL(source) || !strings.HasSuffix(source, ".deb") {
		if path, err = downloads.Get(t.host, source, ".deb", true); err != nil {
			return "", nil, err
		}
	}
	output, err := manager.Query(t.host, "dpkg-deb", "--field", path, "Package", "Version", "Architecture", "Replaces")
	return path, fieldsOf(output.Stdout), err
}

// checkRemovals fails if apt-get cannot install the files, or would make room by removing a package that they do not replace.
func (t *aptTask) checkRemovals(argv, replaced []string) error {
	output, err := manager.Query(t.host, slices.Insert(slices.Clone(argv), 1, "--simulate")...)
	if err != nil {
		if strings.Contains(output.Stdout+output.Stderr, "Depends:") {
			return fmt.Errorf("Dependency is not satisfiable: %s", reason(output)) //nolint:staticcheck // The builtin's words.
		}
		return t.explain("apt-get install", output, err)
	}
	for line := range strings.Lines(output.Stdout) {
		if words := strings.Fields(line); len(words) > 1 && words[0] == "Remv" && !slices.Contains(replaced, words[1]) {
			return fmt.Errorf("Conflicts with the installed package '%s'. Remove that first", words[1]) //nolint:staticcheck // The builtin's words.
		}
	}
	return nil
}
