package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/rootline/rootline/agents/setup"
	"github.com/rootline/rootline/bench/cases"
)

// A cell is one run of one case, in one lane, at one limit on tool calls.
type cell struct {
	Case   string `json:"case"`
	Lane   string `json:"lane"`
	Limit  int    `json:"limit"`
	Repeat int    `json:"repeat"`
}

func (c *comparison) runCase(ctx context.Context, bug cases.Case, cells []cell) (results []result, err error) {
	work, err := os.MkdirTemp("", "lanes-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(work)
	s, err := c.prepare(ctx, bug, work)
	if err != nil {
		return nil, err
	}
	if err := c.install(s); err != nil {
		return nil, err
	}
	for _, next := range cells {
		r := result{cell: next, agents: c.agents}
		r.Folder = filepath.Join("cells", bug.ID, fmt.Sprintf("%s-%d-%d", next.Lane, next.Limit, next.Repeat))
		kept := filepath.Join(c.out, r.Folder)
		if err := os.MkdirAll(kept, 0o755); err != nil {
			return results, err
		}
		if err := c.diagnose(ctx, s, &r, kept); err != nil {
			return results, err
		}
		if err := c.fix(ctx, s, &r, kept); err != nil {
			return results, err
		}
		if err := appendResult(c.out, r); err != nil {
			return results, err
		}
		log.Printf("%s: named %t, fixed %t", r.Folder, r.Named, r.Fixed)
		results = append(results, r)
	}
	return results, nil
}

// install makes a folder for each lane's path. The plain one hides any Rootline that the machine has.
func (c *comparison) install(s *subject) error {
	const missing = "#!/bin/sh\necho 'rootline: not found' >&2\nexit 127\n"
	return errors.Join(
		os.Mkdir(s.programs(plain), 0o755), os.WriteFile(filepath.Join(s.programs(plain), "rootline"), []byte(missing), 0o755),
		os.Mkdir(s.programs(withRootline), 0o755), os.Symlink(c.rootline, filepath.Join(s.programs(withRootline), "rootline")),
	)
}

func (s *subject) programs(lane string) string { return filepath.Join(s.work, "."+lane) }

func allowance(limit int) string {
	if limit == 0 {
		return "You may make any number of tool calls."
	}
	return fmt.Sprintf("You may make %d tool calls, and more are refused.", limit)
}

func (c *comparison) diagnose(ctx context.Context, s *subject, r *result, kept string) (err error) {
	if err := s.reset(); err != nil {
		return err
	}
	d := newToolServer(s.first(s.programs(r.Lane)), r.Limit)
	d.takeAnswer()
	tests := strings.Join(s.Command, " ")
	prompt := fmt.Sprintf(`Find the one function that holds the fault behind this ticket. Someone else will fix it, from your answer.

Ticket: %s

The test %s shows the fault, and this runs the tests: %s
%s
You reach the project only through the tools of the server "lanes". %s
End by calling the tool answer, which is free.
`, s.Ticket, s.Failing, tests, s.layout, allowance(r.Limit))
	if r.Lane == withRootline {
		server, err := d.offerRootline(ctx, c.rootline, s.folder)
		if err != nil {
			return err
		}
		defer server.Close()
		var includes string
		for _, name := range s.Include {
			includes += " --include " + name
		}
		_, skill, _ := strings.Cut(setup.Skill, "\n---\n")
		prompt += fmt.Sprintf("%s\nHere, this records the tests: rootline run --transport spool%s -- %s\n", skill, includes, tests)
	}
	r.Diagnosis, err = c.work(ctx, c.agents.Diagnoser, prompt, d, filepath.Join(kept, "diagnosis"))
	r.Answer, r.Named = d.answer, names(d.answer, s.Answer)
	return err
}

// fix is the same in both lanes, so they differ only by the diagnosis.
func (c *comparison) fix(ctx context.Context, s *subject, r *result, kept string) (err error) {
	if err := errors.Join(s.reset(), s.hideTests()); err != nil {
		return err
	}
	diagnosis := "There is no diagnosis."
	if r.Answer != (answer{}) {
		diagnosis = fmt.Sprintf("Diagnosis: the fault is in %s, in %s. %s", r.Answer.Function, r.Answer.File, r.Answer.Explanation)
	}
	prompt := fmt.Sprintf(`Fix the fault behind this ticket, by changing the project's source. Tests that you cannot see will judge the fix.

Ticket: %s

%s
%s
You reach the project only through the tools of the server "lanes". %s
`, s.Ticket, diagnosis, s.layout, allowance(c.agents.FixCalls))
	d := newToolServer(s.first(s.programs(plain)), c.agents.FixCalls)
	if r.Fix, err = c.work(ctx, c.agents.Fixer, prompt, d, filepath.Join(kept, "fix")); err != nil {
		return err
	}
	r.Changed, r.Fixed, err = s.judge(ctx, kept)
	return err
}
