package natsconn

import (
	"bytes"
	"fmt"
	"os"

	"github.com/nats-io/nats.go"
)

// Credentials say who a node is, and whom it trusts. Of File, User and Token, the first that is set counts.
type Credentials struct {
	File     string // a .creds file, or an NKey seed file
	User     string
	Password string
	Token    string

	// These are PEM files: who signed the servers' certificates, and this node's own certificate and key.
	TLSCA   string
	TLSCert string
	TLSKey  string
}

func (c Credentials) natsOptions() ([]nats.Option, error) {
	var options []nats.Option
	switch {
	case c.File != "":
		option, err := optionFromFile(c.File)
		if err != nil {
			return nil, fmt.Errorf("cluster.credentials: %w", err)
		}
		options = append(options, option)
	case c.User != "":
		options = append(options, nats.UserInfo(c.User, c.Password))
	case c.Token != "":
		options = append(options, nats.Token(c.Token))
	}

	if c.TLSCA != "" {
		options = append(options, nats.RootCAs(c.TLSCA))
	}
	if c.TLSCert != "" {
		options = append(options, nats.ClientCert(c.TLSCert, c.TLSKey))
	}
	return options, nil
}

// optionFromFile tells a .creds file from a seed file by the JWT that only the former has.
func optionFromFile(path string) (nats.Option, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if bytes.Contains(text, []byte("JWT---")) {
		return nats.UserCredentials(path), nil
	}
	return nats.NkeyOptionFromSeed(path)
}
