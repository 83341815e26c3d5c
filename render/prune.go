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

// A view is a tree with the spans that matter most to its reader.
type view struct {
	recording *trace.Recording
	tree      *trace.Tree
	// anchors are shown first, and then whatever is nearest to them.
	anchors []trace.Node
	// within leaves out all that is neither above nor beneath an anchor.
	within bool
	// brief keeps values short, and leaves out what is far from the anchors, even where there is room.
	brief bool
	// shares has the room for the steps of each zoomed call. It is nil while they may have all that they need.
	shares map[trace.Node]int
}

// shortestLine is the least room that a span takes in a tree.
const shortestLine = 8

// draw returns as many of the ranked spans as fit, and how many that leaves out.
func (v view) draw(ranked ranking, room int) (string, int) {
	if ranked.count <= room/shortestLine && !v.brief {
		for _, width := range []int{wide, medium} {
			if text := v.lines(ranked.first, width); len(text) <= room {
				return text, 0
			}
		}
	}
	v.shares = v.shareSteps(ranked.zoomed, room*2/3)
	most := max(min(ranked.count, room/shortestLine), 0)
	shown := sort.Search(most, func(n int) bool { return len(v.lines(ranked.first[:n+1], narrow)) > room })
	if shown == 0 {
		return "", ranked.count
	}
	return v.lines(ranked.first[:shown], narrow), ranked.count - shown
}

func byOrder(a, b trace.Node) int { return a.Order() - b.Order() }

func indentation(depth int) string { return strings.Repeat("  ", 1+min(depth, maxIndent)) }

// lines draws some of the tree's spans, and counts the rest where they would stand.
func (v view) lines(shown []trace.Node, width int) string {
	shown = slices.SortedFunc(slices.Values(shown), byOrder)
	paint := painter{recording: v.recording, width: width}
	var text strings.Builder
	var open []trace.Node
	line := func(content string) {
		text.WriteString(indentation(len(open)) + content + "\n")
	}
	// next is the first span that has been neither drawn nor counted.
	next := 0
	skipTo := func(order int) {
		if order > next {
			line(trace.Ellipsis + " " + count(order-next, "span"))
		}
		next = max(next, order)
	}
	closeUntil := func(n trace.Node) {
		for ; len(open) > 0 && (!n.Valid() || !open[len(open)-1].Contains(n)); open = open[:len(open)-1] {
			last := open[len(open)-1]
			skipTo(last.Order() + last.Size())
			if len(last.Folded()) > 0 {
				line(trace.Ellipsis + " over the budget: " + paint.folds(last.Folded()))
			}
		}
	}
	for i, n := range shown {
		closeUntil(n)
		skipTo(n.Order())
		paint.relayed = n.HasError() && trace.Find(n.Children(), func(child trace.Node) bool {
			_, drawn := slices.BinarySearchFunc(shown, child, byOrder)
			return drawn && child.HasError() && child.Error().String() == n.Error().String()
		}).Valid()
		if paint.shown = nil; len(open) > 0 {
			paint.shown = open[len(open)-1].Args()
		}
		content := paint.span(n.Span())
		if next++; n.Size() > 1 && (i+1 == len(shown) || !n.Contains(shown[i+1])) {
			content += fmt.Sprintf("  [+%d]", n.Size()-1)
			next = n.Order() + n.Size()
		}
		line(content)
		text.WriteString(v.stepsBeneath(n, paint, len(open)))
		open = append(open, n)
	}
	closeUntil(trace.Node{})
	skipTo(v.tree.Len())
	return text.String()
}

func (p painter) folds(folds []trace.Fold) string {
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
