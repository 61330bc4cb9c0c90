package module

import (
	"fmt"
	"strings"
	"time"
	"unicode"
)

// ProgressPrefix begins each line of progress. plugins/plugin_utils/resident/channel.py looks for it.
const ProgressPrefix = "gopack-progress "

const (
	firstProgress   = 5 * time.Second
	progressPeriod  = 10 * time.Second
	longestProgress = 200
)

// showProgress writes a line now and then, until stop is called.
func (c *Call) showProgress() (stop func()) {
	if c.Progress == nil || c.NoLog {
		return func() {}
	}
	began, done := c.Host.Now(), make(chan struct{})
	go func() {
		for wait := firstProgress; ; wait = progressPeriod {
			select {
			case <-done:
				return
			case <-time.After(wait):
				fmt.Fprintln(c.Progress, ProgressPrefix+c.progressLine(c.Host.Since(began)))
			}
		}
	}()
	// The channel has no buffer, so no line is being written once this returns.
	return func() { done <- struct{}{} }
}

func (c *Call) progressLine(elapsed time.Duration) string {
	line := fmt.Sprintf("%s, %s", c.Name[strings.LastIndex(c.Name, ".")+1:], elapsed.Round(time.Second))
	doing := c.forLog(c.Host.Doing())
	if doing == "" {
		doing = "still at work"
	}
	shown := []rune(strings.Join(strings.FieldsFunc(doing, func(r rune) bool { return !unicode.IsPrint(r) }), " "))
	return line + ": " + string(shown[:min(len(shown), longestProgress)])
}
