package main

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/mayfly-sandbox/mayfly/internal/state/bans"
	"github.com/mayfly-sandbox/mayfly/internal/state/names"
	"github.com/mayfly-sandbox/mayfly/store"
)

// group returns a command that is only a home for others.
func group(use, short string, commands ...*cobra.Command) *cobra.Command {
	command := &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: func(command *cobra.Command, _ []string) error {
		return cmp.Or(command.Help(), error(exitError{code: exitUsage}))
	}}
	command.AddCommand(commands...)
	return command
}

func (a *app) bans() *cobra.Command {
	list := &cobra.Command{Use: "list", Short: "List the bans in force", Args: cobra.NoArgs}
	table := newListing(list, "USER SINCE UNTIL REASON")
	list.RunE = a.withStore(func(ctx context.Context, s store.Store, _ []string) error {
		all, err := bans.List(ctx, s)
		for _, b := range all {
			err = cmp.Or(err, table.add(b, b.User, b.Since, b.Until, b.Reason))
		}
		return cmp.Or(err, table.finish())
	})

	add := &cobra.Command{Use: "add USER", Short: "Ban a user, and the users beneath it", Args: cobra.ExactArgs(1)}
	reason := add.Flags().String("reason", "banned by an operator", "the `TEXT` that the user is told")
	duration := add.Flags().Duration("for", 0, "how long, such as 24h (default until it is lifted)")
	add.RunE = a.withStore(func(ctx context.Context, s store.Store, args []string) error {
		if err := names.Check("a user", args[0]); err != nil {
			return exitError{exitUsage, err}
		} else if *duration < 0 || *duration > 0 && *duration < time.Second {
			return usagef("--for must be at least 1s")
		}
		ban := bans.New(args[0], *reason, *duration)
		if err := bans.Add(ctx, s, ban); err != nil {
			return err
		}
		say("%v", &ban)
		return nil
	})

	lift := &cobra.Command{Use: "lift USER", Short: "Lift a user's ban", Args: cobra.ExactArgs(1)}
	lift.RunE = a.withStore(func(ctx context.Context, s store.Store, args []string) error {
		was, err := bans.Lift(ctx, s, args[0])
		if err == nil && !was {
			return exitError{exitFailed, fmt.Errorf("%q has no ban of its own", args[0])}
		}
		return err
	})
	return group("bans", "List, add and lift bans", list, add, lift)
}
