package mayfly

import (
	_ "embed"
	"os"
	"time"

	"github.com/mayfly-sandbox/mayfly/internal/settings"
)

// Config is every setting. config.toml explains each, under the name in its tag.
// Start from [DefaultConfig] or [LoadConfig]: the zero value is not valid.
type Config struct {
	Limits    LimitsConfig    `toml:"limits"`
	Policy    PolicyConfig    `toml:"policy"`
	Router    RouterConfig    `toml:"router"`
	Wasm      WasmConfig      `toml:"wasm"`
	GVisor    GVisorConfig    `toml:"gvisor"`
	Tables    TablesConfig    `toml:"tables"`
	Notebooks NotebooksConfig `toml:"notebooks"`
	Tools     ToolsConfig     `toml:"tools"`
	Bans      BansConfig      `toml:"bans"`
	Audit     AuditConfig     `toml:"audit"`
	Log       LogConfig       `toml:"log"`
	Runtime   RuntimeConfig   `toml:"runtime"`
	Store     StoreConfig     `toml:"store"`
	Serve     ServeConfig     `toml:"serve"`
	Uploads   UploadsConfig   `toml:"uploads"`
	Kernels   KernelsConfig   `toml:"kernels"`
	MCP       MCPConfig       `toml:"mcp"`
	Cluster   ClusterConfig   `toml:"cluster"`
	Worker    WorkerConfig    `toml:"worker"`
}

// LimitsConfig bounds each run. Every int64 is a number of bytes.
type LimitsConfig struct {
	Timeout      time.Duration `toml:"timeout" min:"1ms"`
	Memory       int64         `toml:"memory" min:"32MiB"`
	Processes    int           `toml:"processes" min:"1"`
	WrittenBytes int64         `toml:"written_bytes"`
	WrittenFiles int           `toml:"written_files"`
	Output       int64         `toml:"output" min:"64"`
	Value        int64         `toml:"value" min:"64"`
	Displays     int           `toml:"displays"`
	DisplayBytes int64         `toml:"display_bytes"`
	Code         int64         `toml:"code" min:"1"`
	Stdin        int64         `toml:"stdin"`
	InputBytes   int64         `toml:"input_bytes"`
	InputFiles   int           `toml:"input_files"`
	ClockStep    time.Duration `toml:"clock_step"`
}

// PolicyConfig says what code is refused and what output is removed.
type PolicyConfig struct {
	Screen    bool     `toml:"screen"`
	AllowOnly []string `toml:"allow_only"`
	Deny      []string `toml:"deny"`
	Secrets   []string `toml:"secrets"`
	SecretEnv []string `toml:"secret_env"`
}

// RouterConfig overrides the router's choice of engine.
type RouterConfig struct {
	WasmModules    []string `toml:"wasm_modules"`
	GVisorModules  []string `toml:"gvisor_modules"`
	WasmUsers      []string `toml:"wasm_users"`
	GVisorUsers    []string `toml:"gvisor_users"`
	Forbid         string   `toml:"forbid"`
	WasmInputBytes int64    `toml:"wasm_input_bytes"`
}

// WasmConfig says in which process the wasm engine runs.
type WasmConfig struct {
	Isolation string `toml:"isolation"` // "auto", "process" or "none"; empty is "auto"

	// For each of these, 0 is the default.
	ChildRuns    int           `toml:"child_runs"`
	ChildIdle    time.Duration `toml:"child_idle"`
	IdleChildren int           `toml:"idle_children"`
}

// GVisorConfig is for the container engine.
type GVisorConfig struct {
	Host         string        `toml:"host"`
	Image        string        `toml:"image"`
	Pool         int           `toml:"pool"`
	Restore      bool          `toml:"restore"`
	CPUs         int           `toml:"cpus" min:"1"`
	Threads      int           `toml:"threads" min:"1"`
	StartTimeout time.Duration `toml:"start_timeout" min:"1ms"`
	StreamInputs bool          `toml:"stream_inputs"`
}

// TablesConfig is for the host's reader of tables.
type TablesConfig struct {
	Cache int64 `toml:"cache"`
}

