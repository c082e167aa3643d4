package cpython

import (
	"fmt"
	"os"
	"path/filepath"
)

// installedFolder is where the wheels and the server's image put the runtimes, relative to this program's folder. The
// linker sets it for their binary alone. Any other program may lie where a stranger can write in the folders around it.
var installedFolder string

// installedDir is the whole path of installedFolder, or empty if this program has none.
var installedDir = besideProgram(installedFolder)

func besideProgram(folder string) string {
	if folder == "" {
		return ""
	}
	program, err := os.Executable()
	if err != nil {
		return ""
	}
	// Installers such as pipx put a link on the PATH.
	program, err = filepath.EvalSymlinks(program)
	if err != nil {
		return ""
	}
	return filepath.Join(filepath.Dir(program), folder)
}

// installed reports whether the runtime's archive was installed with this program.
func (k *Kind) installed() bool {
	return installedDir != "" && exists(k.pathOf(installedDir, k.Recipe()))
}

// installAdvice says how to get the runtime as this program was got.
func (k *Kind) installAdvice() string {
	return fmt.Sprintf("install the wheel %s that came with this mayfly", k.wheel)
}
