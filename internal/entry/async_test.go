package entry

import (
	"os"
	"reflect"
	"strings"
	"testing"
)

func TestReadsBothFormsOfTheAsyncCommand(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("script", []byte("#!/usr/bin/env python3\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, row := range []struct {
		args, module, argv string
		keep               bool
	}{
		{"j1 10 script _", "script", "/usr/bin/env python3 script", false},
		{"j1 10 binary args -preserve_tmp", "binary", "binary args", true},
		{"j1 10 false script /opt/gopack script", "script", "/opt/gopack script", false},
		{"j1 10 true binary binary args", "binary", "binary args", true},
	} {
		want := asyncCommand{id: "j1", limit: "10", modulePath: row.module, argv: strings.Fields(row.argv), keepFolder: row.keep}
		if got, err := parseAsyncCommand(strings.Fields(row.args)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", row.args, got, err)
		}
	}
	for _, args := range []string{"", "j1 10 script", "j1 10 false script"} {
		if got, err := parseAsyncCommand(strings.Fields(args)); err == nil {
			t.Errorf("%q: got %+v", args, got)
		}
	}
}
