package export

import (
	"compress/gzip"
	"io"
	"strings"
	"time"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/rootline/rootline/effect/kinds"
	"github.com/rootline/rootline/trace"
)

// deepestStack bounds a sample's frames, since those of a recursion would grow with the square of its depth.
const deepestStack = 512

// The fields of the message Profile, in pprof's profile.proto. The package of that name would slow every start of the program.
const (
	profileSampleType protowire.Number = iota + 1
	profileSample
	profileMapping
	profileLocation
	profileFunction
	profileString
	_
	_
	profileTime
	profileDuration
	_
	_
	profileComment
)

// Pprof writes a gzipped profile of calls and of wall-clock time, whose samples have the labels scenario and outcome.
func Pprof(w io.Writer, r *trace.Recording, o Options) error {
	p := &profile{
		to: gzip.NewWriter(w), recording: r,
		strings: map[string]uint64{}, functions: map[frameKey]uint64{}, locations: map[[2]uint64]uint64{},
	}
	p.text("")
	// The last is shown by default.
	p.addMessage(profileSampleType, integerMessage(p.text("calls"), p.text("count")))
	p.addMessage(profileSampleType, integerMessage(p.text("wall"), p.text("nanoseconds")))
	// This mapping has its functions, files and lines, so that pprof looks for no executable.
	p.addMessage(profileMapping, integerMessage(1, 0, 0, 0, p.text("rootline"), 0, 1, 1, 1))
	p.addNumber(profileComment, p.text(trace.Printable(strings.Join(r.Run.Command, " "))))
	p.addNumber(profileTime, uint64(max(r.Run.Start.UnixNano(), 0)))
	if r.Exit != nil {
		p.addNumber(profileDuration, uint64(r.Exit.Time))
	}
	if err := o.eachLoaded(r, p.add); err != nil {
		return err
	}
	if err := p.flush(); err != nil {
		return err
	}
	return p.to.Close()
}

// A profile writes pprof's Profile message a field at a time, which works because repeated fields may come in any order. It keeps the
// tables of the strings, functions and locations written so far.
type profile struct {
	to        *gzip.Writer
	pending   []byte
	recording *trace.Recording
	strings   map[string]uint64
	functions map[frameKey]uint64
	// locations are by function and line.
	locations map[[2]uint64]uint64
}

// A frameKey identifies a function of the profile, which may stand for an effect.
type frameKey struct {
	name string
	trace.Location
}

// integerMessage encodes a protobuf message whose fields are the given integers, numbered from 1.
func integerMessage(values ...uint64) (message []byte) {
	for i, value := range values {
		message = appendNumber(message, protowire.Number(i+1), value)
	}
	return message
}

// appendNumber appends a protobuf varint field.
func appendNumber(to []byte, field protowire.Number, value uint64) []byte {
	return protowire.AppendVarint(protowire.AppendTag(to, field, protowire.VarintType), value)
}

// appendBytes appends a length-delimited protobuf field.
func appendBytes(to []byte, field protowire.Number, data []byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(to, field, protowire.BytesType), data)
}

// addNumber buffers an integer field of the Profile message.
func (p *profile) addNumber(field protowire.Number, n uint64) {
	p.pending = appendNumber(p.pending, field, n)
}

// addMessage buffers a field of the Profile message that holds an encoded message or a string.
func (p *profile) addMessage(field protowire.Number, m []byte) {
	p.pending = appendBytes(p.pending, field, m)
}

// flush writes the buffered fields to the gzip stream.
func (p *profile) flush() error {
	_, err := p.to.Write(p.pending)
	p.pending = p.pending[:0]
	return err
}

// text returns a string's index in the string table, and adds the string if it is new.
func (p *profile) text(s string) uint64 {
	index, known := p.strings[s]
	if !known {
		index = uint64(len(p.strings))
		p.strings[strings.Clone(s)] = index
		p.addMessage(profileString, []byte(trace.Printable(s)))
	}
	return index
}

// location returns the ID of a line of a function, and adds the function and the location to the profile if they are new. Line zero stands
// for the function's first line.
func (p *profile) location(f frameKey, line int) uint64 {
	const locationLine = 4
	if p.functions[f] == 0 {
		p.functions[f] = uint64(len(p.functions) + 1)
		// With no system name, pprof does not take <init> for a template of C++.
		p.addMessage(profileFunction, integerMessage(p.functions[f], p.text(f.name), 0, p.text(f.File), uint64(f.Line)))
	}
	if line <= 0 || f.File == "" {
		line = f.Line
	}
	key := [2]uint64{p.functions[f], uint64(line)}
	if p.locations[key] == 0 {
		p.locations[key] = uint64(len(p.locations) + 1)
		p.addMessage(profileLocation, appendBytes(integerMessage(p.locations[key], 1), locationLine, integerMessage(key[:]...)))
	}
	return p.locations[key]
}

// functionFrame returns the frame for a recorded function.
func (p *profile) functionFrame(id trace.FunctionID) frameKey {
	f := p.recording.Function(id)
	return frameKey{f.Name, f.Location}
}

// spanFrame returns the frame for a call or an effect. An effect is named so that its repeats add up.
func (p *profile) spanFrame(n trace.Node) frameKey {
	if n.Kind() == trace.Call {
		return p.functionFrame(n.Function())
	}
	return frameKey{name: oneLineTitle(kinds.Of(n).Summary(n))}
}

// A stack is a location on top of another stack, with the calls and the time that were spent there.
type stack struct {
	below    *stack
	location uint64
	calls    uint64
	wall     time.Duration
}

// add writes a sample for each distinct stack of a scenario.
func (p *profile) add(s *loadedScenario) error {
	var stacks []*stack
	known := map[stack]*stack{}
	push := func(below *stack, location uint64) *stack {
		key := stack{below: below, location: location}
		if known[key] == nil {
			known[key] = new(key)
			stacks = append(stacks, known[key])
		}
		return known[key]
	}
	callers := make([]*stack, s.Len())
	for n := range s.All() {
		below, frame := callers[n.Order()], p.spanFrame(n)
		own := push(below, p.location(frame, 0))
		own.calls, own.wall = own.calls+1, own.wall+s.ownTime(n)
		for _, fold := range n.Folded() {
			push(own, p.location(p.functionFrame(fold.Function), 0)).calls += fold.Calls
		}
		for child := range n.Children() {
			callers[child.Order()] = push(below, p.location(frame, child.CallLine()))
		}
	}
	const sampleLocations, sampleValues, sampleLabel = 1, 2, 3
	labels := appendBytes(nil, sampleLabel, integerMessage(p.text("scenario"), p.text(s.Name)))
	labels = appendBytes(labels, sampleLabel, integerMessage(p.text("outcome"), p.text(string(s.Outcome))))
	for _, top := range stacks {
		if top.calls == 0 {
			continue
		}
		var locations []byte
		for at, depth := top, 0; at != nil && depth < deepestStack; at, depth = at.below, depth+1 {
			locations = protowire.AppendVarint(locations, at.location)
		}
		values := protowire.AppendVarint(protowire.AppendVarint(nil, top.calls), uint64(top.wall))
		p.addMessage(profileSample, append(appendBytes(appendBytes(nil, sampleLocations, locations), sampleValues, values), labels...))
	}
	return p.flush()
}

// ownTime returns for how long a span ran while none of its children did.
func (s *loadedScenario) ownTime(n trace.Node) (own time.Duration) {
	at := n.Start()
	for child := range n.Children() {
		own += max(min(child.Start(), s.endOf(n))-at, 0)
		at = max(at, s.endOf(child))
	}
	return own + max(s.endOf(n)-at, 0)
}
