package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mayfly-sandbox/mayfly"
)

func addFileFlag(command *cobra.Command, paths *[]string) {
	command.Flags().StringArrayVarP(paths, "file", "f", nil,
		"put the file or folder at `PATH` in /mnt/data, under its own name; may be repeated")
}

func addOutFlag(command *cobra.Command, path *string) {
	command.Flags().StringVarP(path, "out", "o", "", "keep the files and figures that the code makes in this `DIR`")
	_ = command.MarkFlagDirname("out")
}

// filesAt turns each path into an input, and each folder into the files beneath it.
func filesAt(paths []string, limit int) ([]mayfly.File, error) {
	var files []mayfly.File
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil {
			return nil, usagef("--file: %w", err)
		}
		if !info.IsDir() {
			files = append(files, mayfly.File{Name: filepath.Base(path), Path: path})
			continue
		}
		files, err = appendFolder(files, path, limit)
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

// appendFolder adds the files beneath a folder, but for hidden ones and links.
func appendFolder(files []mayfly.File, folder string, limit int) ([]mayfly.File, error) {
	absolute, err := filepath.Abs(folder)
	if err != nil {
		return nil, err
	}
	prefix := filepath.Base(absolute) + "/"

	err = fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return usagef("--file %s: %w", folder, err)
		}
		hidden := name != "." && strings.HasPrefix(entry.Name(), ".")
		if hidden && entry.IsDir() {
			return fs.SkipDir
		}
		if hidden || !entry.Type().IsRegular() {
			return nil
		}
		if len(files) >= limit {
			return usagef("--file %s: over the limit of %d files (limits.input_files)", folder, limit)
		}
		files = append(files, mayfly.File{Name: prefix + name, Path: filepath.Join(folder, name)})
		return nil
	})
	return files, err
}
