package recipe

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func requirePrograms(t *testing.T, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			t.Skipf("SKIPPED: %v", err)
		}
	}
}

// A workshop runs the recipes' shell functions against a mirror of the test's own.
type workshop struct {
	t      *testing.T
	dir    string
	mirror string // the URL that serves the folder "mirror"
}

func newWorkshop(t *testing.T) *workshop {
	t.Helper()
	requirePrograms(t, "apt-get")
	dir := t.TempDir()
	check(t, Unpack(filepath.Join(dir, "recipes")))
	server := httptest.NewServer(http.FileServer(http.Dir(filepath.Join(dir, "mirror"))))
	t.Cleanup(server.Close)
	return &workshop{t: t, dir: dir, mirror: server.URL}
}

func (w *workshop) write(name, content string) {
	w.t.Helper()
	path := filepath.Join(w.dir, name)
	check(w.t, os.MkdirAll(filepath.Dir(path), 0o755))
	check(w.t, os.WriteFile(path, []byte(content), 0o644))
}

// run runs a script in the workshop's folder, after common.sh, and returns all that it printed.
func (w *workshop) run(script string) (string, error) {
	const start = `source recipes/common/common.sh "$PWD/work"
		mkdir -p "$downloads" "$work/done"
		lock_file=sources.lock
		mirror=$1
	`
	command := exec.CommandContext(w.t.Context(), "bash", "-c", start+script, "test", w.mirror)
	command.Dir = w.dir
	command.Env = append(os.Environ(), "no_proxy=127.0.0.1")
	output, err := command.CombinedOutput()
	return string(output), err
}

func (w *workshop) mustPrint(script, want string) {
	w.t.Helper()
	if output, err := w.run(script); err != nil || !strings.Contains(output, want) {
		w.t.Fatalf("want %q, got %v:\n%s", want, err, output)
	}
}

func (w *workshop) mustFail(script, want string) {
	w.t.Helper()
	if output, err := w.run(script); err == nil || !strings.Contains(output, want) {
		w.t.Fatalf("want a failure with %q, got %v:\n%s", want, err, output)
	}
}

func TestFetchTakesTheFirstLocationThatHasTheSource(t *testing.T) {
	w := newWorkshop(t)
	newest := sha256.Sum256([]byte("the newest"))
	oldest := sha256.Sum256([]byte("the oldest"))
	w.write("sources.lock", fmt.Sprintf(
		"thing %x pool/new+1~2\nthing %x %s/publisher/new\nthing %x pool/old\n", newest, newest, w.mirror, oldest))
	const fetchAfresh = `rm -f "$downloads"/*; fetch thing; cat "$(download_path thing)"`

	w.mustFail(fetchAfresh, "could not download thing")
	w.write("mirror/pool/old", "the oldest")
	w.mustPrint(fetchAfresh, "the oldest")
	w.write("mirror/publisher/new", "the newest")
	w.mustPrint(fetchAfresh, "the newest")
	w.write("mirror/pool/new+1~2", "a forgery")
	w.mustFail(fetchAfresh, "does not match its checksum")

	// What an earlier build left is checked too.
	w.write("mirror/pool/new+1~2", "the newest")
	w.write("work/downloads/thing", "a forgery")
	w.mustPrint(`fetch thing; cat "$(download_path thing)"`, "the newest")
}

func TestAPatchThatNoLongerFitsEndsTheBuild(t *testing.T) {
	requirePrograms(t, "patch")
	w := newWorkshop(t)
	w.write("patches/01.patch", "The reason.\n\n--- a/file\n+++ b/file\n@@ -1,3 +1,3 @@\n one\n-two\n+2\n three\n")
	const apply = `step patch Patching apply_patches patches tree; cat tree/file; rm "$work/done/patch"`

	w.write("tree/file", "one\ntwo\nthree\n")
	w.mustPrint(apply, "one\n2\nthree\n")
	w.write("tree/file", "one\ntwo\nTHREE\n")
	w.mustFail(apply, `the step "Patching" failed`)
	w.mustFail(`rewrite s/four/4/ tree/file`, "no longer applies")
}

// makeKeys makes the keys "debian" and "forger".
const makeKeys = `
	export GNUPGHOME=$PWD/gnupg
	mkdir -m 700 gnupg
	trap 'gpgconf --kill gpg-agent' EXIT
	for name in debian forger; do
		gpg --quiet --batch --passphrase '' --quick-generate-key $name ed25519 sign never
	done
	gpg --with-colons --list-keys debian | awk -F : '$1 == "fpr" { print $10 }' >fingerprint
`

// publish makes a mirror with both keys in a keyring of the version, and its index signed by the signer.
const publish = `
	export GNUPGHOME=$PWD/gnupg
	trap 'gpgconf --kill gpg-agent' EXIT
	rm -rf mirror package
	index=main/binary-$(dpkg --print-architecture)/Packages
	mkdir -p package/{DEBIAN,usr/share/keyrings} mirror/pool "mirror/dists/trixie/${index%/*}"
	chmod 755 package/DEBIAN
	gpg --export >package/usr/share/keyrings/debian-archive-keyring.pgp
	printf '%s\n' 'Package: debian-archive-keyring' "Version: $version" 'Architecture: all' \
		'Maintainer: none' 'Description: keys' >package/DEBIAN/control
	deb=pool/keyring_$version.deb
	dpkg-deb --build package "mirror/$deb"

	cd mirror/dists/trixie
	cp ../../../package/DEBIAN/control "$index"
	printf '%s\n' "Filename: $deb" "Size: $(wc -c <"../../$deb")" "SHA256: $(checksum_of "../../$deb")" >>"$index"
	printf '%s\n' 'Codename: trixie' "Date: $(date -Ru)" 'SHA256:' \
		" $(checksum_of "$index") $(wc -c <"$index") $index" | gpg --local-user "$signer" --clearsign >InRelease
`

func TestAMachineWithoutDebiansKeysTrustsOnlyThePinnedKey(t *testing.T) {
	requirePrograms(t, "gpg", "gpgconf")
	w := newWorkshop(t)
	w.mustPrint(makeKeys, "")
	const useMirror = `
		system_keyrings=$PWD/none
		archive_key=$(<fingerprint)
		default_mirror() { return 1; }
		url=$mirror
		own_mirrors() { echo "$url"; }
		find_mirror
		echo "trusted"`

	// A point release replaces the keyring's package.
	for _, version := range []string{"2025.1", "2025.1+deb13u1"} {
		w.mustPrint("signer=debian version="+version+publish, "")
		w.mustPrint(useMirror, "\ntrusted\n")
	}
	w.mustPrint("signer=forger version=2025.1"+publish, "")
	w.mustFail(useMirror, "is not signed")
}
