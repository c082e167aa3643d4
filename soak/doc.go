// Package soak abuses real "mayfly serve" processes: with a long mix of good and hostile
// runs, and with faults under load. Its tests need the build tag "soak", and Linux.
// docs/soak.md has the method and the figures.
package soak
