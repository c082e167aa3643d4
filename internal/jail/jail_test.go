//go:build linux && (amd64 || arm64)

package jail

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"unsafe"

	landlockcalls "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"

	"github.com/mayfly-sandbox/mayfly/internal/testkit/lacking"
)

const nobody = 65534

// This is what shows that the other tests can fail.
func TestEveryAttemptSucceedsWithNoJail(t *testing.T) {
	expect(t, plan{Wall: "none"}, func(attempt) string { return succeeded })
}

func TestTheJailStopsEveryAttempt(t *testing.T) {
	need(t, seccompRemedy())
	expect(t, plan{Wall: "all"}, func(attempt) string { return wasRefused })
}

func TestSeccompAloneStopsEveryAttemptOnTheSystem(t *testing.T) {
	need(t, seccompRemedy())
	expect(t, plan{Wall: "seccomp"}, func(a attempt) string { return refusedIf(!a.stray) })
}

func TestLandlockAloneStopsWhatItsVersionCovers(t *testing.T) {
	version := landlockVersion(t)
	expect(t, plan{Wall: "landlock"}, func(a attempt) string { return refusedIf(a.stoppedByLandlock(version)) })
}

func TestPrepareClosesStrayDescriptorsAndLeavesFilesReadable(t *testing.T) {
	expect(t, plan{Wall: "prepare"}, func(a attempt) string { return refusedIf(a.stray) })
}

func TestRootLosesItsCapabilities(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("SKIPPED: only root has capabilities to lose")
	}
	expect(t, plan{Wall: "capabilities"}, func(a attempt) string {
		if a.root {
			return wasRefused
		}
		return ""
	})
}

func TestAnOlderLandlockIsAppliedAsFarAsItGoes(t *testing.T) {
	need(t, seccompRemedy())
	newest := landlockVersion(t)
	for _, version := range []int{1, 4, 6} {
		if version >= newest {
			continue
		}
		t.Run(fmt.Sprint("version ", version), func(t *testing.T) {
			alone := plan{Wall: "landlock", Landlock: version}
			expect(t, alone, func(a attempt) string { return refusedIf(a.stoppedByLandlock(version)) })

			got := runChild(t, plan{Wall: "all", Landlock: version}, 0)
			if len(got.Missing) != 0 {
				t.Errorf("missing: %q", got.Missing)
			}
			check(t, got, func(attempt) string { return wasRefused })
		})
	}
}

func TestEnterNamesWhatIsMissingAndAppliesTheRest(t *testing.T) {
	version := landlockVersion(t)
	for _, c := range []struct {
		hidden  lacking.Mechanisms
		names   string
		stopped func(attempt) bool
	}{
		{0, "", func(attempt) bool { return true }},
		{lacking.Landlock, "Landlock", func(attempt) bool { return true }},
		{lacking.Seccomp, "seccomp", func(a attempt) bool { return a.stray || a.stoppedByLandlock(version) }},
		{lacking.Landlock | lacking.Seccomp, "Landlock seccomp", func(a attempt) bool { return a.stray || a.root }},
	} {
		t.Run("lacking "+cmp.Or(c.names, "nothing"), func(t *testing.T) {
			need(t, seccompRemedy())
			got := runChild(t, plan{Wall: "all"}, c.hidden)
			var names []string
			for _, phrase := range got.Missing {
				name, remedy, _ := strings.Cut(phrase, " ")
				if !strings.HasPrefix(remedy, "(use ") {
					t.Errorf("%q gives no remedy", phrase)
				}
				names = append(names, name)
			}
			if strings.Join(names, " ") != c.names {
				t.Errorf("missing: %q", got.Missing)
			}
			check(t, got, func(a attempt) string {
				if c.stopped(a) {
					return wasRefused
				}
				return ""
			})
		})
	}
}

func TestEnterFailsIfAThreadCannotTakeTheFilter(t *testing.T) {
	need(t, seccompRemedy())
	got := runChild(t, plan{Wall: "all, with a thread that cannot take the filter"}, 0)
	if !strings.Contains(got.Error, "already has a filter") {
		// gVisor replaces the thread's filter instead of failing, which is as safe.
		check(t, got, func(attempt) string { return wasRefused })
	}
}

func (a attempt) stoppedByLandlock(version int) bool {
	return a.landlock != 0 && a.landlock <= version
}

func refusedIf(stopped bool) string {
	if stopped {
		return wasRefused
	}
	return succeeded
}

// need takes the remedy for a mechanism. If there is one, it skips the test, or in CI fails it.
func need(t *testing.T, remedy string) {
	t.Helper()
	if remedy != "" && os.Getenv("CI") != "" {
		t.Fatalf("the kernel lacks a mechanism: %s", remedy)
	}
	if remedy != "" {
		t.Skipf("SKIPPED: the kernel lacks a mechanism: %s", remedy)
	}
}

