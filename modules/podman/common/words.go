package common

import (
	"slices"
	"strings"

	"gopack/internal/engine/podman"
	"gopack/internal/option"
	"gopack/internal/value"
)

// Texts returns a mapping's values as text. The result is never nil.
func Texts(dict *value.Dict) map[string]string {
	texts := map[string]string{}
	for key, item := range dict.All() {
		texts[key] = value.Str(item)
	}
	return texts
}

// Pairs returns a mapping as sorted KEY=VALUE items.
func Pairs(texts map[string]string) []string {
	pairs := []string{}
	for key, text := range texts {
		pairs = append(pairs, key+"="+text)
	}
	slices.Sort(pairs)
	return pairs
}

// EachWithFlag puts the flag before each of the values.
func EachWithFlag(flag string, values ...string) (args []string) {
	for _, text := range values {
		args = append(args, flag, text)
	}
	return args
}

// TextFlag returns the flag and its value, or nothing if the value is empty.
func TextFlag(flag, text string) []string {
	if text == "" {
		return nil
	}
	return []string{flag, text}
}

// PasswordsInArguments is the SecretsIn of an option that holds further arguments for Podman.
func PasswordsInArguments(given any) []string {
	if text, isText := given.(string); isText {
		// A list may be written as text with commas.
		return append(podman.PasswordsIn([]string{text}), podman.PasswordsIn(strings.Split(text, ","))...)
	}
	return podman.PasswordsIn(option.Texts(given))
}
