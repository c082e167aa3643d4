package natsconn

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nkeys"

	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func writeFile(t *testing.T, content []byte) string {
	name := filepath.Join(t.TempDir(), "file")
	must(0, os.WriteFile(name, content, 0o600))
	return name
}

// startServer returns the URL of a NATS server with the given configuration.
func startServer(t *testing.T, conf string) string {
	return testenv.StartNATS(t, 1, "--config", writeFile(t, []byte(conf))).URL()
}

// newCertificate returns the files of a self-signed certificate that serves both ends.
func newCertificate(t *testing.T) (cert, key string) {
	public, private, err := ed25519.GenerateKey(nil)
	must(0, err)
	template := &x509.Certificate{
		NotAfter:              time.Now().Add(time.Hour),
		IsCA:                  true,
		BasicConstraintsValid: true,
		IPAddresses:           []net.IP{{127, 0, 0, 1}},
	}
	signed := must(x509.CreateCertificate(rand.Reader, template, template, public, private))
	encodedKey := must(x509.MarshalPKCS8PrivateKey(private))

	cert = writeFile(t, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed}))
	key = writeFile(t, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: encodedKey}))
	return cert, key
}

// newOperator returns the configuration of a server that trusts a new operator, and the .creds file of a user.
func newOperator(t *testing.T) (conf, creds string) {
	operator := must(nkeys.CreateOperator())
	system := must(nkeys.CreateAccount())
	account := must(nkeys.CreateAccount())
	user := must(nkeys.CreateUser())
	id := func(key nkeys.KeyPair) string { return must(key.PublicKey()) }
	signed := func(key nkeys.KeyPair) string { return must(jwt.NewAccountClaims(id(key)).Encode(operator)) }

	operatorJWT := must(jwt.NewOperatorClaims(id(operator)).Encode(operator))
	conf = fmt.Sprintf("operator: %q\nsystem_account: %s\nresolver: MEMORY\nresolver_preload: {%[2]s: %q, %s: %q}",
		operatorJWT, id(system), signed(system), id(account), signed(account))
	userJWT := must(jwt.NewUserClaims(id(user)).Encode(account))
	return conf, writeFile(t, must(jwt.FormatUserConfig(userJWT, must(user.Seed()))))
}

func TestCredentialsAndTLS(t *testing.T) {
	cert, key := newCertificate(t)
	otherCert, _ := newCertificate(t)
	user := must(nkeys.CreateUser())
	operatorConf, creds := newOperator(t)
	cases := map[string]struct {
		conf  string
		right Credentials
		wrong []Credentials
	}{
		"password": {
			conf:  "authorization {user: u, password: p}",
			right: Credentials{User: "u", Password: "p"},
			wrong: []Credentials{{}, {User: "u", Password: "q"}},
		},
		"token": {
			conf:  "authorization {token: t}",
			right: Credentials{Token: "t"},
			wrong: []Credentials{{Token: "u"}, {Token: "t", TLSCA: cert}},
		},
		"creds": {
			conf:  operatorConf,
			right: Credentials{File: creds},
			wrong: []Credentials{{}, {File: creds + "-missing"}},
		},
		"nkey": {
			conf:  fmt.Sprintf("authorization {users: [{nkey: %s}]}", must(user.PublicKey())),
			right: Credentials{File: writeFile(t, must(user.Seed()))},
			wrong: []Credentials{{}, {File: cert}},
		},
		"mutual TLS": {
			conf:  fmt.Sprintf("tls {cert_file: %q, key_file: %q, ca_file: %[1]q, verify: true}", cert, key),
			right: Credentials{TLSCA: cert, TLSCert: cert, TLSKey: key},
			wrong: []Credentials{{}, {TLSCA: cert}, {TLSCA: otherCert, TLSCert: cert, TLSKey: key}},
		},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			url := startServer(t, c.conf)
			must(Connect(Options{URL: url, Credentials: c.right})).Close()

			for _, wrong := range c.wrong {
				// Even a caller that would wait is told.
				_, err := Connect(Options{URL: url, Credentials: wrong, Wait: true})
				if err == nil || errors.Is(err, ErrAway) {
					t.Errorf("%+v: %v", wrong, err)
				}
			}
		})
	}
}

func TestWhatCannotWorkIsNamed(t *testing.T) {
	cases := map[string]string{
		"nats://u:hunter2@[::1":                 "not a list of URLs",
		"nats://u:hunter2@" + testenv.Address(): "no NATS server answers",
		startServer(t, "max_payload: 64KB"):     "max_payload",
	}
	for url, want := range cases {
		_, err := Connect(Options{URL: url})
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v", url, err)
		}
	}
}
