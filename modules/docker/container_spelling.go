package docker

import (
	"cmp"
	"maps"
	"path"
	"strings"

	"github.com/tidwall/gjson"
)

// These give values that mean the same one spelling. Each is applied to both sides of a comparison.

func splitAt(separator string) func(gjson.Result) (string, string) {
	return func(item gjson.Result) (string, string) {
		key, rest, _ := strings.Cut(item.Str, separator)
		return key, rest
	}
}

func keyedBy(key string) func(gjson.Result) (string, string) {
	return func(item gjson.Result) (string, string) { return item.Get(key).Str, plain(item) }
}

func splitCapability(item gjson.Result) (string, string) {
	return strings.TrimPrefix(strings.ToUpper(item.Str), "CAP_"), ""
}

// splitLink reads `db`, `db:alias`, and the daemon's `/db:/web/alias`.
func splitLink(item gjson.Result) (string, string) {
	name, alias, _ := strings.Cut(item.Str, ":")
	return path.Base(cmp.Or(alias, name)), path.Base(name)
}

// securityEntries reads the old `name:value` as `name=value`.
func securityEntries(found gjson.Result) entries {
	return setOf(func(item gjson.Result) (string, string) {
		setting := item.Str
		if !strings.Contains(setting, "=") {
			setting = strings.Replace(setting, ":", "=", 1)
		}
		return strings.TrimSuffix(setting, "=true"), ""
	})(found)
}

// healthEntries takes no check as one that is turned off.
func healthEntries(found gjson.Result) entries {
	result := mapping(found)
	maps.DeleteFunc(result, func(_, item string) bool { return item == "" })
	if !found.IsObject() {
		result["Test"] = `["NONE"]`
	}
	return result
}

func spellEntrypoint(found gjson.Result) string { return unless(`[""]`, plain(found)) }

func spellNetworkMode(found gjson.Result) string {
	return unless("default", unless("bridge", found.Str))
}

func spellRestartPolicy(found gjson.Result) string { return unless("no", found.Str) }

func spellShmSize(found gjson.Result) string { return unless("67108864", plain(found)) }

func spellPath(found gjson.Result) string { return unless(".", path.Clean(found.Str)) }

func spellMAC(found gjson.Result) string { return plainMAC(found.Str) }

func spellSignal(found gjson.Result) string {
	return unless("TERM", strings.TrimPrefix(strings.ToUpper(found.Str), "SIG"))
}

// spellWithZero is for numbers whose 0 is not the same as unset.
func spellWithZero(found gjson.Result) string { return found.String() }

func spellPositive(found gjson.Result) string {
	if found.Int() <= 0 {
		return ""
	}
	return found.Raw
}

// spellAddresses is for a list of IP addresses, which the daemon respells since API 1.52.
func spellAddresses(found gjson.Result) string {
	addresses := stringsOf(found)
	for i, address := range addresses {
		addresses[i] = plainAddress(address)
	}
	return plain(asJSON(addresses))
}

// unless spells Docker's default as unset.
func unless(byDefault, spelt string) string {
	if spelt == byDefault {
		return ""
	}
	return spelt
}
