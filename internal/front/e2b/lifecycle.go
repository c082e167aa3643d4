package e2b

import (
	"cmp"
	"net/http"
	"time"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/front/web"
)

const (
	// envdVersion tells the SDKs which of their features to use. This one has raw and compressed uploads, and has no
	// metadata on files, which the SDKs then refuse themselves.
	envdVersion = "0.5.7"

	defaultLifetime = 5 * time.Minute

	// longestLifetime is for a server whose notebooks never expire.
	longestLifetime = 10 * 365 * 24 * time.Hour
)

// A summary is what every reply about a sandbox starts with.
type summary struct {
	TemplateID  string `json:"templateID"`
	SandboxID   string `json:"sandboxID"`
	ClientID    string `json:"clientID"`
	EnvdVersion string `json:"envdVersion"`
}

type access struct {
	summary
	EnvdAccessToken    string `json:"envdAccessToken"`
	TrafficAccessToken string `json:"trafficAccessToken"`
}

type details struct {
	summary
	StartedAt  time.Time         `json:"startedAt"`
	EndAt      time.Time         `json:"endAt"`
	CPUCount   int               `json:"cpuCount"`
	MemoryMB   int64             `json:"memoryMB"`
	DiskSizeMB int64             `json:"diskSizeMB"`
	State      string            `json:"state"`
	Metadata   map[string]string `json:"metadata,omitempty"`

	AllowInternetAccess bool `json:"allowInternetAccess"`

	// These are always null, but the Python SDK fails without them.
	PausedRetentionSeconds *int       `json:"pausedRetentionSeconds"`
	ExpiresAt              *time.Time `json:"expiresAt"`
}

func (s *sandbox) summary() summary {
	return summary{TemplateID: s.Template, SandboxID: s.kernel.ID, ClientID: "mayfly", EnvdVersion: envdVersion}
}

// accessTo is for a request with the sandbox's own key.
func accessTo(x *web.Exchange, s *sandbox) access {
	token := deriveToken(x.Secret(), s.Salt)
	return access{summary: s.summary(), EnvdAccessToken: token, TrafficAccessToken: token}
}

func detailsOf(x *web.Exchange, s *sandbox) details {
	config := x.Config()
	return details{
		summary:    s.summary(),
		StartedAt:  s.kernel.Created,
		EndAt:      s.kernel.Expires,
		CPUCount:   1,
		MemoryMB:   min(cmp.Or(s.Memory, config.Limits.Memory), config.Limits.Memory) >> 20,
		DiskSizeMB: config.Notebooks.Size >> 20,
		State:      "running",
		Metadata:   s.Metadata,
	}
}

func describeSandbox(x *web.Exchange, s *sandbox) error {
	return x.Reply(http.StatusOK, detailsOf(x, s))
}

func killSandbox(x *web.Exchange, s *sandbox) error {
	if err := x.Site.Sandbox.DeleteKernel(x.Context(), s.kernel.ID); err != nil {
		return err
	}
	return replyEmpty(x)
}

// connect can only put off the sandbox's end, whereas setTimeout can also bring it nearer.
func connect(x *web.Exchange, s *sandbox) error {
	if err := moveEnd(x, s, false); err != nil {
		return err
	}
	return x.Reply(http.StatusOK, accessTo(x, s))
}

func setTimeout(x *web.Exchange, s *sandbox) error {
	if err := moveEnd(x, s, true); err != nil {
		return err
	}
	return replyEmpty(x)
}

func moveEnd(x *web.Exchange, s *sandbox, mayShorten bool) error {
	var asked struct {
		Timeout *int64 `json:"timeout"`
	}
	if err := decodeBody(x, &asked); err != nil {
		return err
	}
	lifetime, err := lifetimeOf(x, asked.Timeout)
	if err != nil {
		return err
	}
	_, err = x.Site.Sandbox.UpdateKernel(x.Context(), s.kernel.ID, func(kernel *mayfly.Kernel) error {
		end := endOf(x, kernel, lifetime)
		if mayShorten || end.After(kernel.Expires) {
			kernel.Expires = end
		}
		return nil
	})
	return err
}

// maxLifetime is such that none of a sandbox's notebooks can expire before the sandbox does.
func maxLifetime(x *web.Exchange) time.Duration {
	return cmp.Or(x.Site.Config.Notebooks.Expiry, longestLifetime)
}

func lifetimeOf(x *web.Exchange, seconds *int64) (time.Duration, error) {
	if seconds == nil {
		return defaultLifetime, nil
	}
	most := int64(maxLifetime(x) / time.Second)
	if *seconds < 0 || *seconds > most {
		return 0, web.Refusal(http.StatusBadRequest, "the timeout must be 0 to %d seconds (notebooks.expiry)", most)
	}
	return time.Duration(*seconds) * time.Second, nil
}

func endOf(x *web.Exchange, kernel *mayfly.Kernel, lifetime time.Duration) time.Time {
	left := time.Until(kernel.Created.Add(maxLifetime(x)))
	return time.Now().UTC().Add(min(lifetime, left))
}
