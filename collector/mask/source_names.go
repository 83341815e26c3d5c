package mask

import (
	"slices"
	"strings"
)

// A binder follows the tokens of a function's source, and finds the suspicion that the names around each literal cast on it.
type binder struct {
	*Masker
	lang   language
	tokens []token
	// returns is the suspicion on what the function returns.
	returns suspicion
	// levels has the suspicion on each token that is a literal.
	levels []suspicion
	open   []bracket
}

// A bracket is a pair of brackets that is open, or the function itself. Its items are parted by commas, and its statements by their ends.
type bracket struct {
	// inherited is the suspicion with which each item begins, and level that on the rest of the current one.
	inherited, level suspicion
	// positions has the suspicion on each item, and last that on the last, where the callee or the targets of an assignment tell.
	positions []suspicion
	last      suspicion
	// takesNames says that its first item is a name to look up or to set, and holdsStatements that it may be a block.
	takesNames, holdsStatements bool
	index                       int
	// item and statement are the first tokens of the current ones.
	item, statement int
	// annotated says that the item's name has come before a colon.
	annotated bool
}

var (
	// keywords begin statements in which a colon follows no name.
	keywords = setOf("if elif else while for case default lambda def class with try except finally when match")
	// wrappers return their argument in another type, and reshapers take what is no part of the text that they work on.
	wrappers = setOf("byte secret fromhex dedent or orelse of valueof spec intern hash wrap unhexlify array list")
	// converters are wrappers of their first argument alone.
	converters = setOf("bytes bytearray str string")
	reshapers  = setOf("encode getbytes split strip lstrip rstrip trim join replace startswith endswith format open len")
	setters    = setOf("set put add setdefault setenv setitem setattr header pop with entry pair input prompt getpass getattr")
	comparers  = setOf("equal equals eq compare matches")
)

// at returns the token at an index, or the zero token beyond either end.
func (b *binder) at(i int) token {
	if i < 0 || i >= len(b.tokens) {
		return token{}
	}
	return b.tokens[i]
}

// neighbour returns the index of the next token in a direction that is no line's end.
func (b *binder) neighbour(i, step int) int {
	for i += step; b.at(i).kind == lineEndToken; {
		i += step
	}
	return i
}

// bind walks the tokens, and sets the suspicion on each literal in levels.
func (b *binder) bind() {
	b.levels, b.open = make([]suspicion, len(b.tokens)), []bracket{{holdsStatements: true}}
	for i, t := range b.tokens {
		in := &b.open[len(b.open)-1]
		switch {
		case t.kind == stringToken || t.kind == numberToken:
			b.levels[i] = b.literal(in, i)
		case t.is("(") || t.is("[") || t.is("{"):
			b.open = append(b.open, b.opened(in, i))
		case t.is(")") || t.is("]") || t.is("}"):
			if len(b.open) > 1 {
				b.open = b.open[:len(b.open)-1]
			}
			if outer := &b.open[len(b.open)-1]; t.is("}") && b.lang == java {
				outer.beginItem(i + 1)
			}
		case t.is(","):
			b.nextItem(in, i)
		case t.is(";") || t.kind == lineEndToken && b.endsStatement(in, i):
			if in.statement = i + 1; in.holdsStatements {
				in.index, in.positions = 0, nil
			}
			in.beginItem(i + 1)
		case t.kind == lineEndToken && in.item == i:
			in.item++
		case t.is("=") || t.is(":=") || t.is("+=") || b.lang == kotlin && (t.is("to") || t.is("by")):
			b.assign(in, i)
		case t.is(":"):
			b.colon(in, i)
		case t.is("return"):
			in.level = b.returns
		}
	}
}

// beginItem starts an item at a token, with the suspicion that the bracket and the item's position give it.
func (in *bracket) beginItem(first int) {
	in.item, in.level, in.annotated = first, in.inherited, false
	if in.takesNames && in.index == 0 {
		in.level = innocent
	}
	if in.index < len(in.positions) {
		in.level = max(in.level, in.positions[in.index])
	}
}

