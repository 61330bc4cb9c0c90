package module

import (
	"errors"
	"slices"
	"strings"
)

// shortestRedacted keeps a value such as `1` or `on` from spoiling a whole log.
const shortestRedacted = 4

// Redact masks values that may be secret in one text, such as a program's output. Unlike Call.Hide, it leaves the rest
// of the result alone, where a harmless value may be part of a name or an ID.
func Redact(text string, secrets []string) string {
	var spellings []string
	for _, secret := range secrets {
		spellings = append(append(spellings, secret), strings.Split(secret, "\n")...)
	}
	spellings = slices.DeleteFunc(spellings, func(secret string) bool { return len(strings.TrimSpace(secret)) < shortestRedacted })
	slices.SortFunc(spellings, func(a, b string) int { return len(b) - len(a) })
	var pairs []string
	for _, secret := range spellings {
		pairs = append(pairs, strings.TrimSpace(secret), Masked)
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

// RedactError is Redact for the message of an error, which may be nil.
func RedactError(err error, secrets []string) error {
	if err == nil {
		return nil
	}
	if message := Redact(err.Error(), secrets); message != err.Error() {
		return errors.New(message)
	}
	return err
}
