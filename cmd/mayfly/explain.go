package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mayfly-sandbox/mayfly"
)

func (a *app) explainCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "explain [SCRIPT | -c CODE | -]",
		Short:   "Say whether a script would run, and where, without running it",
		Long:    "Screens and routes the code, and runs none of it. It exits as run would before the code starts.",
		Example: "  mayfly explain analyse.py --file helpers.py\n  mayfly explain -c 'import socket' --json",
	}
	flags := newRequestFlags(command)
	command.RunE = a.withConfig(func(ctx context.Context, config mayfly.Config, args []string) error {
		request, err := flags.prepare(&config, args)
		if err != nil {
			return err
		}
		sandbox, err := a.openSandbox(ctx, config)
		if err != nil {
			return err
		}
		defer sandbox.Close()

		explanation, err := sandbox.Explain(ctx, request)
		if err != nil {
			return err
		}
		if flags.json {
			err = printJSON(explanation)
		} else {
			_, err = fmt.Print(explanationText(explanation))
		}
		if err != nil {
			return err
		}
		return exitForStatus(mayfly.Status(explanation.Verdict))
	})
	return command
}

func explanationText(e *mayfly.Explanation) string {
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
