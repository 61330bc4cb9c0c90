package files

import (
	"cmp"
	"fmt"
	"time"

	"golang.org/x/sys/unix"

	"gopack/internal/host/fileattr"
)

// wantedTime is a time that a task asks for. Its zero value preserves the file's.
type wantedTime struct {
	now bool
	at  *time.Time
}

// times is in the order of utimensat: access, then modification.
type times [2]wantedTime

func (t *fileTask) wantedTimes() (wanted times, err error) {
	formats, names := [...]string{t.AccessTimeFormat, t.ModificationTimeFormat}, [...]string{"access_time", "modification_time"}
	for i, text := range []*string{t.AccessTime, t.ModificationTime} {
		switch {
		case text == nil:
			wanted[i].now = t.State == "touch"
		case *text == "now":
			wanted[i].now = true
		case *text != "preserve":
			at, err := strptime(*text, formats[i], time.Local)
			if err != nil {
				return wanted, fmt.Errorf("cannot read %s %s using format %s: %w", names[i], *text, formats[i], err)
			}
			wanted[i].at = &at
		}
	}
	return wanted, nil
}

// compare adds the times that differ to difference. It returns the two values to set, or nil if neither differs.
func (wanted times) compare(now time.Time, path string, difference fileattr.Difference) (toSet []unix.Timespec, err error) {
	if wanted == (times{}) {
		return nil, nil
	}
	var status unix.Stat_t
	if err := unix.Lstat(path, &status); err != nil {
		return nil, fmt.Errorf("cannot read the times of %s: %w", path, err)
	}
	values := []unix.Timespec{status.Atim, status.Mtim}
	for i, key := range []string{"atime", "mtime"} {
		before := values[i]
		if wanted[i] != (wantedTime{}) {
			if values[i], err = unix.TimeToTimespec(*cmp.Or(wanted[i].at, &now)); err != nil {
				return nil, fmt.Errorf("this host cannot store the %s asked for: %w", key, err)
			}
		}
		if values[i] != before {
			difference.Add(key, seconds(before), seconds(values[i]))
			toSet = values
		}
	}
	return toSet, nil
}

// apply sets the times that differ, and adds them to difference.
func (wanted times) apply(now time.Time, path string, difference fileattr.Difference) error {
	values, err := wanted.compare(now, path, difference)
	if values == nil {
		return err
	}
	if wanted[0].now && wanted[1].now {
		// This form needs only the right to write, not ownership.
		values = nil
	}
	if err := unix.UtimesNanoAt(unix.AT_FDCWD, path, values, unix.AT_SYMLINK_NOFOLLOW); err != nil {
		return fmt.Errorf("error while updating modification or access time of %s: %w", path, err)
	}
	return nil
}
