package diagnose

import "slices"

// The kinds of evidence. Ledgers store these words, so they must not change.
const (
	// EvidenceStack is a function that the error propagated through, or that was on the stack of a stuck call.
	EvidenceStack = "stack"
	// EvidenceUniqueLine is a line that no passing scenario ran, in a function that some did.
	EvidenceUniqueLine = "unique-line"
	// EvidenceUniqueFunction is a function that no passing scenario ran.
	EvidenceUniqueFunction = "unique-function"
	// EvidenceRarer is code that passing scenarios ran too, with nothing else against it.
	EvidenceRarer = "rarer"
	// EvidenceNoComparison is a failure with no passing scenario to compare it with.
	EvidenceNoComparison = "no-comparison"
	// EvidenceFinding is a finding that points at the suspect.
	EvidenceFinding = "finding"
	// EvidenceValue says that the suspect first produced the value which the failure names.
	EvidenceValue = "value"
	// EvidenceChange is a change that version control knows of.
	EvidenceChange = "change"
	// EvidenceFact is a [Fact] that has put the suspect ahead of the ranking.
	EvidenceFact = "fact"
	// EvidenceExperiment is a mutation of the suspect that made the failure pass, and broke no test.
	EvidenceExperiment = "experiment"
)

// Evidence returns the kinds of evidence against a suspect, given that some scenario passed.
// [Diagnosis.EvidenceAgainst] knows whether one did.
func (s Suspect) Evidence() []string {
	if s.Fact != "" {
		return []string{EvidenceFact}
	}
	var kinds []string
	if s.IsConfirmed() {
		kinds = append(kinds, EvidenceExperiment)
	}
	if s.Raised != nil {
		kinds = append(kinds, EvidenceStack)
	}
	if s.Finding != nil {
		kinds = append(kinds, EvidenceFinding)
	}
	if s.Made.Text != "" {
		kinds = append(kinds, EvidenceValue)
	}
	if s.Change != Unchanged {
		kinds = append(kinds, EvidenceChange)
	}
	switch unique := s.Passing+s.Unknown == 0 && !s.Rewritten; {
	case unique && s.Line != 0:
		kinds = append(kinds, EvidenceUniqueLine)
	case unique:
		kinds = append(kinds, EvidenceUniqueFunction)
	case kinds == nil:
		kinds = append(kinds, EvidenceRarer)
	}
	return kinds
}

// EvidenceAgainst returns the kinds of evidence against one of the suspects. Where nothing passed, all code
// is unique to the failure, so that counts as no evidence.
func (d *Diagnosis) EvidenceAgainst(s Suspect) []string {
	kinds := s.Evidence()
	if d.Passing > 0 {
		return kinds
	}
	return append(slices.DeleteFunc(kinds, func(kind string) bool {
		return kind == EvidenceUniqueLine || kind == EvidenceUniqueFunction || kind == EvidenceRarer
	}), EvidenceNoComparison)
}
