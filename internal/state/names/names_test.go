package names

import (
	"strings"
	"testing"
)

func TestCheck(t *testing.T) {
	for _, name := range []string{"a", "app/ana", "Åse 山田", strings.Repeat("a", maxBytes)} {
		if err := Check("a user", name); err != nil {
			t.Errorf("%q: %v", name, err)
		}
	}
	for _, name := range []string{"", "a\nb", "a\x00", "a\u0085", "\xff", strings.Repeat("é", maxBytes/2+1)} {
		err := Check("a user", name)
		if err == nil || !strings.HasPrefix(err.Error(), "the name of a user must be") {
			t.Errorf("%q: %v", name, err)
		}
	}
}
