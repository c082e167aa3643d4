package mcp

import (
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// contentOnlyHosts are how the names of some hosts begin, in their clientInfo. Given both forms of a reply, these hosts
// show the model only one. With the structured form the model then loses the text or the images, and with the other
// the structured form is sent for nothing.
var contentOnlyHosts = []string{"claude-code", "codex", "gemini-cli", "opencode"}

// knownHost returns the entry of contentOnlyHosts that a client's name matches, or "".
func knownHost(name string) string {
	name = strings.ToLower(name)
	for _, host := range contentOnlyHosts {
		if name == host || strings.HasPrefix(name, host+"-") {
			return host
		}
	}
	return ""
}

// contentOnly reports whether a client gets neither structured content nor its schema. The client may be nil.
func (s *Session) contentOnly(client *sdk.Implementation) bool {
	switch s.Config.MCP.StructuredContent {
	case "always":
		return false
	case "never":
		return true
	}
	if client == nil {
		return knownHost(s.host) != ""
	}
	return knownHost(client.Name) != ""
}
