//go:build dist

package cpython

import _ "embed"

// "make dist" lends the file to this folder with the compiler's -overlay flag.
//
//go:embed runtime.zip
var embedded []byte