// endsStatement reports whether the line's end at a token also ends a statement.
func (b *binder) endsStatement(in *bracket, i int) bool {
	if b.lang == python || b.lang == java {
		return b.lang == python && len(b.open) == 1
	}
	before, after := b.at(i-1), b.at(i+1)
	goesOn := before.kind == signToken && strings.IndexByte(")]}", before.text[0]) < 0 && !before.is(":") && !before.is("?")
	return in.item < i && !goesOn && !after.is(".") && !after.is("+") && !after.is("?:")
}

// nextItem starts the item after a comma. That is suspect if the item before it is a secret's name, as in getenv("DB_PASSWORD", "x").
func (b *binder) nextItem(in *bracket, comma int) {
	before, alone := b.at(comma-1), in.item == comma-1
	in.index++
	in.beginItem(comma + 1)
	if !alone || before.kind != stringToken || !all(before.text, isNameByte) {
		return
	}
	// Names and values take turns. Out of turn, words with spaces are the next case in a test's table.
	isValue := in.takesNames && (in.index%2 == 1 || !strings.Contains(b.at(b.neighbour(comma, 1)).text, " "))
	if named := b.suspect(before.text); isValue || strings.HasPrefix(before.text, "--") && !strings.HasPrefix(b.at(comma+1).text, "-") {
		in.level = max(in.level, named)
	} else if named >= probable {
		in.level = max(in.level, ifTokenLike)
	}
}

// nameBefore returns the name of what ends before a token: a variable, a field, a key or a getter.
func (b *binder) nameBefore(i int) string {
	i--
	if b.lang == golang && (b.at(i).is("string") || b.at(i).is("byte")) {
		for i--; b.at(i).is("[") || b.at(i).is("]"); {
			i--
		}
	}
	if b.at(i).is("]") && b.at(i-1).is("[") || b.at(i).is(")") && b.at(i-1).is("(") {
		i -= 2
	} else if (b.at(i).is("]") || b.at(i).is(")")) && b.at(i-1).kind == stringToken {
		i--
	}
	if t := b.at(i); t.kind == nameToken || t.kind == stringToken && all(t.text, isNameByte) {
		return t.text
	}
	return ""
}

// nameAfter returns the last name in the dotted path that begins at a token, and the token after that.
func (b *binder) nameAfter(i int) (name string, next int) {
	for b.at(i).kind == nameToken {
		if name, i = b.at(i).text, i+1; b.at(i).is("(") && b.at(i+1).is(")") {
			i += 2
		}
		if !b.at(i).is(".") {
			break
		}
		i++
	}
	return name, i
}

// assign sets the suspicion on what follows the assignment's sign at a token, from the names of its targets.
func (b *binder) assign(in *bracket, i int) {
	if in.annotated {
		return
	}
	name := b.nameBefore(i)
	if in.level = b.suspect(name); in.level == innocent {
		if in.level = min(in.inherited, ifGenerated); name == "default" || name == "value" {
			in.level = max(in.inherited, b.firstItemLevel(in))
		}
	}
	if !in.holdsStatements || b.lang == java || in.index == 0 || in.positions != nil {
		return
	}
	// It has several targets, as in user, password = "a", "b".
	for j := in.statement; j <= i; j++ {
		if b.at(j).is(",") || j == i {
			in.positions = append(in.positions, b.suspect(b.nameBefore(j)))
		}
	}
	in.index, in.level = 0, in.positions[0]
}

// firstItemLevel returns the suspicion that a call's first argument casts if it is a name in quotes. It is for the default in a call such
// as option("--password", default="x").
func (b *binder) firstItemLevel(in *bracket) suspicion {
	if first := b.at(b.neighbour(in.statement-1, 1)); first.kind == stringToken && all(first.text, isNameByte) {
		return b.suspect(first.text)
	}
	return innocent
}

// colon sets the suspicion on the rest of an item from the name before a colon, if that is a key or has a type after it.
func (b *binder) colon(in *bracket, i int) {
	if i-in.item > 6 || in.item >= i || slices.ContainsFunc(b.tokens[in.item:i], func(t token) bool {
		return t.kind == nameToken && keywords[t.text] || t.kind == signToken && !t.is(".")
	}) {
		return
	}
	in.annotated = true
	if in.level = b.suspect(b.nameBefore(i)); in.level == innocent {
		in.level = in.inherited.forFields()
	}
}

