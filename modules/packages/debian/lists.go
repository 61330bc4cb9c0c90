package debian

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"time"

	"gopack/internal/host"
	"gopack/internal/option"
	"gopack/internal/python/shellwords"
	"gopack/modules/packages/manager"
)

// aptPaths is where apt's configuration puts its files.
type aptPaths struct{ lists, archives, marks, sourceList, sourceParts string }

func readPaths(h *host.Host) (aptPaths, error) {
	output, err := manager.Query(h, "apt-config", "shell", "lists", "Dir::State::lists/d", "archives", "Dir::Cache::archives/d",
		"marks", "Dir::State::extended_states/f", "list", "Dir::Etc::sourcelist/f", "parts", "Dir::Etc::sourceparts/d")
	if err != nil {
		return aptPaths{}, fmt.Errorf("cannot read apt's configuration: %w", err)
	}
	settings, err := shellwords.Split(output.Stdout)
	found := map[string]string{}
	for _, setting := range settings {
		name, path, _ := strings.Cut(setting, "=")
		found[name] = h.Path(filepath.Clean(path))
	}
	return aptPaths{found["lists"], found["archives"], found["marks"], found["list"], found["parts"]}, err
}

// stamp returns the file whose time tells when the lists were last updated. Only some hosts have a hook that keeps the first.
func (p aptPaths) stamp(h *host.Host) (string, time.Time) {
	for _, path := range []string{h.Path("/var/lib/apt/periodic/update-success-stamp"), p.lists} {
		if info, err := os.Stat(path); err == nil {
			return path, info.ModTime()
		}
	}
	return "", time.Unix(0, 0)
}

// listFiles returns the size and time of each list. apt gives a list the time that it has on the server.
func (p aptPaths) listFiles() map[string][2]int64 {
	files := map[string][2]int64{}
	entries, _ := os.ReadDir(p.lists)
	for _, entry := range entries {
		if info, err := os.Stat(filepath.Join(p.lists, entry.Name())); err == nil && !info.IsDir() && entry.Name() != "lock" {
			files[entry.Name()] = [2]int64{info.Size(), info.ModTime().Unix()}
		}
	}
	return files
}

// Retries is embedded in the options of a module that updates apt's lists.
type Retries struct {
	UpdateCacheRetries       int
	UpdateCacheRetryMaxDelay time.Duration
}

var retryOptions = option.Table{
	{Name: "update_cache_retries", Type: option.Int, Default: 5, Doc: "How often to try updating the lists."},
	{Name: "update_cache_retry_max_delay", Type: option.Int, Default: 12, Doc: "The longest wait between two tries, in seconds. The first is one second, and each doubles."},
}

var lockHeld = []string{"Could not get lock"}

// lockError returns the error for a run of apt-get that did not get its lock, or nil. Plays match its first words.
func lockError(h *host.Host, output host.Output) error {
	if !manager.Mentions(output.Stderr, "Could not get lock", "Could not open lock file") {
		return nil
	}
	advice := ""
	if h.UID != 0 {
		advice = "\nThe task may need `become: true`."
	}
	return errors.New("Failed to lock apt for exclusive operation: " + output.Reason() + advice) //nolint:staticcheck // The builtin's words.
}

// update fetches the lists, and reports whether they differ from the old ones.
func (r Retries) update(h *host.Host, paths aptPaths, lockTimeout time.Duration) (changed bool, err error) {
	before := paths.listFiles()
	for try, delay := 1, time.Second; ; try++ {
		output, err := manager.ChangeWhenFree(h, lockTimeout, lockHeld, "apt-get", "-q", "update")
		// apt-get only warns of a server that it cannot reach.
		if err == nil && !strings.Contains(output.Stderr, "Some index files failed to download") {
			break
		} else if !manager.Exited(err) {
			return false, err
		} else if err := lockError(h, output); err != nil {
			return false, err
		} else if try >= r.UpdateCacheRetries || manager.Mentions(output.Stderr, "The list of sources could not be read") {
			return false, fmt.Errorf("Failed to update apt cache after %d retries: %s", try, output.Reason()) //nolint:staticcheck // The builtin's words.
		}
		delay = min(delay, r.UpdateCacheRetryMaxDelay)
		h.Sleep(delay)
		delay *= 2
	}
	// apt touches nothing when the lists were current, and cache_valid_time would then never hold.
	if stamp, _ := paths.stamp(h); stamp != "" {
		_ = os.Chtimes(stamp, time.Time{}, h.Now())
	}
	return !maps.Equal(before, paths.listFiles()), nil
}