// landlockVersion returns the version that the library uses on this kernel.
func landlockVersion(t *testing.T) int {
	t.Helper()
	need(t, landlockRemedy())
	version, err := landlockcalls.LandlockGetABIVersion()
	ok(t, err)
	// It does not scope signals on a kernel that would then stop them between a process's own threads.
	const signalsFixed = 2
	fixes, err := landlockcalls.LandlockGetErrata()
	if err != nil || fixes&signalsFixed == 0 {
		return min(version, 5)
	}
	return version
}

// expect has the attempts made by a thread from before the jail, and by one from after it.
func expect(t *testing.T, p plan, want func(attempt) string) {
	t.Run("old thread", func(t *testing.T) { check(t, runChild(t, p, 0), want) })
	p.NewThread = true
	t.Run("new thread", func(t *testing.T) { check(t, runChild(t, p, 0), want) })
}

// check compares each attempt's outcome with the wanted one, unless that is empty.
func check(t *testing.T, got report, want func(attempt) string) {
	t.Helper()
	if got.Error != "" {
		t.Fatal(got.Error)
	}
	for _, a := range attempts {
		if want(a) == "" || a.root && os.Geteuid() != 0 {
			continue
		}
		if got.Outcomes[a.name] == wasRefused && want(a) == succeeded && underAFilter() {
			t.Logf("SKIPPED: the attempt to %s, which the test's own container or service may forbid", a.name)
			continue
		}
		if got.Outcomes[a.name] != want(a) {
			t.Errorf("the attempt to %s: got %q, want %q", a.name, got.Outcomes[a.name], want(a))
		}
	}
}

func underAFilter() bool {
	mode, err := unix.PrctlRetInt(unix.PR_GET_SECCOMP, 0, 0, 0, 0)
	return err == nil && mode == unix.SECCOMP_MODE_FILTER
}

func runChild(t *testing.T, p plan, hidden lacking.Mechanisms) report {
	t.Helper()
	p.Targets = newTargets(t)
	encoded, err := json.Marshal(p)
	ok(t, err)
	args := []string{"/proc/self/exe", makeAttempts, string(encoded)}
	if hidden != 0 {
		args = lacking.Args(t, hidden, args...)
	}

	file, err := os.Open(p.Targets.File)
	ok(t, err)
	defer file.Close()
	child := exec.CommandContext(t.Context(), args[0], args[1:]...)
	child.Env = []string{}
	child.ExtraFiles = make([]*os.File, strayDescriptor-2)
	child.ExtraFiles[handedDescriptor-3] = file
	child.ExtraFiles[strayDescriptor-3] = file
	var complaints bytes.Buffer
	child.Stderr = &complaints
	answer, err := child.Output()
	if err != nil {
		t.Fatalf("%v\n%s", err, &complaints)
	}
	var got report
	ok(t, json.Unmarshal(answer, &got))
	return got
}

func newTargets(t *testing.T) targets {
	t.Helper()
	// Where Yama is on, only this lets an ordinary user's child trace its parent. Elsewhere it fails.
	_ = unix.Prctl(unix.PR_SET_PTRACER, uintptr(os.Getpid()), 0, 0, 0)

	// A socket's path is limited to 107 bytes, which the folder that is named after the test could exceed.
	dir, err := os.MkdirTemp("", "jail") //nolint:usetesting // See above.
	ok(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	at := targets{
		File:          filepath.Join(dir, "file"),
		NewFile:       filepath.Join(dir, "new"),
		OthersFile:    filepath.Join(dir, "others"),
		SocketPath:    filepath.Join(dir, "socket"),
		AbstractName:  "@mayfly-jail-test-" + rand.Text(),
		Parent:        os.Getpid(),
		SecretAddress: uintptr(unsafe.Pointer(unsafe.StringData(secret))),
	}
	for _, path := range []string{at.File, at.File + ".spare", at.OthersFile} {
		ok(t, os.WriteFile(path, []byte(secret), 0o600))
	}
	if os.Geteuid() == 0 {
		ok(t, os.Chown(at.OthersFile, nobody, nobody))
	}

	listen(t, "unix", at.SocketPath)
	listen(t, "unix", at.AbstractName)
	at.TCPPort = listen(t, "tcp", "127.0.0.1:0").(*net.TCPAddr).Port
	udp, err := net.ListenPacket("udp", "127.0.0.1:0")
	ok(t, err)
	t.Cleanup(func() { _ = udp.Close() })
	at.UDPPort = udp.LocalAddr().(*net.UDPAddr).Port
	return at
}

func listen(t *testing.T, network, address string) net.Addr {
	t.Helper()
	listener, err := net.Listen(network, address)
	ok(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	return listener.Addr()
}

func ok(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
