// Command plain checks two rules of the project's Go that no usual linter does:
//
//   - The header of an if or a switch holds only what its condition tests.
//   - No else follows a branch that leaves.
//
// It checks the Go files in and beneath the folders that it is given. "make lint" runs it.
package main

import (
	"fmt"
	"go/parser"
	"go/token"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

func main() {
	faults := 0
	for _, folder := range os.Args[1:] {
		found, err := checkFolder(folder, os.Stdout)
		if err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(2)
		}
		faults += found
	}
	if faults > 0 {
		os.Exit(1)
	}
}

// checkFolder prints each fault, and returns how many there were.
func checkFolder(folder string, out io.Writer) (int, error) {
	count := 0
	err := filepath.WalkDir(folder, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".go" {
			return err
		}
		positions := token.NewFileSet()
		file, err := parser.ParseFile(positions, path, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		for _, f := range check(file) {
			_, _ = fmt.Fprintf(out, "%s: %s\n", positions.Position(f.at), f.advice)
			count++
		}
		return nil
	})
	return count, err
}
