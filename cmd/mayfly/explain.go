package main

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mayfly-sandbox/mayfly"
)

func (a *app) explain() *cobra.Command {
	var flags requestFlags
	command := &cobra.Command{
		Use:     "explain [SCRIPT | -c CODE | -]",
		Short:   "Say whether a script would run, and where, without running it",
		Long:    "Screens and routes the code, and runs none of it. It exits as run would before the code starts.",
		Example: "  mayfly explain analyse.py --file helpers.py\n  mayfly explain -c 'import socket' --json",
		RunE: func(command *cobra.Command, args []string) error {
			config, err := flags.load(a, command, args)
			if err != nil {
				return err
			}
			sandbox, err := a.open(command.Context(), config)
			if err != nil {
				return err
			}
			defer sandbox.Close()
			e, err := sandbox.Explain(command.Context(), flags.request)
			if err != nil {
				return err
			}
			if flags.json {
				err = printJSON(os.Stdout, e)
			} else {
				_, err = fmt.Print(describeExplanation(e))
			}
			return cmp.Or(err, exitFor(mayfly.Status(e.Verdict)))
		},
	}
	flags.addTo(command)
	return command
}

func describeExplanation(e *mayfly.Explanation) string {
	var text strings.Builder
	row := func(label, value string) {
		if value != "" {
			fmt.Fprintf(&text, "%-9s%s\n", label+":", oneLine(value))
		}
	}
	row("verdict", e.Verdict)
	switch {
	case e.Error == nil:
		row("engine", e.Engine)
		row("reason", e.Route.Reason)
	case e.Verdict == string(mayfly.StatusFailed):
		row("reason", fmt.Sprintf("line %d: %s: %s", e.Error.Line, e.Error.Type, e.Error.Message))
	default:
		row("reason", e.Error.Message)
	}
	row("imports", strings.Join(e.Imports, ", "))
	return text.String()
}
