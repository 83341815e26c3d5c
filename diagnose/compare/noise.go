package compare

import (
	"math"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rootline/rootline/trace"
)

// A grade says how surely a hunk is a change in behaviour and not noise. A higher grade is surer.
type grade int

const (
	// noise was seen to come from the run: from its clock, its database or its memory.
	noise grade = iota
	// clockDerived is a time far from the present that moves as the clock does, such as an expiry. A fixed time that was changed by a
	// second or two looks the same, until a repeat of the old run shows that it stands still.
	clockDerived
	// presumed looks like a generated value, and is written nowhere in the code. A repeat of the old run overrules this grade.
	presumed
	// doubtful may be generated and may be a change. Only a repeat can tell.
	doubtful
	// unknown cannot be compared, even with a repeat.
	unknown
	// changed is a change, unless it differs in a repeat too.
	changed
	// contradicted is a change whatever a repeat shows.
	contradicted
)

var (
	// measurementName matches the whole name of a number that a clock gives, in seconds or less.
	measurementName = regexp.MustCompile(`(?i)^"?(?:elapsed|latency|uptime|took)(?:[_-]?time)?` +
		`(?:[_-]?(?:in)?_?(?:m?s|secs?|seconds|millis\w*))?"?$`)
	// measuredName matches the names of numbers that a clock probably gives, and timedName those that it may give.
	measuredName = regexp.MustCompile(`(?i:elapsed|latency|uptime|^took)`)
	timedName    = regexp.MustCompile(`(?i:duration|time|seconds|start|deadline|_ms$|_at$|^now$)`)
	// internalName matches the names of numbers that the system gives to a program's objects.
	internalName = regexp.MustCompile(`(?i:^(fd|fileno|ident|hash|hashcode|seed|nonce|wall|ext)$)`)
	portName     = regexp.MustCompile(`(?i:port"?$)`)
	// sourceLine matches what comes before the number of a line in a stack trace.
	sourceLine = regexp.MustCompile(`\.(?:go|java|kt|py)(?::|", line )$`)
	lastNumber = regexp.MustCompile(`\d+$`)
)

// gradeHunk decides how surely a hunk is a change and not noise, by its shape and by the name of the field that it is in.
func (f *differ) gradeHunk(name string, h hunk) grade {
	old, new := h.old.text(), h.new.text()
	if h.shape == secretShape {
		return f.gradeSecrets(old, new)
	}
	if g, known := f.gradeID(old, new); known {
		return g
	}
	if a, b := plainUUID(old), plainUUID(new); isDrawnUUID(a) && isDrawnUUID(b) {
		return f.gradeUUIDs(a, b)
	}
	switch h.shape {
	case momentShape:
		return f.clock.gradeMoments(old, new)
	case pointerShape:
		return gradePointers(h)
	case addressShape:
		if sourceLine.MatchString(h.old.before() + ":") {
			return noise
		}
		return f.gradeAddresses(old, new)
	case durationShape:
		return doubtful
	case temporaryShape:
		return f.gradeTemporaryNames(old, new)
	case checkoutShape:
		return f.gradeCheckouts(old, new)
	case pathShape:
		if mayBeOneFile(old, new) || temporary.MatchString(old) && temporary.MatchString(new) {
			return doubtful
		}
	case uuidShape:
		return changed
	}
	if isNumber(old) && isNumber(new) {
		return f.gradeNumbers(name, h)
	}
	if h.shape == wordShape && areRandom(old, new) || areTokens(h.old.token(), h.new.token()) {
		return doubtful
	}
	return changed
}

// gradeSecrets compares two masked secrets by their digests.
func (f *differ) gradeSecrets(old, new string) grade {
	a, b := f.old.digestOf(old), f.new.digestOf(new)
	switch {
	case !a.Comparable(b):
		return unknown
	case a == b:
		return noise
	}
	return doubtful
}

// digestOf returns the digest of a secret, given its label as it stands in a text.
func (s *side) digestOf(label string) trace.Digest {
	return s.secrets()[label[len("<secret-"):len(label)-1]]
}

// gradeUUIDs grades two plain UUIDs of random or time-based versions. A UUID that the other run or the code also has was not generated
// in its run.
func (f *differ) gradeUUIDs(old, new string) grade {
	if f.new.uuids()[old] || f.old.uuids()[new] {
		return changed
	}
	if !f.strict || f.repeat != nil {
		return presumed
	}
	written, complete := f.writtenUUIDs()
	switch {
	case written[old] || written[new]:
		return changed
	case !complete:
		return doubtful
	}
	return presumed
}

// gradePointers grades a hunk as noise if both sides are memory addresses or JVM identity hashes, and otherwise as changed. An address is
// known by its range, and a hash by the name of a class before it.
func gradePointers(h hunk) grade {
	const goHeap, pointerDigits = "0xc0", 12
	isPointer := func(e textRange) bool {
		if strings.HasPrefix(e.text(), "@") {
			return className.MatchString(e.before())
		}
		n, _ := strconv.ParseUint(e.text(), 0, 64)
		return isAddress(float64(n)) || strings.HasPrefix(e.text(), goHeap) && len(e.text()) == pointerDigits ||
			strings.HasSuffix(e.before(), " at ")
	}
	if isPointer(h.old) && isPointer(h.new) {
		return noise
	}
	return changed
}

var className = regexp.MustCompile(`(?:[A-Z][\w$/]*|;)$`)

