//go:build conformance && data

package conformance

import (
	"os"
	"strings"
	"testing"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/cases"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
)

// Each engine writes the same files, and the container's libraries open them all. Both could be wrong alike, so a case
// also says some of what its files hold.
func TestDataWrittenFiles(t *testing.T) {
	config := dataConfig()
	config.GVisor.Host = testenv.Docker(t)
	sandbox := newSandbox(t, config)
	keys := strings.Fields("files content status message stdout value displays")

	for _, c := range cases.Read(t, os.DirFS("../testdata/reports"), "*.py", keys) {
		names, writes := c.Get("files")
		if !writes {
			continue
		}
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			reader := mayfly.Request{Code: readFile("testdata/contents.py"), Engine: mayfly.EngineGVisor}
			reader.Files = append(reader.Files, filesWritten(t, sandbox, c.Code, mayfly.EngineWasm)...)
			reader.Files = append(reader.Files, filesWritten(t, sandbox, c.Code, mayfly.EngineGVisor)...)
			contents := runDriver[map[string]string](t, sandbox, reader)

			var all string
			for name := range strings.FieldsSeq(names) {
				inWasm := contents["wasm/"+name]
				native := contents["gvisor/"+name]
				if inWasm == "" || inWasm != native {
					t.Errorf("%s: %s", name, firstDifference(inWasm, native))
				}
				all += inWasm
			}
			c.Contains(t, "content", all)
		})
	}
}

// filesWritten runs code, and returns its files in a folder that is named after the engine.
func filesWritten(t *testing.T, sandbox *mayfly.Sandbox, code, engine string) []mayfly.File {
	result := must(sandbox.Run(t.Context(), mayfly.Request{Code: code, Engine: engine}))
	if result.Status != mayfly.StatusSuccess {
		t.Fatalf("%s on %s: %+v", result.Status, engine, result.Error)
	}
	var files []mayfly.File
	for _, file := range result.Files {
		files = append(files, mayfly.File{Name: engine + "/" + file.Name, Data: file.Data})
	}
	return files
}
