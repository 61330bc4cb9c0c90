package docker

import (
	"cmp"
	"maps"
	"net"
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// These functions give one spelling to values that mean the same. Each is applied to both sides of a comparison.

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

// healthEntries treats a missing health check like one that is turned off.
func healthEntries(found gjson.Result) entries {
	result := mapping(found)
	maps.DeleteFunc(result, func(_, item string) bool { return item == "" })
	if !found.IsObject() {
		result["Test"] = `["NONE"]`
	}
	return result
}

// withDefault is for a field in which these values mean the same as none.
func withDefault(defaults ...string) func(gjson.Result) string {
	return func(found gjson.Result) string {
		if slices.Contains(defaults, plain(found)) {
			return ""
		}
		return plain(found)
	}
}

func normalizePath(found gjson.Result) string { return unless(".", path.Clean(found.Str)) }

func normalizeMAC(found gjson.Result) string { return normalMAC(found.Str) }

// normalMAC gives a MAC address the daemon's spelling. Other text stays as it is.
func normalMAC(text string) string {
	if address, err := net.ParseMAC(text); err == nil {
		return address.String()
	}
	return text
}

func normalizeSignal(found gjson.Result) string {
	return unless("TERM", strings.TrimPrefix(strings.ToUpper(found.Str), "SIG"))
}

// normalizeWithZero is for numbers whose 0 is not the same as unset.
func normalizeWithZero(found gjson.Result) string { return found.String() }

func normalizePositive(found gjson.Result) string {
	if found.Int() <= 0 {
		return ""
	}
	return found.Raw
}

// normalizeAddresses is for a list of IP addresses, which the daemon rewrites since API 1.52.
func normalizeAddresses(found gjson.Result) string {
	addresses := stringsOf(found)
	for i, address := range addresses {
		addresses[i] = normalAddress(address)
	}
	return plain(asJSON(addresses))
}

// unless turns Docker's default into "", which stands for unset.
func unless(byDefault, text string) string {
	if text == byDefault {
		return ""
	}
	return text
}
