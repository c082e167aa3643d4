//go:build !linux || !(amd64 || arm64)

package jail

// Prepare does nothing on a system that has no jail.
func Prepare(int) error { return nil }

// Enter reports that every mechanism is missing.
func Enter() (missing []string, err error) {
	const remedy = " (use Linux, on amd64 or arm64)"
	return []string{"no_new_privs" + remedy, "Landlock" + remedy, "seccomp" + remedy}, nil
}
