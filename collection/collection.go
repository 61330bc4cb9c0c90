// Package collection makes the collection's generated files from the registry: stubs, routing and reference pages.
package collection

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"gopack/internal/module"
)

// Version is the collection's version. A test holds it to galaxy.yml.
const Version = "0.2.0"

const (
	stubDir      = "plugins/modules"
	actionDir    = "plugins/action"
	referenceDir = "docs/reference"
	notice       = "Generated from the Go registry by `make generate`. Do not edit."
)

// Files returns every generated file by its path in the collection.
func Files(registry module.Registry) map[string]string {
	sorted := slices.SortedFunc(slices.Values(registry), func(a, b *module.Module) int { return strings.Compare(a.Name, b.Name) })
	files := map[string]string{
		"meta/runtime.yml":          routing(sorted),
		servedFile:                  served(sorted),
		referenceDir + "/served.md": servedPage(sorted),
	}
	for _, m := range sorted {
		files[referenceDir+"/"+m.Name+".md"] = referencePage(m)
		if !m.InterpreterOnly {
			files[stubDir+"/"+m.Name+".py"] = stub(m)
			files[actionDir+"/"+m.Name+".py"] = actionStub
		}
	}
	return files
}

// Generate writes the generated files under root, and removes those of modules that are gone.
func Generate(registry module.Registry, root string) error {
	if _, err := os.Stat(filepath.Join(root, "galaxy.yml")); err != nil {
		return errors.New(root + " is not the collection's source: it has no galaxy.yml")
	}
	for _, name := range Stored(root) {
		if err := os.Remove(filepath.Join(root, name)); err != nil {
			return err
		}
	}
	for name, content := range Files(registry) {
		path := filepath.Join(root, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
			return err
		}
	}
	return nil
}

// Stored lists the generated files that are under root now.
func Stored(root string) []string {
	var names []string
	for _, dir := range []string{stubDir, actionDir, referenceDir} {
		entries, _ := os.ReadDir(filepath.Join(root, dir))
		for _, entry := range entries {
			name := dir + "/" + entry.Name()
			if content, err := os.ReadFile(filepath.Join(root, name)); err == nil && bytes.Contains(content, []byte(notice)) {
				names = append(names, name)
			}
		}
	}
	return names
}

// toYAML encodes this package's own simple structs. Encoding those cannot fail.
func toYAML(data any) string {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := encoder.Encode(data); err != nil {
		panic(err)
	}
	return out.String()
}

func fullName(short string) string { return module.Collection + "." + short }
