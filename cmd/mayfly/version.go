package main

import (
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/mayfly-sandbox/mayfly/internal/wasm/cpython"
)

// release is set by the linker.
var release string

func version() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

func (a *app) versionCommand() *cobra.Command {
	command := &cobra.Command{Use: "version", Short: "Print the version", Args: cobra.NoArgs}
	notices := command.Flags().Bool("notices", false, "print the licences of what is in the Python runtime")
	command.RunE = func(*cobra.Command, []string) error {
		if *notices {
			return a.printNotices()
		}
		_, err := fmt.Printf("mayfly %s (runtime %s, %s, %s/%s)\n",
			version(), cpython.Base.Recipe(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
		return err
	}
	return command
}

func (a *app) printNotices() error {
	config, err := a.loadConfig()
	if err != nil {
		return err
	}
	dir, err := cpython.Dir(config.Runtime.Dir)
	if err != nil && !cpython.Base.Embedded() {
		return err
	}
	kind := cpython.Base
	for _, larger := range cpython.Kinds() {
		if larger.Present(dir) {
			kind = larger
		}
	}
	archive, err := kind.Open(dir)
	if err != nil {
		return err
	}
	defer archive.Close()
	text, err := fs.ReadFile(archive, "NOTICES")
	if err != nil {
		return err
	}
	_, err = os.Stdout.Write(text)
	return err
}