// isAddress reports whether a number lies where Linux puts a process's heap, maps and stacks.
func isAddress(n float64) bool {
	return 0x5500_0000_0000 <= n && n < 0x8000_0000_0000 && math.Mod(n, 8) == 0
}

// gradeAddresses grades a difference between two network addresses. It is presumed noise if the host is the same, and both ports are
// ephemeral and not written in the code.
func (f *differ) gradeAddresses(old, new string) grade {
	const firstChosen, last = 32768, 65535
	isChosen := func(s *side, port string) bool {
		n, _ := strconv.Atoi(port)
		return firstChosen <= n && n <= last && !s.hasInCode(port)
	}
	a, b := lastNumber.FindString(old), lastNumber.FindString(new)
	if strings.TrimSuffix(old, a) == strings.TrimSuffix(new, b) && isChosen(f.old.side, a) && isChosen(f.new.side, b) {
		return presumed
	}
	return changed
}

// gradeTemporaryNames grades two names within temporary paths. Names that are written in the code were not generated.
func (f *differ) gradeTemporaryNames(old, new string) grade {
	isDrawn := func(name string) bool {
		return strings.HasPrefix(name, "tmp") || strings.ContainsAny(name, "0123456789")
	}
	switch {
	case f.old.hasInCode(strings.TrimSuffix(old, "/")) && f.new.hasInCode(strings.TrimSuffix(new, "/")):
		return changed
	case isDrawn(old) || isDrawn(new):
		return presumed
	}
	return doubtful
}

// gradeCheckouts grades two folders, one of which is a review's checkout of the base. The other must be the project's root. The checkout
// is named as the root is, which must do for a recording from elsewhere.
func (f *differ) gradeCheckouts(old, new string) grade {
	old, new = path.Clean(old), path.Clean(new)
	isRoot := func(folder string) bool { return slices.Contains(f.projectRoots, folder) }
	isWithinRoot := func(folder string) bool {
		return !strings.Contains(folder, BaseFolder) &&
			slices.ContainsFunc(f.projectRoots, func(root string) bool { return root != "" && strings.HasPrefix(folder, root+"/") })
	}
	if isRoot(old) || isRoot(new) || path.Base(old) == path.Base(new) && !isWithinRoot(old) && !isWithinRoot(new) {
		return noise
	}
	return changed
}

// gradeNumbers grades two numbers, which may be timestamps, line numbers, measurements, addresses or ports.
func (f *differ) gradeNumbers(name string, h hunk) grade {
	old, new := h.old.text(), h.new.text()
	a, _ := strconv.ParseFloat(old, 64)
	b, _ := strconv.ParseFloat(new, 64)
	switch {
	case f.clock.gradeEpochTimes(a, b) != changed:
		return f.clock.gradeEpochTimes(a, b)
	case sourceLine.MatchString(h.old.before()), measurementName.MatchString(name) && f.clock.couldMeasure(old, new):
		return noise
	case isAddress(a) && isAddress(b), measuredName.MatchString(name):
		return presumed
	case portName.MatchString(name):
		return f.gradeAddresses(old, new)
	case timedName.MatchString(name) && strings.Contains(old, ".") && strings.Contains(new, "."), !f.strict && internalName.MatchString(name),
		areTokens(h.old.token(), h.new.token()):
		return doubtful
	}
	return changed
}

// hasInCode reports whether a text stands in the command or in the source of a function that ran.
func (s *side) hasInCode(text string) bool {
	found, known := s.inCode[text]
	if !known {
		found = strings.Contains(s.code(), text)
		s.inCode[text] = found
	}
	return found
}

// readCode returns the command and all recorded source as one text.
func (s *side) readCode() string {
	lines := slices.Clone(s.Run.Command)
	for _, f := range s.Functions() {
		if source := s.Source(f.ID); source != nil {
			lines = append(lines, source.Lines...)
		}
	}
	return strings.Join(lines, "\n")
}

// UUIDPattern is a regular expression, in POSIX syntax too, for a UUID with dashes or without.
const UUIDPattern = `[0-9a-fA-F]{8}(-?[0-9a-fA-F]{4}){3}-?[0-9a-fA-F]{12}`

var anyUUID = regexp.MustCompile(UUIDPattern)

// addUUIDs adds each UUID in a text to a set, in the form of [plainUUID].
func addUUIDs(to map[string]bool, text string) {
	const shortest = 32
	if len(text) < shortest {
		return
	}
	for _, found := range anyUUID.FindAllString(text, -1) {
		to[plainUUID(found)] = true
	}
}

// findWrittenUUIDs returns the plain UUIDs in the code of both runs and in the project's files, and whether all were searched.
func (c *comparer) findWrittenUUIDs() (_ map[string]bool, complete bool) {
	written, inFiles, complete := map[string]bool{}, "", true
	if c.searchProject != nil {
		inFiles, complete = c.searchProject(UUIDPattern)
	}
	for _, text := range []string{c.old.code(), c.new.code(), inFiles} {
		addUUIDs(written, text)
	}
	return written, complete
}

// findUUIDs returns the plain UUIDs that a scenario has anywhere in its values.
func findUUIDs(tree *trace.Tree) map[string]bool {
	found := map[string]bool{}
	for n := range tree.All() {
		addUUIDs(found, n.Name())
		for _, fields := range [][]trace.Field{n.Args(), {{Value: n.Result()}}, n.Changed(), n.Attributes(), n.Payload()} {
			for f := range (trace.Value{Items: fields}).All() {
				addUUIDs(found, f.Name)
				addUUIDs(found, f.Value.Text)
			}
		}
	}
	return found
}