// literal returns the suspicion on the literal at a token: that of the name which it is compared with, or else that of its item.
func (b *binder) literal(in *bracket, i int) suspicion {
	before, after := b.at(i-1), b.at(i+1)
	switch {
	case before.is("==") || before.is("!="):
		return b.suspect(b.nameBefore(i - 1))
	case after.is("==") || after.is("!="):
		name, _ := b.nameAfter(i + 2)
		return b.suspect(name)
	case after.is(".") && strings.HasPrefix(b.at(i+2).text, "equals"):
		name, _ := b.nameAfter(i + 4)
		return b.suspect(name)
	case i == in.item && (after.is(":") || after.is("to")), after.is("in"), after.is(".") && b.at(i+2).is("join"):
		return innocent
	case i == in.item && b.at(b.neighbour(i, 1)).is(")"):
		return max(in.level, in.last)
	}
	return in.level
}

// opened returns the state of the bracket that opens at a token, with the suspicion that its items inherit.
func (b *binder) opened(outer *bracket, i int) bracket {
	in := bracket{inherited: outer.level, statement: i + 1}
	before := b.at(i - 1)
	follows := before.is(")") || before.is("]") ||
		before.kind == nameToken && !slices.Contains([]string{"return", "or", "else", "in", "to", "lazy"}, before.text)
	switch {
	case b.at(i).is("{"):
		in.holdsStatements = b.lang != python
		if before.is(")") {
			in.inherited = innocent
		}
	case before.is("==") || before.is("!=") || before.is("in"):
		in.inherited = b.suspect(b.nameBefore(i - 1))
	case b.at(i).is("[") && follows:
		in.inherited = innocent
	case before.is("const") || before.is("var"):
		in.holdsStatements = true
	case follows:
		b.call(&in, i)
	}
	in.beginItem(i + 1)
	return in
}

// call sets the suspicion on a call's arguments from the callee's name and its known parameters. The call's bracket opens at a token.
func (b *binder) call(in *bracket, i int) {
	callee := b.at(i - 1).text
	words, lower := wordsOf(callee), strings.ToLower(callee)
	in.positions = b.parameters[callee]
	in.takesNames = finders.hasAny(words) && words[0] != "secret" && lower != "valueof" || setters.hasAny(words)
	switch {
	case comparers.hasAny(words):
		in.inherited, in.takesNames = b.comparedLevel(i), false
	case reshapers[lower]:
		in.inherited = min(in.inherited, ifGenerated)
	case b.at(i-3).is("flag") || b.at(i-3).is("Map") || b.at(i-3).is("ImmutableMap"):
		in.inherited, in.takesNames = min(in.inherited, ifTokenLike), true
	case in.takesNames:
	case converters[lastOf(words)]:
		in.inherited, in.positions = innocent, []suspicion{in.inherited}
	case strings.HasSuffix(lower, "decode") && lower != "decode", wrappers[lower], wrappers[lastOf(words)]:
	default:
		in.inherited = min(in.inherited, ifTokenLike)
	}
	switch own := b.suspect(callee); {
	case own > innocent && (isTaker(callee) || len(words) == 1 || isUpper(callee[0]) && !finders[words[0]] || words[0] == "new"):
		in.last = own
	case logins[lower]:
		if !b.at(i + 2).is(")") {
			in.last = probable
		}
	}
}

// comparedLevel returns the suspicion on the receiver of a comparison, or on one of its arguments.
func (b *binder) comparedLevel(open int) (level suspicion) {
	if b.at(open - 2).is(".") {
		level = b.suspect(b.nameBefore(open - 2))
	}
	for i := open; i < open+32 && b.at(i).kind != noToken && !b.at(i).is(")"); i++ {
		if b.at(i).is(",") || i == open {
			if name, next := b.nameAfter(i + 1); b.at(next).is(",") || b.at(next).is(")") {
				level = max(level, b.suspect(name))
			}
		}
	}
	return min(level, probable)
}
