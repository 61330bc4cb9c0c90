// Package cache keeps the binary on a host, in a file that is named by its SHA-256. Beside it is a stamp
// file, HASH.ok. The stamp's date says when the binary was last known to be undamaged and in use.
package cache

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"gopack/internal/host/safefile"
)

const (
	stampSuffix  = ".ok"
	uploadPrefix = "upload."
	day          = 24 * time.Hour
	// keepUnused is how long another version stays after its last use.
	keepUnused = 30 * day
)

// Install checks an upload against its digest, renames it into place and prunes its folder.
func Install(upload, digest string) error {
	file, err := os.Open(upload)
	if err != nil {
		return err
	}
	defer file.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return err
	}
	if actual := hex.EncodeToString(hash.Sum(nil)); actual != digest {
		return fmt.Errorf("the upload is damaged: its SHA-256 is %s, not %s", actual, digest)
	}
	dir := filepath.Dir(upload)
	target := filepath.Join(dir, digest)
	// The binary gets a very old date. Any later write then makes it newer than its stamp, which shows the damage.
	longAgo := time.Unix(1, 0)
	if err := errors.Join(file.Sync(), os.Chtimes(upload, longAgo, longAgo)); err != nil {
		return err
	}
	prune(dir, filepath.Base(upload))
	if err := os.Rename(upload, target); err != nil {
		return err
	}
	if err := os.WriteFile(target+stampSuffix, nil, 0o600); err != nil {
		return err
	}
	safefile.SyncDir(dir)
	return renew(target + stampSuffix)
}

// MarkUsed keeps a cached binary from being pruned. It writes at most once a day.
func MarkUsed(binary string) {
	if stamp, err := os.Stat(binary + stampSuffix); err == nil && time.Since(stamp.ModTime()) > day {
		_ = renew(binary + stampSuffix)
	}
}

// renew dates a stamp slightly back, because some shells compare dates in whole seconds.
func renew(stamp string) error {
	when := time.Now().Add(-time.Minute)
	return os.Chtimes(stamp, when, when)
}

// prune removes unused versions, and uploads whose shell has ended. It ignores errors, since the next install tries again.
func prune(dir, keep string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		info, err := entry.Info()
		if err != nil || entry.Name() == keep {
			continue
		}
		if pid, err := strconv.Atoi(strings.TrimPrefix(entry.Name(), uploadPrefix)); err == nil {
			if errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) {
				_ = os.Remove(path)
			}
		} else if binary, isStamp := strings.CutSuffix(path, stampSuffix); isStamp && time.Since(info.ModTime()) > keepUnused {
			_ = os.Remove(binary)
			_ = os.Remove(path)
		}
	}
}
