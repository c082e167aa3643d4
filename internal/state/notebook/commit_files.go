package notebook

import (
	"io/fs"
	"path"
	"strings"
)

const (
	maxFileNameBytes = 1024
	maxFolders       = 200
	// maxEdited is how many inputs a notebook remembers having changed or removed.
	maxEdited = 5000
)

// applyFiles follows the order in which things happened: the inputs came, and the code removed and wrote files.
func (c *commit) applyFiles(files []Content) {
	for _, file := range files {
		if !file.Written {
			c.addFile(file)
			delete(c.next.Edited, file.Name)
		}
	}
	for _, name := range c.report.Removed {
		c.removeFile(name)
	}
	for _, file := range files {
		if file.Written {
			c.addFile(file)
		}
	}
}

// removeFile remembers what an input was given as, so that the same input can be recognised if it comes again.
func (c *commit) removeFile(name string) {
	file, exists := c.next.Files[name]
	if exists && !file.Written && len(c.next.Edited) < maxEdited {
		c.next.Edited[name] = file.Hash
	}
	delete(c.next.Files, name)
}

// loseFile also forgets that the file was an edited input. The edit is gone, so the input is wanted again.
func (c *commit) loseFile(name, reason string) {
	delete(c.next.Files, name)
	delete(c.next.Edited, name)
	c.lose(name, reason)
}

func (c *commit) addFile(file Content) {
	for name := range c.next.Files {
		if Clash(name, file.Name) {
			c.removeFile(name)
		}
	}
	switch {
	case file.Written && isLoadedUnread(file.Name):
		c.loseFile(file.Name, "Python could load it with no one having read it")
	case len(c.next.Files) >= c.limits.Files:
		c.loseFile(file.Name, "the notebook has as many files as a run can be given (limits.input_files)")
	case len(file.Name) > maxFileNameBytes:
		c.loseFile(file.Name, "its name is too long")
	default:
		c.next.Files[file.Name] = file.File
		c.contents[file.Hash] = file.Data
	}
}

// isLoadedUnread reports whether Python or a library could run the file, though the screen cannot read it.
func isLoadedUnread(name string) bool {
	extension := path.Ext(name)
	return extension == ".pyc" || extension == ".so" || path.Base(name) == "matplotlibrc"
}

func (c *commit) applyFolders() {
	if c.report.Folders == nil {
		return
	}
	c.next.Folders = nil
	for _, name := range c.report.Folders {
		switch {
		case len(name) > maxFileNameBytes || name == "." || !fs.ValidPath(name) || strings.ContainsRune(name, 0):
			c.lose(name, "its name is not one that a notebook can keep")
		case len(c.next.Folders) == maxFolders:
			c.lose(name, "the notebook has too many empty folders")
		default:
			c.next.Folders = append(c.next.Folders, name)
		}
	}
}
