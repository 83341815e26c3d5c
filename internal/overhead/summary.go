package overhead

import (
	"math"
	"slices"
	"time"
)

// Run is the measure of one run of a command.
type Run struct {
	Code int
	// Wall, User and System are those of all its processes, Rootline included.
	Wall, User, System time.Duration
	// Memory is the peak of the largest process but Rootline, in bytes.
	Memory int64
	// The rest is zero for a plain run.
	Written int64
	Own     Own
}

// Own is Rootline's own cost in a run, as it reports that itself.
type Own struct {
	User, System time.Duration
	Memory       int64
	// CommandMemory is for [Run.Memory], which nobody else can tell from Rootline's.
	CommandMemory int64
	// Hooks and Functions are the probes' part, as the collector's meter has it.
	Hooks     time.Duration
	Functions []Function
}

// Round has one run of each kind, made one after another.
type Round struct {
	Plain, Recorded Run
	// Excluding is nil if there is nothing worth excluding.
	Excluding *Run
}

// Spread is a figure's median over the rounds, with its extremes.
type Spread struct {
	Median float64 `json:"median"`
	Least  float64 `json:"min"`
	Most   float64 `json:"max"`
}

// Side is the measure of one way of running a command. Times are in seconds.
type Side struct {
	Wall   Spread `json:"wall_s"`
	CPU    Spread `json:"cpu_s"`
	Memory int64  `json:"memory_bytes"`
}

// Slowdown holds ratios to the plain run of the same round.
type Slowdown struct {
	Wall Spread `json:"wall"`
	CPU  Spread `json:"cpu"`
}

// Split divides the added processor time, in seconds.
type Split struct {
	// Probe and Kernel are what the command's own processes take more, in user and in system time.
	Probe     float64 `json:"probe_s"`
	Kernel    float64 `json:"kernel_s"`
	Collector float64 `json:"collector_s"`
}

// Advice holds the flags that exclude the costliest packages, with the slowdown and the size that were measured with them.
type Advice struct {
	Flags    []string `json:"flags"`
	Slowdown Slowdown `json:"slowdown"`
	Written  int64    `json:"bytes_written"`
}

// Summary is what recording costs a command.
type Summary struct {
	Command         []string `json:"command"`
	ExitCode        int      `json:"exit_code"`
	Rounds          int      `json:"rounds"`
	Plain           Side     `json:"plain"`
	Recorded        Side     `json:"recorded"`
	Slowdown        Slowdown `json:"slowdown"`
	Split           Split    `json:"split"`
	CollectorMemory int64    `json:"collector_memory_bytes"`
	Written         int64    `json:"bytes_written"`
	Calls           uint64   `json:"calls"`
	// Functions has the costliest first. HookShare is as their shares, for SQL, HTTP, logs and tests.
	Functions []Function `json:"functions"`
	HookShare float64    `json:"hook_share"`
	Exclude   *Advice    `json:"exclude"`
	// Notes say why a figure may mislead.
	Notes []string `json:"notes"`
}

const mostFunctions = 10

// Summarize reduces one or more rounds to medians and extremes. flags are those of the excluding runs, or nil if there were none.
func Summarize(command []string, rounds []Round, flags []string) *Summary {
	over := func(figure func(Round) float64) Spread {
		var all []float64
		for _, round := range rounds {
			all = append(all, figure(round))
		}
		slices.Sort(all)
		return Spread{Median: (all[len(all)/2] + all[(len(all)-1)/2]) / 2, Least: all[0], Most: all[len(all)-1]}
	}
	amount := func(figure func(Round) int64) int64 {
		return int64(over(func(r Round) float64 { return float64(figure(r)) }).Median)
	}
	added := func(figure func(plain, recorded Run) time.Duration) float64 {
		return math.Max(over(func(r Round) float64 { return figure(r.Plain, r.Recorded).Seconds() }).Median, 0)
	}
	side := func(run func(Round) Run) Side {
		return Side{
			Wall:   over(func(r Round) float64 { return run(r).Wall.Seconds() }),
			CPU:    over(func(r Round) float64 { return run(r).cpu().Seconds() }),
			Memory: amount(func(r Round) int64 { return run(r).Memory }),
		}
	}
	slowdown := func(run func(Round) Run) Slowdown {
		return Slowdown{
			Wall: over(func(r Round) float64 { return ratio(run(r).Wall, r.Plain.Wall) }),
			CPU:  over(func(r Round) float64 { return ratio(run(r).cpu(), r.Plain.cpu()) }),
		}
	}
	recorded := func(r Round) Run { return r.Recorded }
	s := &Summary{
		Command: command, ExitCode: rounds[0].Plain.Code, Rounds: len(rounds), Notes: []string{},
		Plain: side(func(r Round) Run { return r.Plain }), Recorded: side(recorded), Slowdown: slowdown(recorded),
		Split: Split{
			Probe:     added(func(plain, r Run) time.Duration { return r.User - r.Own.User - plain.User }),
			Kernel:    added(func(plain, r Run) time.Duration { return r.System - r.Own.System - plain.System }),
			Collector: added(func(_, r Run) time.Duration { return r.Own.User + r.Own.System }),
		},
		CollectorMemory: amount(func(r Round) int64 { return r.Recorded.Own.Memory }),
		Written:         amount(func(r Round) int64 { return r.Recorded.Written }),
	}
	s.setFunctionCosts(rounds[len(rounds)-1].Recorded.Own)
	if flags != nil {
		s.Exclude = &Advice{
			Flags: flags, Slowdown: slowdown(func(r Round) Run { return *r.Excluding }),
			Written: amount(func(r Round) int64 { return r.Excluding.Written }),
		}
	}
	s.addCaveats(rounds)
	return s
}

func (r Run) cpu() time.Duration { return r.User + r.System }

// ratio returns a/b. It takes b to be a microsecond at least, as a command may end before the kernel has counted any of its time.
func ratio(a, b time.Duration) float64 { return float64(a) / float64(max(b, time.Microsecond)) }

// setFunctionCosts fills in the costliest functions, the count of all calls and the hooks' share.
func (s *Summary) setFunctionCosts(own Own) {
	s.Functions = []Function{}
	for i, f := range own.Functions {
		if s.Calls += f.Calls; i < mostFunctions {
			s.Functions = append(s.Functions, f)
		}
	}
	s.HookShare = ratio(own.Hooks, own.probeTotal())
}

// addCaveats adds a note for each reason why the figures may mislead.
func (s *Summary) addCaveats(rounds []Round) {
	if len(rounds[0].Recorded.Own.Functions) == 0 {
		s.Notes = append(s.Notes, "no call was recorded, so this is only the cost of starting; `rootline run` says why")
	}
	if slices.ContainsFunc(rounds, func(r Round) bool { return r.Plain.Code != s.ExitCode || r.Recorded.Code != s.ExitCode }) {
		s.Notes = append(s.Notes, "the command did not exit with the same code each time, so the runs may not have done the same work")
	}
	if plain := s.Plain.CPU; plain.Most-plain.Least > s.Recorded.CPU.Median-plain.Median {
		s.Notes = append(s.Notes, "the plain runs differ by more than recording adds; use a quiet machine, or more --rounds")
	}
}
