package collector

import (
	"cmp"
	"slices"

	"github.com/rootline/rootline/collector/mask"
	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/trace"
)

// This file turns events into rows. Most calls come with operands that have been stored before, and their rows need only the numbers
// of those. Any other event has its values decoded and masked together. A row is filled field by field, since the compiler would build a
// literal apart and copy it.

// writeCall writes a call's first row.
func (s *span) writeCall(call *event.Call) {
	p, f := s.process, s.function
	var row trace.Row
	row.ID, row.Parent, row.Scenario, row.Process, row.Thread = s.id, s.parent.id, s.scenario.id, p.id, call.Thread
	row.Kind, row.Function, row.CallLine, row.Start = trace.Call, f.ID, call.CallLine, call.Time
	if call.Args != nil || !p.setArgs(&row, operandList{f.parameters, call.Operands}) {
		row.Args = s.maskArgumentsTogether(call)
	}
	p.rows.Row(&row)
}

// maskArgumentsTogether decodes a call's arguments, masks them as one list, and stores them. It returns their slots, and notes any hint
// that they give for the results.
func (s *span) maskArgumentsTogether(call *event.Call) []trace.Slot {
	p, f, args := s.process, s.function, s.decodeArguments(call)
	p.collector.secrets.use(func(masker *mask.Masker) { s.resultHint = masker.Arguments(&f.hint, args) })
	if p.collector.noValues {
		args = withholdFields(args)
	}
	if call.Args != nil {
		return p.rows.Slots(p.scratch.slots[:0], args)
	}
	return p.appendMasked(p.scratch.slots[:0], f.parameters, call.Operands, args)
}

func (s *span) decodeArguments(call *event.Call) []trace.Field {
	if call.Args != nil {
		return call.Args()
	}
	return decodeOperands(s.function.parameters, call.Operands)
}

// learnArguments has the masker learn the secrets in a pending call's arguments. The call may never be written, but its secrets may be in
// calls that are.
func (s *span) learnArguments() {
	call := &s.pending.call
	args := s.decodeArguments(call)
	if call.Args != nil {
		// The probe gives them only once.
		args = slices.Clone(args)
		call.Args = func() []trace.Field { return args }
	}
	s.process.collector.secrets.use(func(masker *mask.Masker) { masker.Arguments(&s.function.hint, args) })
}

// writeEnd writes a span's last row.
func (s *span) writeEnd(end *event.End) {
	p, out := s.process, end.Outputs
	var row trace.Row
	row.ID, row.Scenario, row.Ending, row.End, row.Folded, row.Path = s.id, s.scenario.id, end.Ending, end.Time, s.folded, p.storePath(end)
	hasOnlyOperands := out != nil && end.Results == nil && end.Changed == nil && end.Steps == nil && end.Error == nil &&
		len(end.Caught)+len(end.Attributes) == 0 && s.resultHint == nil
	f := s.function
	if hasOnlyOperands && p.setOutputs(&row, operandList{f.resultsOf(out), out.Results}, operandList{f.parameters, out.After}) {
		p.rows.Row(&row)
	} else {
		s.writeDecodedEnd(&row, end)
	}
}

// writeDecodedEnd completes a span's last row with values that are masked together, and writes it. For an effect it then calls
// [span.endEffect].
func (s *span) writeDecodedEnd(row *trace.Row, end *event.End) {
	p := s.process
	decoded := s.decodeEnd(end)
	if p.collector.noValues {
		s.withholdEnd(&decoded)
	}
	details := p.rows.Details(&decoded.Span)
	row.Results, row.Details = p.rows.Slots(nil, decoded.results), &details
	if decoded.after != nil {
		row.After = p.appendMasked(nil, nil, end.Outputs.After, decoded.after)
	}
	p.rows.Row(row)
	if s.effect != nil {
		s.endEffect(end, &decoded)
	}
}

// A decodedEnd has the values of a span's end, masked.
type decodedEnd struct {
	trace.Span
	// after has a field for each operand in [event.Outputs.After] that has a value.
	results, after []trace.Field
}

// result returns the first result, or the zero Value.
func (d *decodedEnd) result() trace.Value {
	if len(d.results) == 0 {
		return trace.Value{}
	}
	return d.results[0].Value
}

// decodeEnd decodes and masks the results, changed arguments, steps and errors with which a span ended.
func (s *span) decodeEnd(end *event.End) (d decodedEnd) {
	d.Attributes = end.Attributes
	if end.Results != nil {
		d.results = end.Results()
	} else if end.Outputs != nil {
		d.results = decodeOperands(s.function.resultsOf(end.Outputs), end.Outputs.Results)
	}
	d.results = slices.DeleteFunc(d.results, func(f trace.Field) bool { return f.Value.Kind == trace.Absent })
	if end.Changed != nil {
		d.Changed = end.Changed()
	} else if end.Outputs != nil {
		d.after = decodeOperands(s.function.parameters, end.Outputs.After)
	}
	s.process.collector.secrets.use(func(masker *mask.Masker) {
		// A local can give away a secret in the result, and the result one in a local. So the steps are masked before it and after.
		if end.Steps != nil {
			maskSteps(masker, end.Steps())
		}
		s.maskResults(masker, d.results)
		version := masker.Version()
		if masker.Fields(d.Changed); d.after != nil {
			masker.Arguments(&s.function.hint, d.after)
		}
		if masker.Version() != version {
			masker.Fields(d.results)
		}
		if end.Steps != nil {
			d.Steps = maskSteps(masker, end.Steps())
		}
		d.Error = masker.Error(end.Error)
		for i := range end.Caught {
			d.Caught = append(d.Caught, *masker.Error(&end.Caught[i]))
		}
	})
	return d
}

func (s *span) maskResults(masker *mask.Masker, results []trace.Field) {
	if len(results) == 0 {
		return
	}
	if s.function != nil {
		masker.Results(cmp.Or(s.resultHint, &s.function.hint), results)
		return
	}
	if s.effect != nil && s.effect.kind.Masking.Result != nil {
		s.effect.kind.Masking.Result(masker, s.effect.unmaskedName, s.effect.unmaskedArgs, &results[0].Value)
	}
	masker.Fields(results)
}

// maskSteps masks the locals of all steps at once, since a secret may pass through a local of any name before one that gives it away.
func maskSteps(masker *mask.Masker, steps []trace.Step) []trace.Step {
	var all []trace.Field
	for _, step := range steps {
		all = append(all, step.Locals...)
	}
	masker.Fields(all)
	for _, step := range steps {
		all = all[copy(step.Locals, all):]
	}
	return steps
}

// amend writes a later row of a kept span, whose values have been masked.
func (s *span) amend(later *trace.Span) {
	later.ID, later.Scenario = s.id, s.scenario.id
	s.write(later)
}

// write writes a row whose values have been masked. In a run with no values it takes them out first.
func (s *span) write(masked *trace.Span) {
	if s.process.collector.noValues {
		s.withhold(masked)
	}
	s.process.rows.Span(masked)
}
