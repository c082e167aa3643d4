package gvisor

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/mayfly-sandbox/mayfly/engines"
)

func (e *Engine) stagingRoot() string { return filepath.Join(e.options.Dir, "staging") }

// makeStaging makes a folder that the container's user can read, inside one that no
// other user of the host can. The file in it shows whether the container sees it.
func (s *sandbox) makeStaging() error {
	if err := os.MkdirAll(s.engine.stagingRoot(), 0o700); err != nil {
		return err
	}
	s.staging = filepath.Join(s.engine.stagingRoot(), s.name)
	if err := makeReadable(s.staging); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(s.staging, s.name), nil, 0o600)
}

// makeReadable makes a folder and those above it, whatever the umask.
func makeReadable(folder string) error {
	if _, err := os.Lstat(folder); err == nil {
		return nil
	}
	if err := makeReadable(filepath.Dir(folder)); err != nil {
		return err
	}
	return errors.Join(os.Mkdir(folder, 0o755), os.Chmod(folder, 0o755))
}

// streamedSize is the size of a tmpfs that the inputs are sure to fit in.
func streamedSize(inputs []engines.Input) int64 {
	size := int64(pageSize)
	for _, input := range inputs {
		size += input.Size + 2*pageSize
	}
	return size
}

// decomposedNames lists the files and folders that the runner must also find by a composed spelling.
func decomposedNames(inputs []engines.Input) []string {
	var names []string
	for _, input := range inputs {
		for name := range strings.SplitSeq(input.Name, "/") {
			if !norm.NFC.IsNormalString(name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// putInputs puts the inputs in the container's /inputs.
func (s *sandbox) putInputs(ctx context.Context, inputs []engines.Input) error {
	for _, input := range inputs {
		if err := s.putInput(ctx, input); err != nil {
			return fmt.Errorf("the input %q: %w", input.Name, err)
		}
	}
	return nil
}

func (s *sandbox) putInput(ctx context.Context, input engines.Input) error {
	if !fs.ValidPath(input.Name) {
		return fs.ErrInvalid
	}
	if s.staging != "" {
		return stage(ctx, filepath.Join(s.staging, input.Name), input)
	}
	if err := s.send(kindFile, []byte(input.Name)); err != nil {
		return err
	}
	return copyInput(ctx, input, func(piece []byte) error { return s.send(kindData, piece) })
}

// stage links the input to the path if it can, and otherwise copies it there.
func stage(ctx context.Context, path string, input engines.Input) error {
	if err := makeReadable(filepath.Dir(path)); err != nil {
		return err
	}
	if linked := tryLink(input, path); linked {
		return nil
	}

	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, readableByAll)
	if err != nil {
		return err
	}
	err = copyInput(ctx, input, func(piece []byte) error {
		_, err := file.Write(piece)
		return err
	})
	return errors.Join(err, file.Chmod(readableByAll), file.Close())
}

const readableByAll = 0o444

// tryLink makes a hard link to an input that is the whole of a file which anyone may read.
func tryLink(input engines.Input, path string) bool {
	file, ok := input.Content.(*os.File)
	if !ok {
		return false
	}
	opened, err := file.Stat()
	if err != nil || opened.Size() != input.Size || opened.Mode()&readableByAll != readableByAll {
		return false
	}
	if err := os.Link(file.Name(), path); err != nil {
		return false
	}

	// The name may have come to mean another file since this one was opened.
	linked, err := os.Lstat(path)
	if err != nil || !os.SameFile(opened, linked) {
		_ = os.Remove(path) // If it stays, the copy fails.
		return false
	}
	return true
}

func copyInput(ctx context.Context, input engines.Input, write func([]byte) error) error {
	buffer := make([]byte, min(input.Size, maxMessage))
	content := io.NewSectionReader(input.Content, 0, input.Size)
	for left := input.Size; left > 0; left -= maxMessage {
		piece := buffer[:min(left, maxMessage)]
		if _, err := io.ReadFull(content, piece); err != nil {
			return err
		}
		if err := write(piece); err != nil {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	return nil
}
