package e2b

// A sandbox belongs to the key that made it. The SDKs send that key only to E2B_API_URL, and send a token in its place
// to E2B_SANDBOX_URL. The token is derived from the key's secret, so that any server can give it again to whoever has
// the key, while the store holds nothing from which to work it out.

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"net/http"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/front/web"
)

const sandboxHeader = "E2b-Sandbox-Id"

func deriveToken(secret, salt string) string {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(salt))
	return hex.EncodeToString(mac.Sum(nil))
}

func hashToken(token string) []byte {
	sum := sha256.Sum256([]byte(token))
	return sum[:]
}

// owned gives a handler the sandbox that the path names. To any other key than its own, it does not exist.
func owned(handle handler) func(*web.Exchange) error {
	return func(x *web.Exchange) error {
		s, err := findSandbox(x, x.Request.PathValue("id"), errNoSandbox)
		if err != nil {
			return err
		}
		if s.KeyID != x.Key.ID {
			return errNoSandbox
		}
		return ifNoKernel(handle(x, s), errNoSandbox)
	}
}

// identify checks a request's token, and returns its sandbox's key if that is still in force.
func identify(x *web.Exchange) (mayfly.Key, error) {
	header := x.Request.Header
	if x.Request.URL.Query().Has("signature") {
		return mayfly.Key{}, notOffered(http.StatusNotImplemented, "signed URLs (use files.read and files.write)")
	}
	token := cmp.Or(header.Get("X-Access-Token"), header.Get("E2B-Traffic-Access-Token"))
	if token == "" || header.Get(sandboxHeader) == "" {
		const advice = "this route is for E2B's SDKs, and needs the headers %s and X-Access-Token"
		return mayfly.Key{}, web.Refusal(http.StatusUnauthorized, advice, sandboxHeader)
	}

	s, err := findSandbox(x, header.Get(sandboxHeader), errGone)
	if err != nil {
		return mayfly.Key{}, err
	}
	if !hmac.Equal(hashToken(token), s.TokenHash) {
		return mayfly.Key{}, web.Refusal(http.StatusUnauthorized, "the access token is not this sandbox's")
	}
	return x.Site.KeyByID(x.Context(), s.KeyID)
}

// entered gives a handler the sandbox whose token identify has checked.
func entered(handle handler) func(*web.Exchange) error {
	return func(x *web.Exchange) error {
		s, err := findSandbox(x, x.Request.Header.Get(sandboxHeader), errGone)
		if err != nil {
			return err
		}
		return ifNoKernel(fileProblem(handle(x, s)), errGone)
	}
}
