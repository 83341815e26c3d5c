package render

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/rootline/rootline/diagnose"
	"github.com/rootline/rootline/trace"
)

const (
	// firstSuspectLines bounds the source of the first suspect and of those on the chain, and otherSuspectLines that of the others, unless
	// all suspects fit whole. fewestSuspectLines is the least that is worth showing.
	firstSuspectLines, otherSuspectLines, fewestSuspectLines = 12, 8, 4
	// usualRoom is about what the suspects get of a report in a pipe. With more room those bounds grow in proportion.
	usualRoom = 3500
	// namesRoom is kept for naming the suspects whose source does not fit.
	namesRoom = 60
	// detailedSuspects is how many suspects are shown with their evidence and a call, unless all fit so.
	detailedSuspects = 3
)

// suspects shows as many suspects as fit in room bytes, each with its source, and names the rest.
func (s *section) suspects(room int) Text {
	if len(s.Suspects) == 0 {
		return nil
	}
	plainTitle := Line(lineBreak, Styled(RoleHeading, "Suspects"))
	text := plainTitle
	if len(s.Suspects[0].Ran) > 0 && s.recording.Source(s.Suspects[0].Function.ID) != nil {
		text = Line(lineBreak, Styled(RoleHeading, "Suspects"), " (", listingLegend, ")")
	}
	var whole Text
	for i := 0; i < len(s.Suspects) && s.options.size(text, whole) <= room; i++ {
		whole.add(s.suspect(i, unbounded))
	}
	if s.options.size(text, whole) <= room {
		return Phrase(text, whole)
	}
	shown := 0
	for ; shown < len(s.Suspects); shown++ {
		left, lines := room-s.options.size(text), otherSuspectLines
		if shown == 0 || s.Suspects[shown].OnChain {
			lines = firstSuspectLines
		}
		lines = max(lines, lines*room/usualRoom)
		if shown > 0 {
			left -= namesRoom
		}
		block := s.suspect(shown, lines)
		for ; s.options.size(block) > left && lines > fewestSuspectLines; lines-- {
			block = s.suspect(shown, lines-1)
		}
		if s.options.size(block) > left && shown == 0 {
			text, block = plainTitle, s.suspect(shown, 0)
			left = room - s.options.size(text)
		}
		if s.options.size(block) > left {
			break
		}
		text.add(block)
	}
	if shown == 0 {
		return nil
	}
	return Phrase(text, s.suspectNames(s.Suspects[shown:], room-s.options.size(text)))
}

// suspectNames names as many of some suspects as fit in room bytes, and counts the rest.
func (s *section) suspectNames(suspects []diagnose.Suspect, room int) Text {
	for named := len(suspects); named > 0; named-- {
		var names []string
		for _, suspect := range suspects[:named] {
			names = append(names, shortName(suspect.Function))
		}
		if named < len(suspects) {
			names = append(names, fmt.Sprintf("and %d more", len(suspects)-named))
		}
		if line := Line("  Then: ", strings.Join(names, ", ")); s.options.size(line) <= room {
			return line
		}
	}
	return nil
}

// suspect shows one suspect with the evidence against it, one of its calls, and at most the given number of lines of its source.
func (s *section) suspect(rank, lines int) Text {
	suspect := s.Suspects[rank]
	text := s.suspectTitle(rank)
	sentences := evidence(s.Diagnosis, suspect)
	if rank > 0 {
		sentences = briefEvidence(s.Diagnosis, suspect)
	} else if s.options.Confidence != nil {
		sentences = append(sentences, s.options.Confidence(s.EvidenceAgainst(suspect)))
	}
	isBrief := rank >= detailedSuspects && lines != unbounded && !suspect.IsConfirmed()
	if joined := strings.TrimSpace(strings.Join(sentences, " ")); joined != "" && !isBrief {
		text.addLine("    ", joined)
	}
	if rank > 0 && suspect.IsConfirmed() {
		text.add(mutationDiff(suspect.PassingMutation))
	}
	if lines == 0 {
		return text
	}
	if call := s.suspectCall(rank); !isBrief || s.options.size(call) <= narrow && strings.Contains(call.String(), "->") {
		text.add(call)
	}
	source := s.listing(suspect).around(suspect.Focus, suspect.Naming, lines)
	if sentences == nil || isBrief {
		source.marked = 0
	}
	return Phrase(text, source.text())
}

