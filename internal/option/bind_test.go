package option

import (
	"errors"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"gopack/internal/host/hosttest"
	"gopack/internal/value"
)

type sharedOptions struct{ DNSServers []string }

type boundOptions struct {
	sharedOptions
	Port    int
	Enabled *bool
	Masked  *bool
	Timeout time.Duration
	Shell   bool `option:"_uses_shell"`
	Mounts  []struct{ Source string }
	Mode    any
}

func (o *boundOptions) Validate() error {
	if o.Port < 0 {
		return errors.New("port is negative")
	}
	return nil
}

var boundTable = Table{
	{Name: "dns_servers", Type: List, Elements: Str},
	{Name: "port", Type: Int, Default: 80},
	{Name: "enabled", Type: Bool},
	{Name: "masked", Type: Bool},
	{Name: "timeout", Type: Float},
	{Name: "_uses_shell", Type: Bool},
	{Name: "mounts", Type: List, Elements: Dict, Options: Table{{Name: "source"}}},
	{Name: "mode", Type: Raw},
	{Name: "cpus", Forwarded: true},
}

func readBound(t *testing.T, yaml string) (*boundOptions, error) {
	raw, _ := value.FromYAML([]byte(yaml))
	args, err := (&Parser{Host: hosttest.New(t).Host}).Parse(boundTable, nil, raw.(*value.Dict))
	if err != nil {
		t.Fatal(err)
	}
	return Read[boundOptions](args)
}

func TestReadFillsInAndValidatesTheStruct(t *testing.T) {
	got, err := readBound(t, "{dns_servers: 'a,b', enabled: no, timeout: 1.5, _uses_shell: true, mounts: [{source: /x}], mode: 420}")
	wanted := &boundOptions{sharedOptions{[]string{"a", "b"}}, 80, new(false), nil, 1500 * time.Millisecond, true, []struct{ Source string }{{"/x"}}, int64(420)}
	if difference := cmp.Diff(wanted, got, cmp.AllowUnexported(boundOptions{})); err != nil || difference != "" {
		t.Error(err, difference)
	}
	if _, err := readBound(t, "port: -1"); err == nil {
		t.Error("a negative port passed")
	}
}

func TestMismatches(t *testing.T) {
	if found := boundTable.Mismatches(reflect.TypeFor[boundOptions]()); found != nil {
		t.Error(found)
	}
	found := Table{boundTable[1], boundTable[2], boundTable[6]}.Mismatches(reflect.TypeFor[struct {
		Port   string
		Extra  bool
		Mounts []struct{}
	}]())
	wanted := []string{"enabled has no field", "in mounts, source has no field", "port is of type int, which string cannot hold", "the field Extra has no option"}
	if !slices.Equal(found, wanted) {
		t.Errorf("got %q", found)
	}
}
