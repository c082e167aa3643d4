package natsconn

import (
	"log/slog"

	"github.com/mayfly-sandbox/mayfly"
)

// Dial is [Connect] for the command, until that uses package cluster.
func Dial(c mayfly.ClusterConfig, wait bool) (*Conn, error) {
	credentials := Credentials{c.Credentials, c.User, c.Password, c.Token, c.TLSCA, c.TLSCert, c.TLSKey}
	return Connect(Options{URL: c.NATSURL, Name: c.Name, Credentials: credentials, Wait: wait, Logger: slog.Default()})
}
