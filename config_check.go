package mayfly

import (
	"errors"
	"fmt"
	"log"
	"net/url"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/engines/wasm"
	"github.com/mayfly-sandbox/mayfly/internal/pipeline"
	"github.com/mayfly-sandbox/mayfly/internal/settings"
	"github.com/mayfly-sandbox/mayfly/internal/state/kernels"
	"github.com/mayfly-sandbox/mayfly/internal/state/names"
	"github.com/mayfly-sandbox/mayfly/internal/state/notebook"
	"github.com/mayfly-sandbox/mayfly/policy"
)

// This file checks the settings, and turns them into the arguments of other packages.

func (c Config) validate() error {
	if err := settings.Check(&c); err != nil {
		return err
	}
	return errors.Join(
		c.Policy.validate(),
		c.Router.validate(),
		c.Log.validate(),
		c.Wasm.validate(),
		c.Serve.validate(),
		c.Kernels.validate(),
		c.MCP.validate(),
		c.Cluster.validate(),
	)
}

// validate takes origins only as a browser spells them, since any other would never match.
func (c KernelsConfig) validate() error {
	for _, origin := range c.Origins {
		page, err := url.Parse(origin)
		plain := err == nil && page.Host != "" && !strings.Contains(origin, "*")
		if !plain || origin != strings.ToLower(page.Scheme+"://"+page.Host) {
			const format = `kernels.origins: %q is not a scheme and a host in lower case, such as "https://example.com"`
			return fmt.Errorf(format, origin)
		}
	}
	return nil
}

func (c MCPConfig) validate() error {
	switch c.StructuredContent {
	case "", "auto", "always", "never":
		return nil
	}
	return fmt.Errorf(`mcp.structured_content: %q is not "auto", "always" or "never"`, c.StructuredContent)
}

func (c ServeConfig) validate() error {
	switch {
	case (c.TLSCert == "") != (c.TLSKey == ""):
		return errors.New("serve.tls_cert and serve.tls_key go together: set both, or neither")
	case c.BufferBytes < c.RequestBytes:
		return errors.New("serve.buffer_bytes must be at least serve.request_bytes")
	case c.SandboxFusionUser != "":
		return names.Check("the user in serve.sandboxfusion_user", c.SandboxFusionUser)
	}
	return nil
}

func (l LimitsConfig) engine() engines.Limits {
	return engines.Limits{
		Time:         l.Timeout,
		Memory:       l.Memory,
		Processes:    l.Processes,
		WrittenBytes: l.WrittenBytes,
		WrittenFiles: l.WrittenFiles,
		Value:        l.Value,
		Displays:     l.Displays,
		DisplayBytes: l.DisplayBytes,
		ClockStep:    l.ClockStep,
	}
}

// largestJob has the limits of a run with tools that lowers none.
func (c Config) largestJob() engines.Limits {
	limits := c.Limits.engine()
	limits.Paused = c.Tools.Waiting
	return limits
}

func (c ToolsConfig) limits() pipeline.ToolLimits {
	return pipeline.ToolLimits{
		Calls:         c.Calls,
		CallsAtOnce:   c.CallsAtOnce,
		ArgumentBytes: c.ArgumentBytes,
		ResultBytes:   c.ResultBytes,
		Timeout:       c.Timeout,
		Waiting:       c.Waiting,
		WaitingMemory: c.WaitingMemory,
	}
}

func (c RuntimeConfig) options(runtime string, progress *log.Logger) wasm.Options {
	return wasm.Options{Dir: c.Dir, Runtime: runtime, PlainCode: c.PlainCode, Progress: progress}
}

func (c Config) notebookLimits() notebook.Limits {
	limits := notebook.Limits{
		Bytes:       c.Notebooks.Size,
		Files:       c.Limits.InputFiles,
		Count:       c.Notebooks.Count,
		Steps:       c.Notebooks.Steps,
		Expiry:      c.Notebooks.Expiry,
		Definitions: c.Notebooks.Definitions,
	}
	if c.Notebooks.Evict {
		// A kernel that outlived its notebook would lose its variables without a word.
		limits.Evictable = func(name string) bool { return !kernels.IsKernelsNotebook(name) }
	}
	return limits
}

func (c RouterConfig) validate() error {
	if c.Forbid != "" && c.Forbid != EngineWasm && c.Forbid != EngineGVisor {
		return fmt.Errorf(`router.forbid: %q is not "wasm", "gvisor" or empty`, c.Forbid)
	}
	return errors.Join(
		checkPins(c.WasmModules, c.GVisorModules),
		checkPins(c.WasmUsers, c.GVisorUsers),
		checkModules("router.wasm_modules", c.WasmModules),
		checkModules("router.gvisor_modules", c.GVisorModules),
	)
}

func checkPins(toWasm, toGVisor []string) error {
	for _, name := range toWasm {
		if slices.Contains(toGVisor, name) {
			return fmt.Errorf("[router] pins %q to both engines", name)
		}
	}
	return nil
}

func (c RouterConfig) router() policy.Router {
	return policy.Router{
		Modules:        engineByName(c.WasmModules, c.GVisorModules),
		Users:          engineByName(c.WasmUsers, c.GVisorUsers),
		Forbid:         c.Forbid,
		WasmInputBytes: c.WasmInputBytes,
	}
}

func engineByName(toWasm, toGVisor []string) map[string]string {
	pins := map[string]string{}
	for _, name := range toWasm {
		pins[name] = EngineWasm
	}
	for _, name := range toGVisor {
		pins[name] = EngineGVisor
	}
	return pins
}

func checkModules(setting string, names []string) error {
	for _, name := range names {
		if !policy.IsModuleName(name) {
			return fmt.Errorf("%s: %q is not the name of a module", setting, name)
		}
	}
	return nil
}

func (p PolicyConfig) validate() error {
	if !p.Screen && len(p.AllowOnly)+len(p.Deny) > 0 {
		return errors.New("policy.allow_only and policy.deny have no effect while policy.screen is false: " +
			"empty them, or turn it on")
	}
	_, err := p.secrets()
	return errors.Join(err, checkModules("policy.allow_only", p.AllowOnly), checkModules("policy.deny", p.Deny))
}

// shortestSecret keeps a slip in the settings from shredding all output.
const shortestSecret = 6

func (p PolicyConfig) secrets() ([]string, error) {
	values := slices.Clone(p.Secrets)
	for i, value := range values {
		if utf8.RuneCountInString(value) < shortestSecret {
			return nil, fmt.Errorf("policy.secrets: value %d has fewer than %d characters", i+1, shortestSecret)
		}
	}
	for _, name := range p.SecretEnv {
		value := os.Getenv(name)
		if utf8.RuneCountInString(value) < shortestSecret {
			return nil, fmt.Errorf("policy.secret_env: %s is not set, or has fewer than %d characters",
				name, shortestSecret)
		}
		values = append(values, value)
	}
	return values, nil
}
