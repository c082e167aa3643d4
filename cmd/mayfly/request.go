package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/settings"
)

// requestFlags are what run and explain share.
type requestFlags struct {
	request mayfly.Request
	paths   []string
	timeout time.Duration
	memory  string
	json    bool
}

func (f *requestFlags) addTo(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVarP(&f.request.Code, "code", "c", "", "take this `CODE` instead of a script")
	addFileFlag(command, &f.paths)
	flags.BoolVar(&f.json, "json", false, "print one line of JSON")
	flags.DurationVar(&f.timeout, "timeout", 0, "the time limit, such as 5s (default limits.timeout)")
	flags.StringVar(&f.memory, "memory", "", "the memory limit, a `SIZE` such as 128MiB (default limits.memory)")
	flags.StringVar(&f.request.Engine, "engine", mayfly.EngineAuto, "`NAME` of the engine: auto, wasm or gvisor")
	flags.StringVar(&f.request.User, "user", "", "`NAME` of the user that this is for (default local)")
	flags.StringVar(&f.request.Notebook, "notebook", "", "carry variables and files over from earlier runs with this `NAME`")
	engines := []string{mayfly.EngineAuto, mayfly.EngineWasm, mayfly.EngineGVisor}
	_ = command.RegisterFlagCompletionFunc("engine", cobra.FixedCompletions(engines, cobra.ShellCompDirectiveNoFileComp))
	command.ValidArgsFunction = cobra.FixedCompletions([]string{"py"}, cobra.ShellCompDirectiveFilterFileExt)
	command.Args = cobra.MaximumNArgs(1)
}

func addFileFlag(command *cobra.Command, paths *[]string) {
	command.Flags().StringArrayVarP(paths, "file", "f", nil, "put the file or folder at `PATH` in /mnt/data, under its own name; may be repeated")
}

// load reads the settings and completes the request.
func (f *requestFlags) load(a *app, command *cobra.Command, args []string) (config mayfly.Config, err error) {
	if config, err = a.config(); err != nil {
		return config, err
	}
	config.GVisor.Pool = 0 // there will be no second run
	if command.Flags().Changed("timeout") {
		if config.Limits.Timeout = f.timeout; f.timeout < time.Millisecond {
			return config, usagef("--timeout must be at least 1ms")
		}
	}
	if command.Flags().Changed("memory") {
		size, err := settings.ParseSize(f.memory)
		if err != nil || size == 0 {
			return config, usagef(`--memory: %q is not a size, such as "128MiB"`, f.memory)
		}
		f.request.Memory, config.Limits.Memory = size, max(size, config.Limits.Memory)
	}
	switch inline := command.Flags().Changed("code"); {
	case inline == (len(args) == 1):
		return config, usagef("give one of a script, -c CODE, or - to read the code from standard input")
	case !inline:
		if f.request.Code, err = readScript(args[0], config.Limits.Code); err != nil {
			return config, err
		}
	}
	f.request.Files, err = filesAt(f.paths, config.Limits.InputFiles)
	return config, err
}

// filesAt turns each path into an input, and each folder into the files beneath it
// but for hidden ones and links.
func filesAt(paths []string, limit int) (files []mayfly.File, err error) {
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil {
			return nil, usagef("--file: %w", err)
		} else if !info.IsDir() {
			files = append(files, mayfly.File{Name: filepath.Base(path), Path: path})
			continue
		}
		absolute, err := filepath.Abs(path)
		if err != nil {
			return nil, err
		}
		err = fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
				return usagef("--file %s: %w", path, err)
			case name != "." && strings.HasPrefix(entry.Name(), ".") && entry.IsDir():
				return fs.SkipDir
			case strings.HasPrefix(entry.Name(), ".") || !entry.Type().IsRegular():
				return nil
			case len(files) >= limit:
				return usagef("--file %s: over the limit of %d files (limits.input_files)", path, limit)
			}
			files = append(files, mayfly.File{Name: filepath.Base(absolute) + "/" + name, Path: filepath.Join(path, name)})
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}
