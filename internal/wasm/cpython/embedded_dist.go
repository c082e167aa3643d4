//go:build dist

package cpython

import _ "embed"

// "make dist" lends the files to this folder with the compiler's -overlay flag.
var (
	//go:embed runtime.zip
	embeddedBase []byte
	//go:embed data.zip
	embeddedData []byte
	//go:embed science.zip
	embeddedScience []byte
)
