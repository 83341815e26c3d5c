package compare

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/rootline/rootline/trace"
)

const (
	day = 24 * 60 * 60
	// clockSlack allows for times that are rounded to seconds, and for the same step falling a little earlier in one run.
	clockSlack = 2
)

// A clock bounds how far apart two times can lie if the same step of two runs read them from the clock, or computed them from it.
type clock struct {
	// old and new are when the steps ran, in seconds since 1970.
	old, new float64
	// least and most bound the new time less the old one, in seconds.
	least, most float64
	// lasted is how long the longer of the two scenarios had run, in seconds.
	lasted float64
}

// newClock returns the clock for one step of two runs, given when each run's scenario began and when its step ended. The bounds allow for a
// time that was read earlier in the run, as by a fixture that many tests share.
func newClock(old, new *trace.Recording, oldFrom, oldTo, newFrom, newTo time.Duration) clock {
	apart := new.Run.Start.Sub(old.Run.Start).Seconds()
	return clock{
		old: float64(old.Run.Start.Add(oldTo).Unix()), new: float64(new.Run.Start.Add(newTo).Unix()),
		least: apart + min((newFrom-oldTo).Seconds(), 0) - clockSlack, most: apart + max((newTo-oldFrom).Seconds(), 0) + clockSlack,
		lasted: max(oldTo-oldFrom, newTo-newFrom).Seconds(),
	}
}

// allows reports whether two times that are cut to some resolution may lie so many seconds apart by the clock alone.
func (c clock) allows(apart, resolution float64) bool {
	return c.least-resolution < apart && apart < c.most+resolution
}

var layouts = []struct {
	layout     string
	resolution float64
}{
	{time.DateTime, 0}, {"2006-01-02 15:04", 60}, {time.DateOnly, day}, {"Mon, 02 Jan 2006 15:04:05", 0}, {"Mon, 02-Jan-2006 15:04:05", 0},
	{time.TimeOnly, 0}, {"20060102 150405", 0}, {"20060102-150405", 0}, {"20060102_150405", 0}, {"20060102150405", 0},
}

// parseMoment parses a date or a time in any of the layouts, and returns its resolution in seconds, or zero for a second or finer.
func parseMoment(text string) (_ time.Time, resolution float64, ok bool) {
	if text[0] <= '9' {
		text = strings.Replace(text, "T", " ", 1)
	}
	for _, l := range layouts {
		if t, err := time.Parse(l.layout, text); err == nil {
			return t, l.resolution, true
		}
	}
	return time.Time{}, 0, false
}

// gradeApart grades a difference between two times as noise, clockDerived or changed. It goes by how many seconds apart they lie, and by
// whether the old time is its run's present in some zone.
func (c clock) gradeApart(old, apart, resolution float64) grade {
	const widestZone = 14 * 60 * 60
	switch {
	case !c.allows(apart, resolution):
		return changed
	case math.Abs(old-c.old) <= widestZone+c.lasted:
		return noise
	case resolution == 0:
		return clockDerived
	case math.Floor(c.new/resolution) == math.Floor(c.old/resolution) && math.Mod(min(c.old, c.new), resolution) > c.most-c.least:
		// Both steps ran within one minute, so the clock gave them the same one.
		return changed
	}
	return noise
}

// gradeMoments grades a difference between two dates or times in text. They count as read from the clock if they lie as far apart as the
// runs do, which a fixed date that was changed does not.
func (c clock) gradeMoments(old, new string) grade {
	a, resolution, isOld := parseMoment(old)
	b, _, isNew := parseMoment(new)
	if !isOld || !isNew {
		return changed
	}
	apart := b.Sub(a).Seconds()
	switch {
	case a.Year() == 0:
		// A time of day may lie any number of days from the other.
		middle := (c.least + c.most) / 2
		apart = middle + math.Remainder(apart-middle, day)
	case a.Unix()%day == 0 && b.Unix()%day == 0:
		if c.explainsDates(apart) {
			return noise
		}
		return changed
	}
	return c.gradeApart(float64(a.Unix()), apart, resolution)
}

// explainsDates reports whether as many midnights came between the runs as between two dates, in UTC or in this machine's zone.
func (c clock) explainsDates(apart float64) bool {
	for _, zone := range []*time.Location{time.UTC, time.Local} {
		date := func(at float64) float64 {
			_, offset := time.Unix(int64(at), 0).In(zone).Zone()
			return math.Floor((at+float64(offset))/day) * day
		}
		// Each date may have been read at any time within the window.
		early := c.most - c.least
		if date(c.new-early)-date(c.old) <= apart && apart <= date(c.new)-date(c.old-early) {
			return true
		}
	}
	return false
}

// gradeEpochTimes grades a difference between two numbers as Unix timestamps, in seconds or any finer unit. It returns changed for numbers
// that are not within ten years of the run.
func (c clock) gradeEpochTimes(a, b float64) grade {
	const years = 10 * 365 * day
	for unit := 1.0; unit <= 1e9; unit *= 1000 {
		if math.Abs(a/unit-c.old) < years {
			return c.gradeApart(a/unit, (b-a)/unit, 0)
		}
	}
	return changed
}

// couldMeasure reports whether the scenario took long enough for two numbers to be measurements of it: in milliseconds, or in
// seconds if they have a fraction. Such a coarse measurement may be the same in a repeat by chance. A finer one never is.
func (c clock) couldMeasure(old, new string) bool {
	fits := func(text string) bool {
		n, _ := strconv.ParseFloat(text, 64)
		if _, fraction, has := strings.Cut(text, "."); has {
			return n <= c.lasted+math.Pow10(-len(fraction))/2
		}
		return n <= c.lasted*1000+1
	}
	return fits(old) && fits(new)
}
