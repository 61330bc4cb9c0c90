package option

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"gopack/internal/value"
)

// Read returns the arguments as a struct.
//
// A field takes the option whose name is the same apart from case and underscores, so DNSServers takes dns_servers.
// A tag such as `option:"_uses_shell"` names the option instead. Unexported fields are left alone, and the fields
// of an embedded struct count as the outer struct's own. A pointer stays nil if the option is unset, and so does a
// slice. Suboptions go into a struct, a number of seconds into a time.Duration, and a mapping into a *value.Dict.
//
// If *T has the method Validate() error, Read calls it. It checks what can be checked without looking at the host.
func Read[T any](args Args) (*T, error) {
	options := new(T)
	args.bind(reflect.ValueOf(options).Elem())
	if validator, has := any(options).(interface{ Validate() error }); has {
		return options, validator.Validate()
	}
	return options, nil
}

func (a Args) bind(target reflect.Value) {
	byKey := make(map[string]any, len(a.values))
	for name, v := range a.values {
		if v != nil {
			byKey[keyOf(name)] = v
		}
	}
	for key, field := range fieldsOf(target.Type()) {
		if v := byKey[key]; v != nil {
			assign(target.FieldByIndex(field.Index), v)
		}
	}
}

func keyOf(name string) string {
	return strings.ToLower(strings.ReplaceAll(strings.ReplaceAll(name, "_", ""), "-", ""))
}

func fieldsOf(structure reflect.Type) map[string]reflect.StructField {
	fields := map[string]reflect.StructField{}
	for _, field := range reflect.VisibleFields(structure) {
		if name, tagged := field.Tag.Lookup("option"); tagged {
			fields[keyOf(name)] = field
		} else if field.IsExported() && !field.Anonymous {
			fields[keyOf(field.Name)] = field
		}
	}
	return fields
}

var (
	durationType = reflect.TypeFor[time.Duration]()
	dictType     = reflect.TypeFor[*value.Dict]()
)

func assign(field reflect.Value, v any) {
	switch kind := field.Kind(); {
	case v == nil:
	case field.Type() == durationType:
		seconds, _ := toFloat(v)
		// About thirty years, so that a sum of durations cannot overflow.
		const longest = 1e9
		field.SetInt(int64(max(min(seconds, longest), -longest) * float64(time.Second)))
	case kind == reflect.Interface || field.Type() == dictType:
		field.Set(reflect.ValueOf(v))
	case kind == reflect.Pointer:
		field.Set(reflect.New(field.Type().Elem()))
		assign(field.Elem(), v)
	case kind == reflect.Slice:
		list := v.([]any)
		field.Set(reflect.MakeSlice(field.Type(), len(list), len(list)))
		for i, item := range list {
			assign(field.Index(i), item)
		}
	case kind == reflect.Struct:
		v.(Args).bind(field)
	default:
		field.Set(reflect.ValueOf(v).Convert(field.Type()))
	}
}

// Mismatches lists how a struct for Read disagrees with the table: a field with no option or of the wrong
// type, or an option that has no field and is not Forwarded, and so would be accepted and ignored.
func (t Table) Mismatches(structure reflect.Type) (mismatches []string) {
	fields := fieldsOf(structure)
	for i := range t {
		row := &t[i]
		field, found := fields[keyOf(row.Name)]
		delete(fields, keyOf(row.Name))
		if found {
			mismatches = append(mismatches, row.mismatches(row.Kind(), field.Type)...)
		} else if !row.Forwarded {
			mismatches = append(mismatches, row.Name+" has no field")
		}
	}
	for _, field := range fields {
		mismatches = append(mismatches, "the field "+field.Name+" has no option")
	}
	slices.Sort(mismatches)
	return mismatches
}

func (o *Option) mismatches(kind Type, field reflect.Type) (mismatches []string) {
	var fits bool
	switch {
	case field.Kind() == reflect.Interface:
		fits = true
	case field == dictType:
		fits = kind == Dict && o.Options == nil
	case field == durationType:
		fits = kind == Int || kind == Float
	case field.Kind() == reflect.Pointer:
		return o.mismatches(kind, field.Elem())
	case field.Kind() == reflect.Slice && kind == List:
		return o.mismatches(o.Elements, field.Elem())
	case field.Kind() == reflect.Struct && kind == Dict:
		for _, mismatch := range o.Options.Mismatches(field) {
			mismatches = append(mismatches, "in "+o.Name+", "+mismatch)
		}
		return mismatches
	default:
		kinds := map[Type][]reflect.Kind{
			Str: {reflect.String}, Path: {reflect.String}, Bool: {reflect.Bool}, Int: {reflect.Int, reflect.Int64}, Float: {reflect.Float64},
		}
		fits = slices.Contains(kinds[kind], field.Kind())
	}
	if !fits {
		return []string{fmt.Sprintf("%s is of type %s, which %s cannot hold", o.Name, kind, field)}
	}
	return nil
}
