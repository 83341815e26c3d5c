package compare

import (
	"math"
	"strings"
	"time"

	"github.com/rootline/rootline/trace"
)

const (
	day = 24 * 60 * 60
	// clockSlack allows for times that are rounded to seconds, and for the same step falling a little earlier in one run.
	clockSlack = 2
)

// A clock says how far apart two times lie that the same step of two runs has read from the clock, or reckoned from it.
type clock struct {
	// old and new are when the steps ran, in seconds since 1970.
	old, new float64
	// least and most bound the new time less the old one, in seconds.
	least, most float64
}

// newClock takes when each run's scenario began and when its step ended. The time may also have been read earlier in the run,
// as by a fixture that many tests share.
func newClock(old, new *trace.Recording, oldFrom, oldTo, newFrom, newTo time.Duration) clock {
	apart := new.Run.Start.Sub(old.Run.Start).Seconds()
	return clock{
		old: float64(old.Run.Start.Add(oldTo).Unix()), new: float64(new.Run.Start.Add(newTo).Unix()),
		least: apart + min((newFrom-oldTo).Seconds(), 0) - clockSlack, most: apart + max((newTo-oldFrom).Seconds(), 0) + clockSlack,
	}
}

// allows takes the difference of two times that are cut to some resolution.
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

// explainsMoments reports whether two times lie as far apart as the runs do. A fixed date that has changed does not.
func (c clock) explainsMoments(old, new string) bool {
	a, resolution, isOld := parseMoment(old)
	b, _, isNew := parseMoment(new)
	if !isOld || !isNew {
		return false
	}
	apart := b.Sub(a).Seconds()
	switch {
	case a.Year() == 0:
		// A time of day may lie any number of days from the other.
		middle := (c.least + c.most) / 2
		apart = middle + math.Remainder(apart-middle, day)
	case a.Unix()%day == 0 && b.Unix()%day == 0:
		return c.explainsDates(apart)
	}
	return c.allows(apart, resolution)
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

// explainsCounts is explainsMoments for counts since 1970, in seconds or any finer unit.
func (c clock) explainsCounts(a, b float64) bool {
	const years = 10 * 365 * day
	for unit := 1.0; unit <= 1e9; unit *= 1000 {
		if math.Abs(a/unit-c.old) < years && c.allows((b-a)/unit, 0) {
			return true
		}
	}
	return false
}
