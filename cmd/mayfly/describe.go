package main

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mayfly-sandbox/mayfly"
)

func (a *app) describe() *cobra.Command {
	var asJSON bool
	var options []string
	command := &cobra.Command{
		Use:   "describe FILE",
		Short: "Say what is in a CSV file, and how to load it",
		Long: `Reads a CSV file as mayfly.read_csv would, and runs no code. It gives the dialect, each
column's type, range and commonest values, a few rows, the reader's notes and the
pandas call that loads the file. It is short enough to hand to a model.`,
		Example: "  mayfly describe sales.csv\n  mayfly describe export.csv --option dayfirst=true --option 'delimiter=;' --json",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			config, err := a.config()
			if err != nil {
				return err
			}
			request := mayfly.DescribeRequest{File: mayfly.File{Path: args[0]}, Options: map[string]any{}}
			for _, option := range options {
				name, text, ok := strings.Cut(option, "=")
				var value any
				if !ok {
					return usagef("--option %q is not NAME=VALUE", option)
				} else if json.Unmarshal([]byte(strings.NewReplacer("True", "true", "False", "false").Replace(text)), &value) != nil {
					value = text
				} else if _, plain := value.(bool); !plain {
					_ = json.Unmarshal([]byte(text), &value) // a list may hold those words
				}
				request.Options[name] = value
			}
			sandbox, err := a.open(command.Context(), config)
			if err != nil {
				return err
			}
			defer sandbox.Close()
			description, err := sandbox.Describe(command.Context(), request)
			if err != nil {
				return err
			} else if asJSON {
				return printJSON(os.Stdout, description)
			}
			_, err = fmt.Print(description)
			return err
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print one line of JSON")
	command.Flags().StringArrayVar(&options, "option", nil, "override a guess with `NAME=VALUE`, as for mayfly.read_csv; may be repeated")
	return command
}
