package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/settings"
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
	key     mayfly.Key
	memory  string
	expires string
	json    bool
	given   func(flag string) bool
}

func newKeyFlags(command *cobra.Command) *keyFlags {
	flags := command.Flags()
	f := &keyFlags{given: flags.Changed}
	flags.StringSliceVar(&f.key.Scopes, "scope", nil,
		"allow only these `SCOPES`: run, records or metrics (default run,records)")
	flags.StringVar(&f.expires, "expires", "",
		"end it at this `TIME`: a duration from now such as 24h, a date, or RFC 3339 (default never)")
	flags.DurationVar(&f.key.Timeout, "timeout", 0, "lower the time limit of its runs, such as to 5s")
	flags.StringVar(&f.memory, "memory", "", "lower the memory limit of its runs to this `SIZE`, such as 256MiB")
	flags.BoolVar(&f.key.EndUsers, "end-users", false,
		"let requests name end users beneath USER, each with its own files and bans")
	flags.BoolVar(&f.key.Metrics, "metrics", false, "also let it read /metrics")
	flags.Float64Var(&f.key.Rate, "rate", 0, "allow `N` requests a second (default no limit)")
	flags.IntVar(&f.key.Concurrency, "concurrency", 0, "allow `N` requests at once on each server (default no limit)")
	flags.BoolVar(&f.json, "json", false, "print one line of JSON")
	return f
}

// keyFor returns the key that the flags describe. A flag that is empty or zero is refused, since that would give a key
// with no limit to someone who asked for one.
func (f *keyFlags) keyFor(user string) (mayfly.Key, error) {
	key := f.key
	key.User = user
	if f.given("timeout") && key.Timeout == 0 {
		return key, usagef("--timeout must be at least 1ms")
	}
	var err error
	if f.given("memory") {
		key.Memory, err = settings.ParseSize(f.memory)
		if err != nil || key.Memory == 0 {
			return key, usagef(`--memory: %q is not a size, such as "256MiB"`, f.memory)
		}
	}
	if f.given("expires") {
		key.Expires, err = parseExpiry(f.expires)
	}
	return key, err
}

func parseExpiry(text string) (time.Time, error) {
	if lifetime, err := time.ParseDuration(text); err == nil {
		return time.Now().Add(lifetime), nil
	}
	for _, layout := range []string{time.RFC3339, time.DateTime, time.DateOnly} {
		// The zero time would mean never.
		if when, err := time.ParseInLocation(layout, text, time.Local); err == nil && !when.IsZero() {
			return when, nil
		}
	}
	const format = "--expires: %q is not a duration such as 720h, a date such as 2040-01-31, or an RFC 3339 time"
	return time.Time{}, usagef(format, text)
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
		Use:   "create USER",
		Short: "Make a key for a user, and print it, this once",
		Example: `  mayfly keys create app --end-users --rate 50 --concurrency 8
  mayfly keys create trial --expires 720h --timeout 5s --memory 256MiB
  mayfly keys create prometheus --scope metrics`,
		Args: cobra.ExactArgs(1),
	}
	flags := newKeyFlags(command)
	command.RunE = a.withState(func(ctx context.Context, state *mayfly.State, args []string) error {
		wanted, err := flags.keyFor(args[0])
		if err != nil {
			return err
		}
		key, secret, err := state.CreateKey(ctx, wanted)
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
		wanted, err := flags.keyFor(args[0])
		if err != nil {
			return err
		}
		secret, err := readSecret()
		if err != nil {
			return err
		}
		key, err := state.ImportKey(ctx, wanted, strings.TrimSpace(string(secret)))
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
	list := newListing(command, "ID", "USER", "END-USERS", "METRICS", "RATE", "CONCURRENCY", "CREATED", "REVOKED",
		"EXPIRES", "SCOPES", "TIMEOUT", "MEMORY")
	command.RunE = a.withState(func(ctx context.Context, state *mayfly.State, _ []string) error {
		keys, err := state.Keys(ctx)
		if err != nil {
			return err
		}
		for _, k := range keys {
			list.add(k, k.ID, k.User, k.EndUsers, k.Metrics, k.Rate, k.Concurrency, k.Created, k.Revoked,
				k.Expires, scopesOf(k), ifSet(k.Timeout, time.Duration.String), ifSet(k.Memory, settings.Size))
		}
		return list.finish()
	})
	return command
}

func scopesOf(key mayfly.Key) string {
	scopes := []string{mayfly.ScopeRun, mayfly.ScopeRecords, mayfly.ScopeMetrics}
	scopes = slices.DeleteFunc(scopes, func(scope string) bool { return !key.Allows(scope) })
	return strings.Join(scopes, ",")
}

// ifSet returns the text of a limit, or nothing if there is none.
func ifSet[T ~int64](limit T, text func(T) string) string {
	if limit == 0 {
		return ""
	}
	return text(limit)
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
