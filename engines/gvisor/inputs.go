package gvisor

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/mayfly-sandbox/mayfly/engines"
)

func (e *Engine) stagingRoot() string { return filepath.Join(e.options.Dir, "staging") }

// makeStaging makes a folder that the container's user can read, inside one that no
// other user of the host can. The file in it shows whether the container sees it.
func (c *box) makeStaging() error {
	if err := os.MkdirAll(c.engine.stagingRoot(), 0o700); err != nil {
		return err
	}
	c.staging = filepath.Join(c.engine.stagingRoot(), c.name)
	return errors.Join(makeReadable(c.staging), os.WriteFile(filepath.Join(c.staging, c.name), nil, 0o600))
}

// makeReadable makes a folder and those above it, whatever the umask.
func makeReadable(folder string) error {
	if _, err := os.Lstat(folder); err == nil {
		return nil
	} else if err := makeReadable(filepath.Dir(folder)); err != nil {
		return err
	}
	return errors.Join(os.Mkdir(folder, 0o755), os.Chmod(folder, 0o755))
}

// streamedSize is the room that the inputs take in a tmpfs.
func streamedSize(inputs []engines.Input) int64 {
	size := int64(page)
	for _, input := range inputs {
		size += input.Size + 2*page
	}
	return size
}

// give puts the inputs in /inputs.
func (c *box) give(ctx context.Context, inputs []engines.Input) error {
	for _, input := range inputs {
		var err error
		switch {
		case !fs.ValidPath(input.Name):
			err = fs.ErrInvalid
		case c.staging != "":
			err = stage(ctx, filepath.Join(c.staging, input.Name), input)
		default:
			if err = c.send(kindFile, []byte(input.Name)); err == nil {
				err = copyInput(ctx, input, func(p []byte) error { return c.send(kindData, p) })
			}
		}
		if err != nil {
			return fmt.Errorf("the input %q: %w", input.Name, err)
		}
	}
	return nil
}

// stage links a file that anyone may read, and copies any other.
func stage(ctx context.Context, path string, input engines.Input) error {
	if err := makeReadable(filepath.Dir(path)); err != nil {
		return err
	}
	if file, ok := input.Content.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Size() == input.Size && info.Mode()&0o444 == 0o444 && link(file, path) == nil {
			return nil
		}
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o444)
	if err != nil {
		return err
	}
	err = copyInput(ctx, input, func(p []byte) error {
		_, err := file.Write(p)
		return err
	})
	return errors.Join(err, file.Chmod(0o444), file.Close())
}

// link makes sure that the name still meant the open file.
func link(file *os.File, path string) error {
	if err := os.Link(file.Name(), path); err != nil {
		return err
	}
	opened, err := file.Stat()
	if linked, _ := os.Lstat(path); err != nil || linked == nil || !os.SameFile(opened, linked) {
		return errors.Join(fs.ErrInvalid, os.Remove(path))
	}
	return nil
}

func copyInput(ctx context.Context, input engines.Input, write func([]byte) error) error {
	buffer := make([]byte, min(input.Size, maxMessage))
	content := io.NewSectionReader(input.Content, 0, input.Size)
	for left := input.Size; left > 0; left -= maxMessage {
		part := buffer[:min(left, maxMessage)]
		if _, err := io.ReadFull(content, part); err != nil {
			return err
		} else if err := errors.Join(write(part), ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}
