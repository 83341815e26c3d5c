package e2e

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/procfs"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/trace"
)

// clients is how many requests a service under load has at once.
const clients = 4

// spent returns the processor time so far of a service and its descendants.
func (s service) spent() time.Duration {
	processes, err := procfs.AllProcs()
	require.NoError(s.t, err)
	var stats []procfs.ProcStat
	for _, process := range processes {
		if stat, err := process.Stat(); err == nil {
			stats = append(stats, stat)
		}
	}
	var beneath func(pid int) time.Duration
	beneath = func(pid int) (sum time.Duration) {
		for _, stat := range stats {
			if stat.PID == pid {
				// The children that it has waited for count too. A tick is 10 ms.
				sum += time.Duration(int(stat.UTime+stat.STime)+stat.CUTime+stat.CSTime) * 10 * time.Millisecond
			} else if stat.PPID == pid {
				sum += beneath(stat.PID)
			}
		}
		return sum
	}
	return beneath(s.cmd.Process.Pid)
}

// traffic is some requests that are all alike.
type traffic struct {
	path, body string
	// Of the requests, those of the warm-up are not measured.
	warmUp, requests int
}

func (s service) post(l traffic) error {
	response, err := s.Post(s.base+l.path, "application/json", strings.NewReader(l.body))
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if response.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("%s: %s", response.Status, answer)
	}
	return err
}

// inTurns sends each copy some requests, and returns the processor time that each took.
func (l traffic) inTurns(copies [2]service, requests int) (took [2]time.Duration) {
	const turn = 200
	before := [2]time.Duration{copies[0].spent(), copies[1].spent()}
	for n := range 2 * requests / turn {
		var sending sync.WaitGroup
		var failures [clients]error
		for client := range clients {
			sending.Go(func() {
				for sent := 0; sent < turn/clients && failures[client] == nil; sent++ {
					failures[client] = copies[n%2].post(l)
				}
			})
		}
		sending.Wait()
		require.NoError(copies[0].t, errors.Join(failures[:]...))
	}
	return [2]time.Duration{copies[0].spent() - before[0], copies[1].spent() - before[1]}
}

// measure has a plain and a recorded copy of a service take the load in turns. What ending the run costs, with its report, is
// shared among the requests. Without flags, all must be kept.
func (l traffic) measure(b *testing.B, p place, plain, probed []string, flags ...string) {
	warmUp, requests, path := sized(l.warmUp), sized(l.requests), recordingPath(b)
	var cold, warm [2]time.Duration
	for b.Loop() {
		copies := [2]service{p.service(plain...), p.service(append(recording(path, flags...), probed...)...)}
		for _, s := range copies {
			s.Transport.(*http.Transport).MaxIdleConnsPerHost = clients
		}
		first, then := l.inTurns(copies, warmUp), l.inTurns(copies, requests)
		for i, s := range copies {
			s.CloseIdleConnections()
			before := s.spent()
			s.stop(syscall.SIGTERM)
			ending := (cpuOf(s.cmd) - before) / time.Duration(warmUp+requests)
			cold[i] += first[i] + ending*time.Duration(warmUp)
			warm[i] += then[i] + ending*time.Duration(requests)
		}
	}
	r := whole(b, path)
	defer r.Close()
	served := slices.DeleteFunc(slices.Clone(r.Scenarios), func(s *trace.Scenario) bool { return !strings.HasPrefix(s.Name, "POST /orders") })
	if flags != nil {
		report(b, map[string]float64{"cpu-ratio": float64(warm[1]) / float64(warm[0]), "kept": float64(len(served)) / float64(warmUp+requests)})
		return
	}
	require.Len(b, served, warmUp+requests)
	last, err := r.Tree(served[len(served)-1].ID)
	require.NoError(b, err)
	report(b, map[string]float64{
		"plain-ns/request": float64(warm[0]) / float64(requests*b.N), "cpu-ratio": float64(warm[1]) / float64(warm[0]),
		"warming-cpu-ratio": float64(cold[1]) / float64(cold[0]),
		"spans/request":     float64(last.Len()), "bytes/call": sizeOf(b, path) / float64(len(served)*last.Len()),
	})
}

var springShop = []string{"java", "-jar", "target/shop-1.jar", "--server.port=PORT"}

const shopOrder = "/orders/2?sku=x&qty=3"

// BenchmarkService measures the processor time of a request, the collector's included, with only the service's own code in scope.
func BenchmarkService(b *testing.B) {
	b.Run("flask", func(b *testing.B) {
		command := []string{"gunicorn", "--no-control-socket", "--bind", "127.0.0.1:PORT", "wl_flask:app"}
		p := copyOf(b, "../bench/python").benchPython("3.13", "requirements.txt")
		traffic{"/orders", `{"product": 3, "qty": 6}`, 4000, 8000}.measure(b, p, command, command)
	})
	b.Run("spring", func(b *testing.B) {
		traffic{shopOrder, "", 40_000, 40_000}.measure(b, javaWorkload(b, "shop"), springShop, springShop)
	})
	for name, flags := range map[string][]string{"go": nil, "ceiling": {"--max-overhead", "5%"}} {
		b.Run(name, func(b *testing.B) {
			p := in(b, "../bench/golang")
			plain, probed := []string{p.build("."), "127.0.0.1:PORT"}, []string{p.by(woven).build("."), "127.0.0.1:PORT"}
			traffic{shopOrder, "", 4000, 40_000}.measure(b, p, plain, probed, flags...)
		})
	}
}

// BenchmarkSpringStart sets the time until the Spring Boot service answers, recorded, against the same unrecorded.
func BenchmarkSpringStart(b *testing.B) {
	p := javaWorkload(b, "shop")
	var bills [2]bill
	measure := func(i int, prefix ...string) func() {
		return func() {
			start := time.Now()
			s := p.service(slices.Concat(prefix, springShop)...)
			bills[i].add(bill{time.Since(start), s.spent()})
			s.stop(syscall.SIGTERM)
		}
	}
	inTurn(b, measure(0), measure(1, recording(recordingPath(b))...))
	report(b, map[string]float64{
		"plain-s":    bills[0].wall.Seconds() / float64(b.N),
		"wall-ratio": float64(bills[1].wall) / float64(bills[0].wall), "cpu-ratio": float64(bills[1].cpu) / float64(bills[0].cpu),
	})
}