// suspectTitle names a suspect and its place. Only the first can be called likely.
func (s *section) suspectTitle(rank int) Text {
	f := s.Suspects[rank].Function
	if rank > 0 {
		return Line("  ", Styled(RoleHeading, shortName(f)), "  ", location(fmt.Sprintf("%s:%d", s.shortPath(f.File), f.Line), 200))
	}
	text := Phrase("  ", Styled(RoleSuspect, shortName(f)), "  ", location(f.Where(), 300))
	if s.IsLikely() {
		text.add("  (likely)")
	}
	return Line(text)
}

// suspectCall shows the call that has the evidence against a suspect, unless the chain shows it. The first suspect's is set beside a
// passing call.
func (s *section) suspectCall(rank int) (text Text) {
	call, writer := s.Suspects[rank].Call, spanWriter{recording: s.recording, width: narrow}
	if !call.Valid() {
		return nil
	}
	var passing *diagnose.Counterpart
	if rank == 0 {
		passing = s.counterpart
	}
	if !slices.ContainsFunc(s.Chain, func(step diagnose.Step) bool { return step.Span == call && showsValues(step) }) || passing != nil {
		text.addLine("    ", spanRef(call.ID()), " ", writer.briefCall(call, passing))
	}
	if passing != nil {
		text.addLine("    ", spanRef(passing.Span.ID()), " ", writer.briefCall(passing.Span, passing),
			"  in ", oneLine(passing.Scenario.Name, narrow), ", which passed")
	}
	return text
}

// listing returns a suspect's source. That of a closure is shown within the function around it, if that was recorded.
func (s *section) listing(suspect diagnose.Suspect) listing {
	f := suspect.Function
	if f.Owner != "" {
		for _, other := range s.recording.Functions() {
			source := s.recording.Source(other.ID)
			if other.Name == f.Owner && other.File == f.File && source != nil && source.Line <= f.Line && f.Line < source.Line+len(source.Lines) {
				f = other
				break
			}
		}
	}
	return newListing(s.recording, f, suspect.Ran, markedLine(suspect))
}

// shortPath shortens a long path to its last parts. The first suspect's path is whole, and `show` gives any other.
func (s *section) shortPath(file string) string {
	const long = 40
	if len(file) <= long {
		return file
	}
	if path.Dir(file) == path.Dir(s.Suspects[0].Function.File) || len(path.Base(file)) > long/2 {
		return trace.Ellipsis + "/" + path.Base(file)
	}
	return trace.Ellipsis + "/" + path.Join(path.Base(path.Dir(file)), path.Base(file))
}

// scopeRemark says why a scenario has no suspect, or how to record what the ranking could not see.
func (s *section) scopeRemark() Text {
	switch {
	case s.Subject.LeftOut:
		return Line(lineBreak, "It came while requests were being sampled, so its calls were not recorded. --max-overhead none records all.")
	case s.LoadError:
		return Line(lineBreak, loadErrorVerdict)
	case s.StoppedIdle:
		return Line(lineBreak, stoppedVerdict)
	case len(s.Suspects) == 0:
		return Line(lineBreak, "No recorded function ran in it. ", s.scopeAdvice())
	case len(s.Muted) > 0 && s.Subject.Runner != "":
		rerun := slices.Concat([]string{"rootline", "run", "--budget", "0", "--"}, strings.Fields(s.Subject.Runner), s.Subject.Selector)
		for _, prefix := range s.recording.Run.Include {
			rerun = slices.Insert(rerun, 2, "--include", prefix)
		}
		if s.recording.Run.NoValues {
			rerun = slices.Insert(rerun, 2, "--no-values")
		}
		return Line("  Calls of ", count(len(s.Muted), "hot function"), ", such as ", shortName(s.Muted[0]),
			", were not all watched. For those: ", Styled(RoleShellCommand, ShellWords(rerun)))
	case !slices.ContainsFunc(s.Suspects, func(suspect diagnose.Suspect) bool { return !suspect.Function.Test }):
		return Line("  Only test code was recorded in it. ", s.scopeAdvice())
	}
	if advice := s.scopeAdvice(); advice != "" {
		return Line("  ", advice)
	}
	return nil
}
