package mayfly

import (
	"errors"
	"regexp"
)

// ClusterConfig joins servers and workers through NATS. A Go program joins with package cluster. This package links
// no client for NATS, so [New] refuses a NATSURL.
type ClusterConfig struct {
	NATSURL  string `toml:"nats_url"`
	Name     string `toml:"name"`
	Replicas int    `toml:"replicas"`
	Cache    int64  `toml:"cache"`

	Credentials string `toml:"credentials"`
	User        string `toml:"user"`
	Password    string `toml:"password"`
	Token       string `toml:"token"`
	TLSCA       string `toml:"tls_ca"`
	TLSCert     string `toml:"tls_cert"`
	TLSKey      string `toml:"tls_key"`
}

// WorkerConfig is for "mayfly worker". A [Sandbox] takes no notice of it.
type WorkerConfig struct {
	Slots  int    `toml:"slots"`
	Listen string `toml:"listen"`
}

// clusterName is what can be part of both a subject and a stream's name.
var clusterName = regexp.MustCompile(`^[A-Za-z0-9-]{1,32}$`)

func (c ClusterConfig) validate() error {
	switch {
	case !clusterName.MatchString(c.Name):
		return errors.New("cluster.name must be 1 to 32 letters, digits and hyphens")
	case c.Replicas > 5:
		return errors.New("cluster.replicas must be at most 5")
	case (c.TLSCert == "") != (c.TLSKey == ""):
		return errors.New("cluster.tls_cert and cluster.tls_key go together: set both, or neither")
	case c.Password != "" && c.User == "":
		return errors.New("cluster.password needs cluster.user")
	case c.User != "" && c.Token != "", c.Credentials != "" && c.User+c.Token != "":
		return errors.New("set only one of cluster.credentials, cluster.user and cluster.token")
	}
	return nil
}
