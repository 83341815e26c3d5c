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

// A cell identifies one trial: a case, a lane (with Rootline or without), a limit on tool calls, and the number of the repeat.
type cell struct {
	Case   string `json:"case"`
	Lane   string `json:"lane"`
	Limit  int    `json:"limit"`
	Repeat int    `json:"repeat"`
}

// runCase sets a bug up in a temporary folder, and runs the diagnosing and the fixing agent for each cell. It appends each result to the
// results file as it comes.
func (c *comparison) runCase(ctx context.Context, bug cases.Case, cells []cell) (results []result, err error) {
	work, err := os.MkdirTemp("", "lanes-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(work)
	s, err := c.prepareSubject(ctx, bug, work)
	if err != nil {
		return nil, err
	}
	if err := c.installLanePrograms(s); err != nil {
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

// installLanePrograms makes the folder that goes first on each lane's PATH. One links to Rootline, and the plain lane's has a failing
// stand-in that hides any Rootline on the machine.
func (c *comparison) installLanePrograms(s *subject) error {
	const missing = "#!/bin/sh\necho 'rootline: not found' >&2\nexit 127\n"
	return errors.Join(
		os.Mkdir(s.programFolder(plain), 0o755), os.WriteFile(filepath.Join(s.programFolder(plain), "rootline"), []byte(missing), 0o755),
		os.Mkdir(s.programFolder(withRootline), 0o755), os.Symlink(c.rootline, filepath.Join(s.programFolder(withRootline), "rootline")),
	)
}

// programFolder returns the folder that goes first on a lane's PATH.
func (s *subject) programFolder(lane string) string { return filepath.Join(s.work, "."+lane) }

// callLimitSentence returns the sentence of a prompt that tells an agent how many tool calls it may make.
func callLimitSentence(limit int) string {
	if limit == 0 {
		return "You may make any number of tool calls."
	}
	return fmt.Sprintf("You may make %d tool calls, and more are refused.", limit)
}

// diagnose runs the diagnosing agent on a new copy of the project, with Rootline's tools in the Rootline lane. It stores the answer, and
// whether that is right, in r, and the transcript in the folder kept.
func (c *comparison) diagnose(ctx context.Context, s *subject, r *result, kept string) (err error) {
	if err := s.reset(); err != nil {
		return err
	}
	d := newToolServer(s.prependPath(s.programFolder(r.Lane)), r.Limit)
	d.addAnswerTool()
	tests := strings.Join(s.Command, " ")
	prompt := fmt.Sprintf(`Find the one function that holds the fault behind this ticket. Someone else will fix it, from your answer.

Ticket: %s

The test %s shows the fault, and this runs the tests: %s
%s
You reach the project only through the tools of the server "lanes". %s
End by calling the tool answer, which is free.
`, s.Ticket, s.Failing, tests, s.layout, callLimitSentence(r.Limit))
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
	r.Diagnosis, err = c.runAgent(ctx, c.agents.Diagnoser, prompt, d, filepath.Join(kept, "diagnosis"))
	r.Answer, r.Named = d.answer, isRightAnswer(d.answer, s.Answer)
	return err
}

// fix runs the fixing agent with the diagnosis, on a new copy of the project without its tests, and stores in r whether the tests then
// pass. This stage is the same in both lanes, so they differ only by the diagnosis.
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
`, s.Ticket, diagnosis, s.layout, callLimitSentence(c.agents.FixCalls))
	d := newToolServer(s.prependPath(s.programFolder(plain)), c.agents.FixCalls)
	if r.Fix, err = c.runAgent(ctx, c.agents.Fixer, prompt, d, filepath.Join(kept, "fix")); err != nil {
		return err
	}
	r.Changed, r.Fixed, err = s.judge(ctx, kept)
	return err
}
