package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/mayfly-sandbox/mayfly/internal/state/keys"
	"github.com/mayfly-sandbox/mayfly/store"
)

func (a *app) keys() *cobra.Command {
	create := a.addKey("create USER", "Make a key for a user, and print it, this once", false)
	create.Example = "  mayfly keys create app --end-users --rate 50 --concurrency 8"
	adopt := a.addKey("import USER", "Take an existing key from standard input, such as Dify's", true)
	adopt.Example = `  echo "$CODE_EXECUTION_API_KEY" | mayfly keys import dify`

	list := &cobra.Command{Use: "list", Short: "List the keys, without their secrets", Args: cobra.NoArgs}
	table := newListing(list, "ID USER END-USERS METRICS RATE CONCURRENCY CREATED REVOKED")
	list.RunE = a.withStore(func(ctx context.Context, s store.Store, _ []string) error {
		all, err := keys.List(ctx, s)
		for _, k := range all {
			err = cmp.Or(err, table.add(k, k.ID, k.User, k.EndUsers, k.Metrics, k.Rate, k.Concurrency, k.Created, k.Revoked))
		}
		return cmp.Or(err, table.finish())
	})
	return group("keys", "Make, list and revoke the keys of mayfly serve", create, adopt, list,
		a.changeKey("revoke ID", "End a key, on running servers too", keys.Revoke),
		a.changeKey("remove ID", "Forget a key; a server that starts with none needs none", keys.Remove))
}

func (a *app) addKey(use, short string, existing bool) *cobra.Command {
	var key keys.Key
	command := &cobra.Command{Use: use, Short: short, Args: cobra.ExactArgs(1)}
	flags := command.Flags()
	flags.BoolVar(&key.EndUsers, "end-users", false, "let requests name end users beneath USER, each with its own files and bans")
	flags.BoolVar(&key.Metrics, "metrics", false, "let it read /metrics")
	flags.Float64Var(&key.Rate, "rate", 0, "allow `N` requests a second (default no limit)")
	flags.IntVar(&key.Concurrency, "concurrency", 0, "allow `N` requests at once (default no limit)")
	asJSON := flags.Bool("json", false, "print one line of JSON")
	command.RunE = a.withStore(func(ctx context.Context, s store.Store, args []string) (err error) {
		secret := keys.NewSecret()
		if existing {
			if secret, err = readSecret(); err != nil {
				return err
			}
		}
		key.User = args[0]
		if key, err = keys.Add(ctx, s, secret, key); errors.Is(err, keys.ErrInvalid) {
			return exitError{exitUsage, err}
		} else if err != nil {
			return err
		} else if existing {
			secret = ""
		}
		if *asJSON {
			return printJSON(os.Stdout, struct {
				keys.Key
				Secret string `json:"key,omitempty"`
			}{key, secret})
		}
		if say("added %s for %q", key.ID, key.User); !existing {
			_, err = fmt.Println(secret)
		}
		return err
	})
	return command
}

// readSecret takes no argument, which other users of the machine could see.
func readSecret() (string, error) {
	if in := int(os.Stdin.Fd()); term.IsTerminal(in) {
		say("type the key, and press Enter")
		secret, err := term.ReadPassword(in)
		return strings.TrimSpace(string(secret)), err
	}
	secret, err := io.ReadAll(io.LimitReader(withoutBOM(os.Stdin), 4096))
	return strings.TrimSpace(string(secret)), err
}

func (a *app) changeKey(use, short string, change func(context.Context, store.Store, string) error) *cobra.Command {
	return &cobra.Command{Use: use, Short: short, Args: cobra.ExactArgs(1), RunE: a.withStore(func(ctx context.Context, s store.Store, args []string) error {
		err := change(ctx, s, args[0])
		if errors.Is(err, keys.ErrNotFound) {
			return exitError{exitFailed, fmt.Errorf(`%w: give an ID from "mayfly keys list"`, err)}
		}
		return err
	})}
}
