// Command mayfly runs Python that nobody trusts. See "mayfly help".
package main

import (
	"context"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
)

func main() { os.Exit(execute()) }

func execute() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once

	a := &app{logger: slog.New(slog.NewTextHandler(os.Stderr, nil))}
	slog.SetDefault(a.logger)
	defer a.close()

	command, err := a.rootCommand().ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	exit := a.exitForError(ctx, command, err)
	if exit.cause != nil {
		say("%v", exit.cause)
	}
	return exit.code
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "mayfly",
		Short: "Run Python that nobody trusts",
		Long: `mayfly runs Python that nobody trusts. Every run gets a new sandbox with no
network, which is destroyed afterwards.

Settings come from the defaults, then --config, then MAYFLY_<SECTION>_<KEY>, then flags.

Exit: 0 success, 1 the code failed, 2 wrong usage, 3 denied, 4 unavailable or a
fault of the host, 5 a limit ended the code.`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRun: func(command *cobra.Command, _ []string) {
			a.parsed = true
			a.serves = servesOthers(command)
		},
	}
	root.PersistentFlags().StringVar(&a.configPath, "config", "", "read settings from this TOML `FILE`")
	_ = root.MarkPersistentFlagFilename("config", "toml")
	root.AddCommand(
		a.auditCommand(),
		a.backupCommand(),
		a.bansCommand(),
		a.batchCommand(),
		a.clusterCommand(),
		a.describeCommand(),
		a.doctorCommand(),
		a.explainCommand(),
		a.imageCommand(),
		a.keysCommand(),
		a.mcpCommand(),
		a.notebooksCommand(),
		a.restoreCommand(),
		a.runCommand(),
		a.serveCommand(),
		a.setupCommand(),
		a.versionCommand(),
		a.workerCommand(),
	)
	return root
}

// group returns a command that is only a home for others.
func group(use, short string, commands ...*cobra.Command) *cobra.Command {
	command := &cobra.Command{
		Use:   use,
		Short: short,
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if err := command.Help(); err != nil {
				return err
			}
			return exitError{code: exitUsage}
		},
	}
	command.AddCommand(commands...)
	return command
}

// completeWith makes a shell offer the values for a flag.
func completeWith(command *cobra.Command, flag string, values []string) {
	completions := cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)
	_ = command.RegisterFlagCompletionFunc(flag, completions) // it fails only for a flag that does not exist
}
