package main

import (
	"cmp"
	"context"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/settings"
)

func (a *app) notebooks() *cobra.Command {
	var user string
	command := func(use, short string, body func(context.Context, *mayfly.Sandbox, []string) error) *cobra.Command {
		return &cobra.Command{Use: use, Short: short, Args: cobra.ExactArgs(strings.Count(use, " ")), RunE: func(command *cobra.Command, args []string) error {
			config, err := a.config()
			if err != nil {
				return err
			}
			sandbox, err := a.open(command.Context(), config)
			if err != nil {
				return err
			}
			defer sandbox.Close()
			return body(command.Context(), sandbox, args)
		}}
	}
	var all, one *listing
	list := command("list", "List a user's notebooks", func(ctx context.Context, s *mayfly.Sandbox, _ []string) error {
		notebooks, err := s.Notebooks(ctx, user)
		for _, n := range notebooks {
			err = cmp.Or(err, all.add(n, n.Name, n.Steps[len(n.Steps)-1].Step, settings.Size(n.Bytes), n.Expires))
		}
		return cmp.Or(err, all.finish())
	})
	show := command("show NAME", "Show a notebook's steps, variables and files", func(ctx context.Context, s *mayfly.Sandbox, args []string) error {
		n, err := s.InspectNotebook(ctx, user, args[0])
		if err != nil {
			return err
		} else if one.json {
			return printJSON(os.Stdout, n)
		}
		for _, step := range n.Steps {
			err = cmp.Or(err, one.add(nil, "step", step.Step, string(step.Status)+", run "+step.Run))
		}
		for _, item := range n.Contents {
			detail, _, _ := strings.Cut(cmp.Or(item.Detail, settings.Size(item.Bytes)), "\n")
			err = cmp.Or(err, one.add(nil, item.Kind, item.Name, detail))
		}
		return cmp.Or(err, one.finish())
	})
	all, one = newListing(list, "NAME STEPS SIZE EXPIRES"), newListing(show, "KIND NAME DETAIL")
	rollback := command("rollback NAME STEP", "Go back to before a step, and forget it and later ones", func(ctx context.Context, s *mayfly.Sandbox, args []string) error {
		step, err := strconv.Atoi(args[1])
		if err != nil {
			return usagef("%q is not the number of a step", args[1])
		}
		return s.RollBackNotebook(ctx, user, args[0], step)
	})
	remove := command("delete NAME", "Delete a notebook", func(ctx context.Context, s *mayfly.Sandbox, args []string) error {
		return s.DeleteNotebook(ctx, user, args[0])
	})
	notebooks := group("notebooks", "List, inspect, roll back and delete notebooks", list, show, rollback, remove)
	notebooks.PersistentFlags().StringVar(&user, "user", "", "`NAME` of the user whose notebooks they are (default local)")
	return notebooks
}
