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

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func file(t *testing.T, content []byte) string {
	name := filepath.Join(t.TempDir(), "file")
	must(0, os.WriteFile(name, content, 0o600))
	return name
}

// certificate returns the files of one that signs itself, and serves both ends.
func certificate(t *testing.T) (cert, key string) {
	public, private, err := ed25519.GenerateKey(nil)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true, IPAddresses: []net.IP{{127, 0, 0, 1}}}
	signed := must(x509.CreateCertificate(rand.Reader, template, template, must(public, err), private))
	return file(t, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed})),
		file(t, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(private))}))
}

// operator returns the settings of a server that trusts one, and a user's .creds file.
func operator(t *testing.T) (conf, creds string) {
	root, user := must(nkeys.CreateOperator()), must(nkeys.CreateUser())
	system, account := must(nkeys.CreateAccount()), must(nkeys.CreateAccount())
	id := func(key nkeys.KeyPair) string { return must(key.PublicKey()) }
	signed := func(key nkeys.KeyPair) string { return must(jwt.NewAccountClaims(id(key)).Encode(root)) }
	conf = fmt.Sprintf("operator: %q\nsystem_account: %s\nresolver: MEMORY\nresolver_preload: {%[2]s: %q, %s: %q}",
		must(jwt.NewOperatorClaims(id(root)).Encode(root)), id(system), signed(system), id(account), signed(account))
	return conf, file(t, must(jwt.FormatUserConfig(must(jwt.NewUserClaims(id(user)).Encode(account)), must(user.Seed()))))
}

func TestCredentialsAndTLS(t *testing.T) {
	type settings = mayfly.ClusterConfig
	cert, key := certificate(t)
	stranger, _ := certificate(t)
	user := must(nkeys.CreateUser())
	trusting, creds := operator(t)
	for name, c := range map[string]struct {
		conf  string
		right settings
		wrong []settings
	}{
		"password": {"authorization {user: u, password: p}", settings{User: "u", Password: "p"}, []settings{{}, {User: "u", Password: "q"}}},
		"token":    {"authorization {token: t}", settings{Token: "t"}, []settings{{Token: "u"}, {Token: "t", TLSCA: cert}}},
		"creds":    {trusting, settings{Credentials: creds}, []settings{{}, {Credentials: creds + "-missing"}}},
		"nkey": {
			fmt.Sprintf("authorization {users: [{nkey: %s}]}", must(user.PublicKey())),
			settings{Credentials: file(t, must(user.Seed()))}, []settings{{}, {Credentials: cert}},
		},
		"mutual TLS": {
			fmt.Sprintf("tls {cert_file: %q, key_file: %q, ca_file: %[1]q, verify: true}", cert, key),
			settings{TLSCA: cert, TLSCert: cert, TLSKey: key}, []settings{{}, {TLSCA: cert}, {TLSCA: stranger, TLSCert: cert, TLSKey: key}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			url := testenv.StartNATS(t, 1, "--config", file(t, []byte(c.conf))).URL()
			c.right.NATSURL = url
			must(Dial(c.right, false)).Close()
			for _, wrong := range c.wrong {
				wrong.NATSURL = url
				if _, err := Dial(wrong, true); err == nil || errors.Is(err, ErrAway) { // even a patient caller is told
					t.Errorf("%+v: %v", wrong, err)
				}
			}
		})
	}
}

func TestWhatCannotWorkIsNamed(t *testing.T) {
	for url, want := range map[string]string{
		"nats://u:hunter2@[::1":                 "not a list of URLs",
		"nats://u:hunter2@" + testenv.Address(): "no NATS server answers",

		testenv.StartNATS(t, 1, "--config", file(t, []byte("max_payload: 64KB"))).URL(): "max_payload",
	} {
		if _, err := Dial(mayfly.ClusterConfig{NATSURL: url}, false); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v", url, err)
		}
	}
}
