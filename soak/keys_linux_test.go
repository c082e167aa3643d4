//go:build soak

package soak

import (
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"strings"
)

// keyCount is how many keys a deployment has. Each gets children of its own.
const keyCount = 4

// operator is the user of the requests that are nobody's in particular, such as those for the metrics.
const operator = "operator"

// keyOf returns the number of the key that an end user's requests go with.
func keyOf(user string) int {
	return int(crc32.ChecksumIEEE([]byte(user)) % keyCount)
}

func keyUser(key int) string {
	return fmt.Sprint("app-", key)
}

// fullName is an end user's name in the audit trail and in bans.
func fullName(user string) string {
	return keyUser(keyOf(user)) + "/" + user
}

func someUser() string {
	return fmt.Sprint("user-", rand.IntN(64))
}

// userOf returns one of the key's end users.
func userOf(key int) string {
	for {
		if user := someUser(); keyOf(user) == key {
			return user
		}
	}
}

// createKey returns the secret of a new key.
func (d *deployment) createKey(user string) string {
	d.t.Helper()
	secret, err := d.command("keys", "create", user, "--end-users", "--metrics").Output()
	d.must(err)
	return strings.TrimSpace(string(secret))
}

// authorization is the header of an end user's requests.
func (d *deployment) authorization(user string) string {
	return "Bearer " + d.secrets[keyOf(user)]
}
