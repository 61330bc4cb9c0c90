//go:build !linux

package archive

func exchange(fresh, target string) error { return exchangeInTwoSteps(fresh, target) }
