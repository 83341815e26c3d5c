package page

import (
	"cmp"
	"iter"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/rootline/rootline/effect"
	"github.com/rootline/rootline/effect/kinds"
	"github.com/rootline/rootline/trace"
)

// A sequence is the sequence diagram of a scenario: its requests and queries, as messages between lanes.
type sequence struct {
	Lanes    []lane    `json:"lanes"`
	Messages []message `json:"messages"`
	// Crowded says that the last participants to appear share one lane.
	Crowded bool `json:"crowded,omitempty"`
}

// A lane is one participant in a sequence diagram. A process has a lane for each address at which it serves.
type lane struct {
	// Kind is "program", "client", "service", "remote" or "database".
	Kind    string `json:"kind"`
	Name    string `json:"name"`
	Detail  string `json:"detail,omitempty"`
	process trace.ProcessID
}

// A message is an arrow between two lanes, which it names by their indexes.
type message struct {
	Span trace.SpanID `json:"span"`
	From int          `json:"from"`
	To   int          `json:"to"`
	// Reply is the answer to a request. A query and its rows are one message.
	Reply bool `json:"reply,omitempty"`
	time  time.Duration
}

// maxLanes bounds a diagram's width. All further participants share one more lane.
const maxLanes = 12

// place returns the index of a lane, and adds the lane if it is new.
func (s *sequence) place(l lane) int {
	if !slices.Contains(s.Lanes, l) && len(s.Lanes) >= maxLanes {
		l, s.Crowded = lane{Kind: "remote", Name: "others"}, true
	}
	if !slices.Contains(s.Lanes, l) {
		s.Lanes = append(s.Lanes, l)
	}
	return slices.Index(s.Lanes, l)
}

// countExchanges counts the requests and commands among some spans. A request that was both sent and served counts once.
func countExchanges(spans iter.Seq[trace.Node]) (count int) {
	for n := range spans {
		if n.Kind() != trace.Call && (kinds.IsCommand(n) || kinds.IsOutgoing(n) || kinds.IsIncoming(n) && !kinds.IsOutgoing(n.Parent())) {
			count++
		}
	}
	return count
}

// sequenceOf returns the diagram of some spans, or nil if there is no request or command among them.
func sequenceOf(r *trace.Recording, of *trace.Scenario, kept []trace.Node) *sequence {
	s := new(sequence)
	// within has the lane in which what is beneath each span runs.
	within := map[trace.Node]lane{}
	for _, n := range slices.SortedFunc(slices.Values(kept), func(a, b trace.Node) int { return a.Order() - b.Order() }) {
		from, known := within[n.Parent()]
		if !known || from.process != n.Process() {
			from = ownLane(r, of, n)
		}
		var to lane
		within[n] = from
		switch kind := kinds.Of(n); kind.Role {
		case effect.Command:
			name := trace.Printable(cmp.Or(kind.Display.Peer, kind.Describe(n).System, string(n.Kind())))
			to = lane{Kind: "database", Name: name, Detail: "of " + nameOfProcess(r, n.Process()), process: n.Process()}
		case effect.Outgoing:
			to = remoteLane(n)
			if served := trace.Find(n.Children(), kinds.IsIncoming); served.Valid() {
				to = serviceLane(r, of, served)
			}
		case effect.Incoming:
			to = serviceLane(r, of, n)
			within[n] = to
			if kinds.IsOutgoing(n.Parent()) {
				continue
			}
			if !n.Parent().Valid() && of.Kind != trace.Test {
				from = lane{Kind: "client", Name: "client"}
			}
		default:
			continue
		}
		sent := message{Span: n.ID(), From: s.place(from), To: s.place(to), time: n.Start()}
		s.Messages = append(s.Messages, sent)
		if to.Kind != "database" && n.Ending() != trace.Running {
			s.Messages = append(s.Messages, message{Span: n.ID(), From: sent.To, To: sent.From, Reply: true, time: max(n.End(), n.Start())})
		}
	}
	if s.Messages == nil {
		return nil
	}
	slices.SortStableFunc(s.Messages, func(a, b message) int { return cmp.Compare(a.time, b.time) })
	s.arrange()
	return s
}

// arrange moves the lanes of databases last, so that most messages go to the right, and renames lanes that would share a name.
func (s *sequence) arrange() {
	met, names := slices.Clone(s.Lanes), map[string]int{}
	rank := map[string]int{"database": 1}
	slices.SortStableFunc(s.Lanes, func(a, b lane) int { return rank[a.Kind] - rank[b.Kind] })
	for i, m := range s.Messages {
		s.Messages[i].From, s.Messages[i].To = slices.Index(s.Lanes, met[m.From]), slices.Index(s.Lanes, met[m.To])
	}
	for _, l := range s.Lanes {
		names[l.Name]++
	}
	for i, l := range s.Lanes {
		if l.Kind == "service" && names[l.Name] > 1 && l.Detail != "" {
			s.Lanes[i].Name, s.Lanes[i].Detail = strings.Replace(l.Detail, "127.0.0.1:", "port ", 1), l.Name
		} else if l.Kind == "database" && names[l.Name] == 1 {
			s.Lanes[i].Detail = ""
		}
	}
}

func nameOfProcess(r *trace.Recording, id trace.ProcessID) string {
	if i := slices.IndexFunc(r.Processes, func(p *trace.Process) bool { return p.ID == id }); i >= 0 {
		return processName(r.Processes[i])
	}
	return "a process"
}

// ownLane returns the lane of the code that ran a span outside any request.
func ownLane(r *trace.Recording, of *trace.Scenario, n trace.Node) lane {
	if of.Kind == trace.Test && of.Process == n.Process() {
		return lane{Kind: "program", Name: "test", process: n.Process()}
	}
	return lane{Kind: "program", Name: nameOfProcess(r, n.Process()), process: n.Process()}
}

// serviceLane returns the lane of the server that handled an incoming request.
func serviceLane(r *trace.Recording, of *trace.Scenario, served trace.Node) lane {
	address := trace.Printable(served.Attribute(trace.ServerAddress).Text)
	name := nameOfProcess(r, served.Process())
	if of.Kind == trace.Test && of.Process == served.Process() {
		name = "server"
	}
	return lane{Kind: "service", Name: name, Detail: address, process: served.Process()}
}

// remoteLane returns the lane of a server that was not recorded.
func remoteLane(sent trace.Node) lane {
	host := sent.Attribute(trace.ServerAddress).Text
	if target, err := url.Parse(kinds.Describe(sent).Target); err == nil {
		host = cmp.Or(target.Host, host)
	}
	return lane{Kind: "remote", Name: trace.Printable(cmp.Or(host, "server")), Detail: "not recorded here"}
}
