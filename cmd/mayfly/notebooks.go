package main

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/settings"
)

func (a *app) notebooksCommand() *cobra.Command {
	command := group("notebooks", "List, inspect, roll back and delete notebooks")
	user := command.PersistentFlags().String("user", "", "`NAME` of the user whose notebooks they are (default local)")
	command.AddCommand(
		a.listNotebooksCommand(user),
		a.showNotebookCommand(user),
		a.rollBackNotebookCommand(user),
		a.deleteNotebookCommand(user),
	)
	return command
}

func (a *app) listNotebooksCommand(user *string) *cobra.Command {
	command := &cobra.Command{Use: "list", Short: "List a user's notebooks", Args: cobra.ExactArgs(0)}
	list := newListing(command, "NAME", "STEPS", "SIZE", "EXPIRES")
	command.RunE = a.withSandbox(func(ctx context.Context, sandbox *mayfly.Sandbox, _ []string) error {
		notebooks, err := sandbox.Notebooks(ctx, *user)
		if err != nil {
			return err
		}
		for _, notebook := range notebooks {
			latest := notebook.Steps[len(notebook.Steps)-1]
			list.add(notebook, notebook.Name, latest.Step, settings.Size(notebook.Bytes), notebook.Expires)
		}
		return list.finish()
	})
	return command
}

func (a *app) showNotebookCommand(user *string) *cobra.Command {
	command := &cobra.Command{
		Use:   "show NAME",
		Short: "Show a notebook's steps, variables and files",
		Args:  cobra.ExactArgs(1),
	}
	list := newListing(command, "KIND", "NAME", "DETAIL")
	command.RunE = a.withSandbox(func(ctx context.Context, sandbox *mayfly.Sandbox, args []string) error {
		notebook, err := sandbox.InspectNotebook(ctx, *user, args[0])
		if err != nil {
			return err
		}
		if list.json {
			return printJSON(notebook)
		}
		for _, step := range notebook.Steps {
			list.add(step, "step", step.Step, string(step.Status)+", run "+step.Run)
		}
		for _, item := range notebook.Contents {
			firstLine, _, _ := strings.Cut(cmp.Or(item.Detail, settings.Size(item.Bytes)), "\n")
			list.add(item, item.Kind, item.Name, firstLine)
		}
		return list.finish()
	})
	return command
}

func (a *app) rollBackNotebookCommand(user *string) *cobra.Command {
	command := &cobra.Command{
		Use:   "rollback NAME STEP",
		Short: "Go back to before a step, and forget it and later ones",
		Args:  cobra.ExactArgs(2),
	}
	command.RunE = a.withSandbox(func(ctx context.Context, sandbox *mayfly.Sandbox, args []string) error {
		step, err := strconv.Atoi(args[1])
		if err != nil {
			return usagef("%q is not the number of a step", args[1])
		}
		return sandbox.RollBackNotebook(ctx, *user, args[0], step)
	})
	return command
}

func (a *app) deleteNotebookCommand(user *string) *cobra.Command {
	command := &cobra.Command{Use: "delete NAME", Short: "Delete a notebook", Args: cobra.ExactArgs(1)}
	command.RunE = a.withSandbox(func(ctx context.Context, sandbox *mayfly.Sandbox, args []string) error {
		return sandbox.DeleteNotebook(ctx, *user, args[0])
	})
	return command
}
