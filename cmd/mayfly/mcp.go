package main

import (
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mayfly-sandbox/mayfly/internal/front/mcp"
	"github.com/mayfly-sandbox/mayfly/internal/front/outdir"
	"github.com/mayfly-sandbox/mayfly/internal/state/names"
)

func (a *app) mcp() *cobra.Command {
	var dir, out, user, notebook string
	var forgetful bool
	command := &cobra.Command{
		Use:   "mcp",
		Short: "Give an MCP client the tools run_python and describe_file",
		Long: `Speaks the Model Context Protocol on standard input and output. The client starts it.

The tools can read the files in --dir, but for hidden ones and links, and no others.
Files that the code writes are kept only with --out.

Variables carry from call to call in a notebook of this client's own, which is deleted
when it leaves.`,
		Example: "  claude mcp add mayfly -- mayfly mcp --dir ~/data --out ~/data/results",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			config, err := a.config()
			if err != nil {
				return err
			} else if err := names.Check("a user", user); err != nil {
				return usagef("--user: %w", err)
			}
			var folder mcp.Folder
			if dir != "" {
				if folder.In, err = os.OpenRoot(dir); err != nil {
					return usagef("--dir: %w", err)
				}
				defer folder.In.Close()
			}
			if out != "" {
				if folder.OutPath, err = filepath.Abs(out); err != nil {
					return err
				} else if folder.Out, err = outdir.Open(folder.OutPath); err != nil {
					return usagef("--out: %w", err)
				}
				defer folder.Out.Close()
			}
			ctx := command.Context()
			sandbox, err := a.open(ctx, config)
			if err != nil {
				return err
			}
			defer sandbox.Close()
			if notebook == "" && !forgetful {
				notebook = "mcp-" + strings.ToLower(rand.Text())
				defer sandbox.DeleteNotebook(context.WithoutCancel(ctx), user, notebook) //nolint:errcheck // there may be none, and it expires anyway
			}
			err = mcp.ServeStdio(ctx, mcp.Options{Config: config, Sandbox: sandbox, Lanes: lanes(config), Files: folder, Version: version()}, user, notebook)
			if ctx.Err() != nil {
				return nil // a signal is how clients end a server
			}
			return err
		},
	}
	command.Flags().StringVar(&dir, "dir", "", "let the tools read the files in this `DIR`")
	command.Flags().StringVarP(&out, "out", "o", "", "keep the files and figures that the code makes in this `DIR`")
	command.Flags().StringVar(&user, "user", "local", "`NAME` of the user that the runs are for")
	command.Flags().StringVar(&notebook, "notebook", "", "use the notebook of this `NAME`, and keep it")
	command.Flags().BoolVar(&forgetful, "no-notebook", false, "carry nothing from one call to the next")
	command.MarkFlagsMutuallyExclusive("notebook", "no-notebook")
	_ = command.MarkFlagDirname("dir")
	_ = command.MarkFlagDirname("out")
	return command
}
