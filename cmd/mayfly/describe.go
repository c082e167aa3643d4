package main

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mayfly-sandbox/mayfly"
)

func (a *app) describeCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "describe FILE",
		Short: "Say what is in a table, and how to load it",
		Long: `Reads a CSV, .xlsx, Parquet or JSON file as mayfly.read_table would, and runs no code. It
gives the format, each column's type, range and commonest values, a few rows, the reader's
notes and the call that loads the file. It is short enough to hand to a model.`,
		Example: `  mayfly describe sales.csv
  mayfly describe budget.xlsx --sheet 2025
  mayfly describe export.csv --option dayfirst=true --option 'delimiter=;' --json`,
		Args: cobra.ExactArgs(1),
	}
	asJSON := command.Flags().Bool("json", false, "print one line of JSON")
	sheet := command.Flags().String("sheet", "", "describe the workbook's sheet of this `NAME`")
	pairs := command.Flags().StringArray("option", nil,
		"override a guess with `NAME=VALUE`, as for mayfly.read_table; may be repeated")

	command.RunE = a.withConfig(func(ctx context.Context, config mayfly.Config, args []string) error {
		options, err := parseOptions(*pairs)
		if err != nil {
			return err
		}
		sandbox, err := a.openSandbox(ctx, config)
		if err != nil {
			return err
		}
		defer sandbox.Close()

		request := mayfly.DescribeRequest{File: mayfly.File{Path: args[0]}, Options: options, Sheet: *sheet}
		description, err := sandbox.Describe(ctx, request)
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(description)
		}
		_, err = fmt.Print(description)
		return err
	})
	return command
}

func parseOptions(pairs []string) (map[string]any, error) {
	options := map[string]any{}
	for _, pair := range pairs {
		name, text, ok := strings.Cut(pair, "=")
		if !ok {
			return nil, usagef("--option %q is not NAME=VALUE", pair)
		}
		options[name] = parseOptionValue(text)
	}
	return options, nil
}

// pythonBooleans respells Python's booleans as JSON's.
var pythonBooleans = strings.NewReplacer("True", "true", "False", "false")

// parseOptionValue takes JSON, or JSON with Python's booleans. Anything else is a string.
func parseOptionValue(text string) any {
	for _, spelling := range []string{text, pythonBooleans.Replace(text)} {
		var value any
		if err := json.Unmarshal([]byte(spelling), &value); err == nil {
			return value
		}
	}
	return text
}