// NotebooksConfig bounds what carries from one step to the next.
type NotebooksConfig struct {
	Definitions bool          `toml:"definitions"`
	Size        int64         `toml:"size" min:"1KiB"`
	Count       int           `toml:"count"`
	Steps       int           `toml:"steps"`
	Expiry      time.Duration `toml:"expiry"`
	Evict       bool          `toml:"evict"`
}

// ToolsConfig bounds the calls that code makes to a request's tools.
type ToolsConfig struct {
	Calls         int           `toml:"calls"`
	CallsAtOnce   int           `toml:"calls_at_once"`
	ArgumentBytes int64         `toml:"argument_bytes"`
	ResultBytes   int64         `toml:"result_bytes"`
	Timeout       time.Duration `toml:"timeout"`
	Waiting       time.Duration `toml:"waiting"`
	WaitingMemory int64         `toml:"waiting_memory"`
	WaitingRuns   int           `toml:"waiting_runs"`
}

// BansConfig says what attempts at the network cost a user.
type BansConfig struct {
	Threshold int           `toml:"threshold"`
	Duration  time.Duration `toml:"duration"`
}

// AuditConfig is for the record of runs.
type AuditConfig struct {
	Enabled   bool          `toml:"enabled"`
	Retention time.Duration `toml:"retention"`
	Content   bool          `toml:"content"`
}

// RuntimeConfig says where the interpreter is, and what is added to it.
type RuntimeConfig struct {
	Dir    string   `toml:"dir"`
	Wheels []string `toml:"wheels"`

	PlainCode bool `toml:"plain_code"`
}

// StoreConfig says where state is kept.
type StoreConfig struct {
	Dir string `toml:"dir"`
}

// ServeConfig is for "mayfly serve". A [Sandbox] takes no notice of it, unless it is given a [Queue].
type ServeConfig struct {
	Listen                 string `toml:"listen"`
	AllowPublicWithoutKeys bool   `toml:"allow_public_without_keys"`
	TLSCert                string `toml:"tls_cert"`
	TLSKey                 string `toml:"tls_key"`
	SandboxFusionUser      string `toml:"sandboxfusion_user"`

	Workers          int           `toml:"workers"`
	ContainerWorkers int           `toml:"container_workers"`
	Memory           int64         `toml:"memory"`
	Queue            int           `toml:"queue"`
	QueueTimeout     time.Duration `toml:"queue_timeout" min:"1ms"`

	Connections   int           `toml:"connections" min:"1"`
	RequestBytes  int64         `toml:"request_bytes" min:"1KiB"`
	BufferBytes   int64         `toml:"buffer_bytes" min:"1KiB"`
	ClientTimeout time.Duration `toml:"client_timeout" min:"1ms"`
	DrainTimeout  time.Duration `toml:"drain_timeout"`
}

// UploadsConfig bounds the files that "mayfly serve" keeps.
type UploadsConfig struct {
	Retention  time.Duration `toml:"retention" min:"1ms"`
	QuotaBytes int64         `toml:"quota_bytes"`
	QuotaFiles int           `toml:"quota_files"`
}

// KernelsConfig is for Jupyter's kernel API.
type KernelsConfig struct {
	IdleTimeout time.Duration `toml:"idle_timeout"`
	Origins     []string      `toml:"origins"`
}

// MCPConfig shapes the replies of the MCP tools.
type MCPConfig struct {
	ReplyBytes int64 `toml:"reply_bytes" min:"1KiB"`
	Images     int   `toml:"images"`

	StructuredContent string `toml:"structured_content"` // "auto", "always" or "never"; empty is "auto"
}

//go:embed config.toml
var defaults string

// DefaultConfig returns the built-in settings. It reads neither files nor the environment.
func DefaultConfig() Config {
	var c Config
	if err := settings.FromTOML(&c, defaults); err != nil {
		panic(err)
	}
	return c
}

// LoadConfig returns the defaults, overridden by a TOML file unless the path is
// empty, and then by the environment's MAYFLY_<SECTION>_<KEY> variables.
func LoadConfig(path string) (Config, error) {
	c := DefaultConfig()
	if path != "" {
		if err := settings.FromFile(&c, path); err != nil {
			return Config{}, err
		}
	}
	if err := settings.FromEnvironment(&c, "MAYFLY_", os.Environ()); err != nil {
		return Config{}, err
	}
	return c, c.validate()
}
