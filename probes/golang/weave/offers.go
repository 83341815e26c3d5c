package weave

import (
	"fmt"
	"go/ast"
	"go/token"
	"slices"

	"github.com/rootline/rootline/probes"
	"github.com/rootline/rootline/trace"
)

// Offers returns the changes that --force can make on some lines of a file.
func Offers(name string, text []byte, lines []int) []probes.Offer {
	s, err := parse(name, text)
	if err != nil {
		return nil
	}
	var functions []*function
	w := &weaver{constants: map[string]bool{}, bodiless: map[string]bool{}, woven: func(f *function) { functions = append(functions, f) }}
	w.noteDeclarations(s)
	w.weave(s)

	var offers []probes.Offer
	for _, f := range functions {
		offers = append(offers, f.offers(name)...)
	}
	return slices.DeleteFunc(offers, func(o probes.Offer) bool { return !slices.Contains(lines, o.Reached) })
}

// offers returns each change that --force can make in a woven function, with the edit to the source that has the same effect.
func (f *function) offers(file string) (offers []probes.Offer) {
	add := func(n ast.Node, action trace.Action, from, to token.Pos, text string) {
		at, first, last := f.positions.Position(n.Pos()), f.positions.Position(from), f.positions.Position(to)
		o := probes.Offer{
			Force: probes.Force{Typed: fmt.Sprintf("%s:%d:%d=%s", file, at.Line, at.Column, action)},
			Edit:  probes.Edit{Line: first.Line, Column: first.Column, LastLine: last.Line, LastColumn: last.Column, Text: text},
		}
		for _, s := range f.sites[1:] {
			if s.node.Pos() <= n.Pos() {
				o.Reached = max(o.Reached, s.Line)
			}
		}
		offers = append(offers, o)
	}
	for _, s := range f.sites[1:] {
		switch n := s.node; s.kind {
		case siteStatement:
			add(n, trace.Skip, n.Pos(), n.End(), "")
		case siteCondition:
			add(n, trace.ForceFalse, n.Pos(), n.End(), "false")
			if !f.loops[n] {
				add(n, trace.ForceTrue, n.Pos(), n.End(), "true")
			}
		}
	}
	for _, p := range f.points {
		n := p.node
		binary, _ := n.(*ast.BinaryExpr)
		unary, _ := n.(*ast.UnaryExpr)
		switch {
		case p.action == trace.Drop:
			add(n, p.action, n.Pos(), n.End(), fmt.Sprint(p.joiner == token.LAND))
		case binary != nil && p.action == trace.Shift:
			add(n, p.action, binary.OpPos, binary.OpPos+token.Pos(len(binary.Op.String())), shifted[binary.Op].String())
		case binary != nil && inverted[binary.Op] == 0:
			add(n, p.action, n.Pos(), n.End(), "!("+probes.Replaced+")")
		case binary != nil:
			add(n, p.action, binary.OpPos, binary.OpPos+token.Pos(len(binary.Op.String())), inverted[binary.Op].String())
		case unary != nil && unary.Op == token.NOT:
			add(n, p.action, n.Pos(), unary.X.Pos(), "")
		default:
			add(n, p.action, n.Pos(), n.Pos(), "!")
		}
	}
	return offers
}
