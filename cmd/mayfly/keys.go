package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/mayfly-sandbox/mayfly"
)

// maxSecretInput is far more than a key, so that one which is too long is refused rather than cut.
const maxSecretInput = 4096

func (a *app) keysCommand() *cobra.Command {
	const (
		aboutRevoking = "End a key, on running servers too"
		aboutRemoving = "Forget a key; a server that starts with none needs none"
	)
	return group("keys", "Make, list and revoke the keys of mayfly serve",
		a.createKeyCommand(),
		a.importKeyCommand(),
		a.listKeysCommand(),
		a.changeKeyCommand("revoke ID", aboutRevoking, (*mayfly.State).RevokeKey),
		a.changeKeyCommand("remove ID", aboutRemoving, (*mayfly.State).RemoveKey),
	)
}

// keyFlags are what create and import share.
type keyFlags struct {
	key  mayfly.Key
	json bool
}

func newKeyFlags(command *cobra.Command) *keyFlags {
	f := &keyFlags{}
	flags := command.Flags()
	flags.BoolVar(&f.key.EndUsers, "end-users", false,
		"let requests name end users beneath USER, each with its own files and bans")
	flags.BoolVar(&f.key.Metrics, "metrics", false, "let it read /metrics")
	flags.Float64Var(&f.key.Rate, "rate", 0, "allow `N` requests a second (default no limit)")
	flags.IntVar(&f.key.Concurrency, "concurrency", 0, "allow `N` requests at once (default no limit)")
	flags.BoolVar(&f.json, "json", false, "print one line of JSON")
	return f
}

// report tells of a new key. The secret is empty if it is not to be shown.
func (f *keyFlags) report(key mayfly.Key, secret string) error {
	if f.json {
		return printJSON(struct {
			mayfly.Key
			Secret string `json:"key,omitempty"`
		}{Key: key, Secret: secret})
	}
	say("added %s for %q", key.ID, key.User)
	if secret == "" {
		return nil
	}
	_, err := fmt.Println(secret)
	return err
}

func (a *app) createKeyCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "create USER",
		Short:   "Make a key for a user, and print it, this once",
		Example: "  mayfly keys create app --end-users --rate 50 --concurrency 8",
		Args:    cobra.ExactArgs(1),
	}
	flags := newKeyFlags(command)
	command.RunE = a.withState(func(ctx context.Context, state *mayfly.State, args []string) error {
		flags.key.User = args[0]
		key, secret, err := state.CreateKey(ctx, flags.key)
		if err != nil {
			return err
		}
		return flags.report(key, secret)
	})
	return command
}

func (a *app) importKeyCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "import USER",
		Short:   "Take an existing key from standard input, such as Dify's",
		Example: `  echo "$CODE_EXECUTION_API_KEY" | mayfly keys import dify`,
		Args:    cobra.ExactArgs(1),
	}
	flags := newKeyFlags(command)
	command.RunE = a.withState(func(ctx context.Context, state *mayfly.State, args []string) error {
		secret, err := readSecret()
		if err != nil {
			return err
		}
		flags.key.User = args[0]
		key, err := state.ImportKey(ctx, flags.key, strings.TrimSpace(string(secret)))
		if err != nil {
			return err
		}
		return flags.report(key, "")
	})
	return command
}

// readSecret reads standard input, because other users of the machine could see an argument.
func readSecret() ([]byte, error) {
	if isTerminal(os.Stdin) {
		say("type the key, and press Enter")
		return term.ReadPassword(int(os.Stdin.Fd()))
	}
	return io.ReadAll(io.LimitReader(withoutBOM(os.Stdin), maxSecretInput))
}

func (a *app) listKeysCommand() *cobra.Command {
	command := &cobra.Command{Use: "list", Short: "List the keys, without their secrets", Args: cobra.NoArgs}
	list := newListing(command, "ID", "USER", "END-USERS", "METRICS", "RATE", "CONCURRENCY", "CREATED", "REVOKED")
	command.RunE = a.withState(func(ctx context.Context, state *mayfly.State, _ []string) error {
		keys, err := state.Keys(ctx)
		if err != nil {
			return err
		}
		for _, k := range keys {
			list.add(k, k.ID, k.User, k.EndUsers, k.Metrics, k.Rate, k.Concurrency, k.Created, k.Revoked)
		}
		return list.finish()
	})
	return command
}

func (a *app) changeKeyCommand(
	use, short string, change func(*mayfly.State, context.Context, string) error,
) *cobra.Command {
	command := &cobra.Command{Use: use, Short: short, Args: cobra.ExactArgs(1)}
	command.RunE = a.withState(func(ctx context.Context, state *mayfly.State, args []string) error {
		err := change(state, ctx, args[0])
		if errors.Is(err, mayfly.ErrNoKey) {
			return exitError{code: exitFailed, cause: fmt.Errorf(`%w: give an ID from "mayfly keys list"`, err)}
		}
		return err
	})
	return command
}
