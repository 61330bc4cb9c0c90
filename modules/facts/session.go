package facts

import (
	"cmp"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"
)

func userFacts(g *gatherer) facts {
	name := cmp.Or(g.Getenv("LOGNAME"), g.Getenv("USER"), g.Getenv("LNAME"), g.Getenv("USERNAME"))
	found := facts{
		"real_user_id": os.Getuid(), "effective_user_id": g.UID,
		"real_group_id": os.Getgid(), "effective_group_id": os.Getegid(),
	}
	user, err := g.UserByName(name)
	if name == "" || err != nil {
		user, err = g.UserByID(os.Getuid())
	}
	if err == nil {
		found["user_id"], found["user_uid"], found["user_gid"] = cmp.Or(name, user.Name), user.UID, user.GID
		found["user_gecos"], found["user_dir"], found["user_shell"] = user.Comment, user.Home, user.Shell
	}
	return found
}

func environmentFacts(g *gatherer) facts {
	env := map[string]string{}
	for _, entry := range g.Env {
		name, text, _ := strings.Cut(entry, "=")
		env[name] = text
	}
	return facts{"env": env}
}

func dateTimeFacts(g *gatherer) facts { return facts{"date_time": describeTime(g.Now())} }

func describeTime(now time.Time) map[string]string {
	epoch := strconv.FormatInt(now.Unix(), 10)
	sinceMonday := (int(now.Weekday()) + 6) % 7
	summerZone := now.Format("MST")
	for _, month := range []time.Month{time.January, time.July} {
		if then := time.Date(now.Year(), month, 1, 0, 0, 0, 0, now.Location()); then.IsDST() {
			summerZone = then.Format("MST")
		}
	}
	return map[string]string{
		"year": now.Format("2006"), "month": now.Format("01"), "day": now.Format("02"),
		"hour": now.Format("15"), "minute": now.Format("04"), "second": now.Format("05"),
		"weekday": now.Weekday().String(), "weekday_number": strconv.Itoa(int(now.Weekday())),
		// Week 1 starts on the year's first Monday.
		"weeknumber": fmt.Sprintf("%02d", (now.YearDay()+6-sinceMonday)/7),
		"epoch":      epoch, "epoch_int": epoch, "date": now.Format(time.DateOnly), "time": now.Format(time.TimeOnly),
		"iso8601":             now.UTC().Format("2006-01-02T15:04:05Z"),
		"iso8601_micro":       now.UTC().Format("2006-01-02T15:04:05.000000Z"),
		"iso8601_basic":       strings.Replace(now.Format("20060102T150405.000000"), ".", "", 1),
		"iso8601_basic_short": now.Format("20060102T150405"),
		"tz":                  now.Format("MST"), "tz_dst": summerZone, "tz_offset": now.Format("-0700"),
	}
}
