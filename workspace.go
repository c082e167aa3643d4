package mayfly

import "github.com/mayfly-sandbox/mayfly/internal/pipeline"

// The media types that [Request.DataForms] adds. docs/e2b.md describes their JSON.
const (
	TableForm = "application/vnd.mayfly.table+json"
	ChartForm = "application/vnd.mayfly.chart+json"
)

// A Workspace is the surroundings in which a request's code starts. No notebook carries them, so give them with each
// step.
type Workspace struct {
	// Env is added to os.environ, up to 128 KiB. Python and some libraries have started by then, so a variable that
	// is read only at the start has no effect.
	Env map[string]string

	// Folder is the relative path in /mnt/data at which the code starts. It is made if it is not there.
	Folder string

	// Home makes /home/user a link to /mnt/data. The image that mayfly builds has that link in any case.
	Home bool

	// SharedFiles names another notebook of the user. The step has that one's files in place of its own notebook's,
	// so several notebooks can have separate variables and the same files. Their steps may run at once. Each sees the
	// files as they were when it began, and if two write the same file, the last to end has its way.
	//
	// A step's files are stored before its variables. If the store fails between the two, only the files are kept.
	SharedFiles string
}

// CheckEnv returns the [ErrInvalidRequest] that a run would, if [Workspace.Env] had these variables.
func CheckEnv(env map[string]string) error { return pipeline.CheckEnv(env) }
