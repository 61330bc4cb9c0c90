package files

import (
	"fmt"
	"time"

	"golang.org/x/sys/unix"

	"gopack/internal/host/fileattr"
	"gopack/internal/option"
)

// stamp is a time that a task asks for. Its zero value preserves the file's.
type stamp struct {
	now bool
	at  *time.Time
}

// times is in the order of utimensat: access, then modification.
type times [2]stamp

func wantedTimes(args option.Args, state string) (wanted times, err error) {
	for i, name := range []string{"access_time", "modification_time"} {
		switch text, format := args.String(name), args.String(name+"_format"); {
		case text == "now" || (!args.Has(name) && state == "touch"):
			wanted[i].now = true
		case args.Has(name) && text != "preserve":
			at, err := strptime(text, format, time.Local)
			if err != nil {
				return wanted, fmt.Errorf("cannot read %s %s using format %s: %w", name, text, format, err)
			}
			wanted[i].at = &at
		}
	}
	return wanted, nil
}

// settle adds the times that differ to difference and, if apply is set, corrects them.
func (wanted times) settle(path string, apply bool, difference fileattr.Difference) (err error) {
	if wanted == (times{}) {
		return nil
	}
	var status unix.Stat_t
	if err := unix.Lstat(path, &status); err != nil {
		return fmt.Errorf("cannot read the times of %s: %w", path, err)
	}
	values, differs := []unix.Timespec{status.Atim, status.Mtim}, false
	for i, key := range []string{"atime", "mtime"} {
		before := values[i]
		if wanted[i].now {
			values[i], err = unix.TimeToTimespec(time.Now())
		} else if wanted[i].at != nil {
			values[i], err = unix.TimeToTimespec(*wanted[i].at)
		}
		if err != nil {
			return fmt.Errorf("this host cannot store the %s asked for: %w", key, err)
		}
		if values[i] != before {
			difference.Add(key, seconds(before), seconds(values[i]))
			differs = true
		}
	}
	if !apply || !differs {
		return nil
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
