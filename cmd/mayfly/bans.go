package main

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/mayfly-sandbox/mayfly"
)

func (a *app) bansCommand() *cobra.Command {
	return group("bans", "List, add and lift bans", a.listBansCommand(), a.addBanCommand(), a.liftBanCommand())
}

func (a *app) listBansCommand() *cobra.Command {
	command := &cobra.Command{Use: "list", Short: "List the bans in force", Args: cobra.NoArgs}
	list := newListing(command, "USER", "SINCE", "UNTIL", "REASON")
	command.RunE = a.withState(func(ctx context.Context, state *mayfly.State, _ []string) error {
		bans, err := state.Bans(ctx)
		if err != nil {
			return err
		}
		for _, ban := range bans {
			list.add(ban, ban.User, ban.Since, ban.Until, ban.Reason)
		}
		return list.finish()
	})
	return command
}

func (a *app) addBanCommand() *cobra.Command {
	command := &cobra.Command{Use: "add USER", Short: "Ban a user, and the users beneath it", Args: cobra.ExactArgs(1)}
	reason := command.Flags().String("reason", "banned by an operator", "the `TEXT` that the user is told")
	duration := command.Flags().Duration("for", 0, "how long, such as 24h (default until it is lifted)")
	command.RunE = a.withState(func(ctx context.Context, state *mayfly.State, args []string) error {
		if *duration != 0 && *duration < time.Second {
			return usagef("--for must be at least 1s")
		}
		ban, err := state.AddBan(ctx, args[0], *reason, *duration)
		if err != nil {
			return err
		}
		say("%v", ban)
		return nil
	})
	return command
}

func (a *app) liftBanCommand() *cobra.Command {
	command := &cobra.Command{Use: "lift USER", Short: "Lift a user's ban", Args: cobra.ExactArgs(1)}
	command.RunE = a.withState(func(ctx context.Context, state *mayfly.State, args []string) error {
		lifted, err := state.LiftBan(ctx, args[0])
		if err != nil {
			return err
		}
		if !lifted {
			return exitError{code: exitFailed, cause: fmt.Errorf("%q has no ban of its own", args[0])}
		}
		return nil
	})
	return command
}
