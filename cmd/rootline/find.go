package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rootline/rootline/diagnose"
	"github.com/rootline/rootline/effect/kinds"
	"github.com/rootline/rootline/render"
	"github.com/rootline/rootline/trace"
)

func findCommand() *cobra.Command {
	r := new(reading)
	var terms []diagnose.SearchTerm
	var asJSON bool
	cmd := r.runWithRecording(&cobra.Command{
		Use:   "find [REC] [TEXT]",
		Short: "Find spans by name, SQL, error or value",
		Long: `Find prints the spans that have TEXT in their name, statement, error or values, those of failed
scenarios first, led by the innermost call that made or changed the value. Each flag narrows the
search, and can stand without TEXT. Case does not matter.`,
		Example: `  rootline find chargeKey
  rootline find --sql 'insert into charges' --value 42-2
  rootline find --name chargeKey --value attempt=2
  rootline find server.rootline --error ''`,
	}, func() error {
		r.show("Searching")
		if asJSON {
			return render.FindJSON(r, r.recording, r.scenarios, terms)
		}
		return r.print(render.Find(r.recording, r.scenarios, terms, r.options))
	})
	r.addReportFlags(cmd)
	flags := cmd.Flags()
	for _, flag := range []struct {
		aspect diagnose.Aspect
		usage  string
	}{
		{diagnose.ByName, "a `part` of a function's name, a URL or a log message"},
		{diagnose.BySQL, "a `part` of a statement"},
		{diagnose.ByError, "a `part` of an error's type or message; '' finds every error"},
		{diagnose.ByValue, "a `value`, a part of a text, or NAME=VALUE"},
		{diagnose.ByKind, "a `kind` of span: " + strings.Join(kinds.Names(), ", ") + ", or another that the recording has"},
	} {
		flags.Func(string(flag.aspect), flag.usage, func(text string) error {
			terms = append(terms, diagnose.SearchTerm{Aspect: flag.aspect, Text: text})
			return nil
		})
	}
	completeWith(cmd, "kind", kinds.Names()...)
	flags.BoolVar(&asJSON, "json", false, "print JSON, with every span that matches")
	acceptTextArgument(cmd, func(texts []string) error {
		for _, text := range texts {
			if strings.TrimSpace(text) == "" {
				return errors.New("the text to find is empty; --value '' finds empty values")
			}
			terms = slices.Insert(terms, 0, diagnose.SearchTerm{Text: text})
		}
		if terms == nil {
			return errors.New("say what to find: a text, or --name, --sql, --error, --value or --kind")
		}
		return nil
	})
	return cmd
}

// acceptTextArgument lets a command that reads a recording take a text after it. One argument alone is the recording if it is one,
// or is named like one. The function is given the text, if there is any.
func acceptTextArgument(cmd *cobra.Command, take func(texts []string) error) {
	read := cmd.RunE
	cmd.Args = cobra.ArbitraryArgs
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		paths := 0
		if len(args) > 0 && (strings.HasSuffix(args[0], ".rootline") || trace.IsRecording(args[0])) {
			paths = 1
		}
		switch {
		case len(args) > 2:
			return fmt.Errorf("%s takes a recording and one text; put quotes around a text with spaces", cmd.Name())
		case len(args) == 2 && paths == 0:
			return fmt.Errorf("%q is not a recording that can be read; put quotes around a text with spaces", args[0])
		}
		if err := take(args[paths:]); err != nil {
			return err
		}
		return read(cmd, args[:paths])
	}
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		if strings.HasPrefix(err.Error(), "unknown shorthand flag") {
			err = fmt.Errorf("%w; put -- before a text that begins with a dash", err)
		}
		return cmd.Root().FlagErrorFunc()(cmd, err)
	})
}
