package render

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/rootline/rootline/trace"
)

// maxIndent keeps deep recursion from spending the room on spaces.
const maxIndent = 24

// A treeView is a call tree together with the choice of which spans to show when not all of them fit.
type treeView struct {
	recording *trace.Recording
	tree      *trace.Tree
	// printer measures the lines.
	printer Printer
	// anchors are shown first, and then whatever is nearest to them.
	anchors []trace.Node
	// within leaves out every span that is neither above nor beneath an anchor.
	within bool
	// foldsCallers leaves out most of the calls above the anchors, and draws the other spans there without their values.
	foldsCallers bool
	// focusWidth is the least room for each value of a focus.
	focusWidth int
	// briefLines keeps the lines that are costly to write, since a tree is drawn several times to find a size that fits.
	briefLines map[briefLineKey]Text
	// brief keeps values short, and leaves out what is far from the anchors, even where there is room.
	brief bool
	// shares has the room for the steps of each zoomed call. It is nil if steps are not limited.
	shares map[trace.Node]int
}

// shortestLine is the least room that a span takes in a tree.
const shortestLine = 8

// draw returns as many of the ranked spans as fit in room bytes, and the number of spans left out.
func (v treeView) draw(ranked ranking, room int) (Text, int) {
	if ranked.count <= room/shortestLine && !v.brief {
		for _, width := range []int{wide, medium} {
			if text := v.lines(ranked.first, width); v.printer.size(text) <= room {
				return text, 0
			}
		}
	}
	v.shares = v.shareSteps(ranked.zoomed, room*2/3)
	most := max(min(ranked.count, room/shortestLine), 0)
	shown := sort.Search(most, func(n int) bool { return v.printer.size(v.lines(ranked.first[:n+1], narrow)) > room })
	if shown == 0 {
		return nil, ranked.count
	}
	return v.lines(ranked.first[:shown], narrow), ranked.count - shown
}

func byOrder(a, b trace.Node) int { return a.Order() - b.Order() }

// indentation returns the spaces before a span that has depth drawn ancestors.
func indentation(depth int) string { return strings.Repeat("  ", 1+min(depth, maxIndent)) }

// lines draws the given spans of the tree, and counts the other spans at the places where they would stand.
func (v treeView) lines(shown []trace.Node, width int) Text {
	shown = slices.SortedFunc(slices.Values(shown), byOrder)
	writer := spanWriter{recording: v.recording, width: width, printer: v.printer}
	var text Text
	// open has the drawn ancestors of the next span.
	var open []trace.Node
	// next is the first span that has been neither drawn nor counted.
	next := 0
	skipTo := func(order int) {
		if order > next {
			text.addLine(indentation(len(open)), omission(count(order-next, "span")))
		}
		next = max(next, order)
	}
	closeUntil := func(n trace.Node) {
		for ; len(open) > 0 && (!n.Valid() || !open[len(open)-1].Contains(n)); open = open[:len(open)-1] {
			last := open[len(open)-1]
			skipTo(last.Order() + last.Size())
			if len(last.Folded()) > 0 {
				text.addLine(indentation(len(open)), omission("over the budget: "+writer.folds(last.Folded())))
			}
		}
	}
	for i, n := range shown {
		closeUntil(n)
		if callers := v.foldedCallers(n, open); callers != "" {
			text.addLine(indentation(len(open)), omission(count(n.Order()-next, "span")+", with "+callers))
			next = n.Order()
		}
		skipTo(n.Order())
		writer.relayed = n.HasError() && slices.ContainsFunc(shown[i+1:], func(child trace.Node) bool {
			return child.Parent() == n && child.HasError() && child.Error().String() == n.Error().String()
		})
		writer.shown = nil
		if len(open) > 0 && !v.isOuterCaller(open[len(open)-1]) {
			writer.shown = open[len(open)-1].Args()
		}
		text.add(indentation(len(open)), v.spanLine(n, writer))
		if !v.brief {
			text.add(timeTaken(n))
		}
		next++
		if n.Size() > 1 && (i+1 == len(shown) || !n.Contains(shown[i+1])) {
			text.add("  ", Styled(RoleOmission, fmt.Sprintf("[+%d]", n.Size()-1)))
			next = n.Order() + n.Size()
		}
		text.add(lineBreak, v.stepsBeneath(n, writer, len(open)))
		open = append(open, n)
	}
	closeUntil(trace.Node{})
	skipTo(v.tree.Len())
	return text
}

// folds describes the calls that the budget only counted, the most frequent functions first.
func (p spanWriter) folds(folds []trace.Fold) string {
	const most = 4
	folds = slices.SortedStableFunc(slices.Values(folds), func(a, b trace.Fold) int { return cmp.Compare(b.Calls, a.Calls) })
	var parts []string
	for _, fold := range folds[:min(len(folds), most)] {
		parts = append(parts, count(int(fold.Calls), "call")+" of "+shortName(p.recording.Function(fold.Function)))
	}
	if len(folds) > most {
		parts = append(parts, "and calls of "+count(len(folds)-most, "other function"))
	}
	return strings.Join(parts, ", ")
}
