package main

import (
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/front/mcp"
	"github.com/mayfly-sandbox/mayfly/internal/front/mcp/upstream"
	"github.com/mayfly-sandbox/mayfly/internal/front/outdir"
)

func (a *app) mcpCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "mcp",
		Short: "Give an MCP client the tools run_python and describe_file",
		Long: `Speaks the Model Context Protocol on standard input and output. The client starts it.

The tools can read the files in --dir, but for hidden ones and links, and no others.
Files that the code writes are kept only with --out.

Variables carry from call to call in a notebook of this client's own, which is deleted
when it leaves.

With --servers, the code can call the tools of other MCP servers as Python functions:
those that --allow names, and no others.`,
		Example: `  claude mcp add mayfly -- mayfly mcp --dir ~/data --out ~/data/results
  claude mcp add mayfly -- mayfly mcp --servers ~/servers.json --allow 'shop/get_*'`,
		Args: cobra.NoArgs,
	}
	var f mcpFlags
	flags := command.Flags()
	flags.StringVar(&f.dir, "dir", "", "let the tools read the files in this `DIR`")
	addOutFlag(command, &f.out)
	flags.StringVar(&f.user, "user", mayfly.LocalUser, "`NAME` of the user that the runs are for")
	flags.StringVar(&f.notebook, "notebook", "", "use the notebook of this `NAME`, and keep it")
	flags.BoolVar(&f.noNotebook, "no-notebook", false, "carry nothing from one call to the next")
	flags.StringVar(&f.servers, "servers", "", "use the MCP servers in this JSON `FILE`, which has \"mcpServers\"")
	flags.StringSliceVar(&f.allow, "allow", nil, "let the code call `SERVER/TOOL`, where * is any text; repeatable")
	flags.DurationVar(&f.startTimeout, "start-timeout", 30*time.Second, "how long a server may take to list its tools")
	command.MarkFlagsMutuallyExclusive("notebook", "no-notebook")
	_ = command.MarkFlagDirname("dir")
	_ = command.MarkFlagFilename("servers", "json")

	command.RunE = a.withConfig(func(ctx context.Context, config mayfly.Config, _ []string) error {
		return a.serveMCP(ctx, config, f)
	})
	return command
}

type mcpFlags struct {
	dir        string
	out        string
	user       string
	notebook   string
	noNotebook bool

	servers      string
	allow        []string
	startTimeout time.Duration
}

func (a *app) serveMCP(ctx context.Context, config mayfly.Config, f mcpFlags) error {
	err := mayfly.CheckUser(f.user)
	if err != nil {
		return usagef("--user: %w", err)
	}
	servers, err := a.loadServers(config, f)
	if err != nil {
		return err
	}
	if servers != nil {
		defer servers.Close()
	}
	var folder mcp.Folder
	if f.dir != "" {
		folder.In, err = os.OpenRoot(f.dir)
		if err != nil {
			return usagef("--dir: %w", err)
		}
		defer folder.In.Close()
	}
	if f.out != "" {
		folder.Out, err = openAbsolute(f.out)
		if err != nil {
			return usagef("--out: %w", err)
		}
		defer folder.Out.Close()
	}

	sandbox, err := a.openSandbox(ctx, config)
	if err != nil {
		return err
	}
	defer sandbox.Close()

	notebook := f.notebook
	if notebook == "" && !f.noNotebook {
		notebook = "mcp-" + strings.ToLower(rand.Text())
		defer func() {
			// There may be no notebook yet, and one that stays expires anyway.
			_ = sandbox.DeleteNotebook(context.WithoutCancel(ctx), f.user, notebook)
		}()
	}

	err = mcp.ServeStdio(ctx, mcp.Session{
		Config:   config,
		Sandbox:  sandbox,
		Queue:    mayfly.NewQueue(config),
		Files:    folder,
		Version:  version(),
		Servers:  servers,
		Account:  f.user,
		User:     f.user,
		Notebook: notebook,
	})
	if ctx.Err() != nil {
		return nil // a signal is how clients end a server
	}
	return err
}

// loadServers returns nil if the flags name none.
func (a *app) loadServers(config mayfly.Config, f mcpFlags) (*upstream.Servers, error) {
	switch {
	case f.servers == "" && len(f.allow) == 0:
		return nil, nil
	case f.servers == "":
		return nil, usagef("--allow needs --servers, the file that lists the servers")
	case len(f.allow) == 0:
		return nil, usagef("--servers offers no tool unless it is allowed: add --allow SERVER/TOOL, or 'SERVER/*'")
	case f.startTimeout <= 0:
		return nil, usagef("--start-timeout must be more than 0")
	}
	allow, err := upstream.ParseAllowList(f.allow)
	if err != nil {
		return nil, usagef("--allow: %w", err)
	}
	servers, err := upstream.Load(upstream.Options{
		File:         f.servers,
		Allow:        allow,
		StartTimeout: f.startTimeout,
		// A result often comes twice in its message, once as escaped text. A list of tools must fit too.
		MessageBytes: max(3*config.Tools.ResultBytes, 16<<20),
		Version:      version(),
		Logger:       a.logger,
	})
	if err != nil {
		return nil, usagef("--servers: %w", err)
	}
	return servers, nil
}

// openAbsolute opens a folder whose files are then given by paths that hold wherever the client is.
func openAbsolute(folder string) (*outdir.Dir, error) {
	absolute, err := filepath.Abs(folder)
	if err != nil {
		return nil, err
	}
	return outdir.Open(absolute)
}
