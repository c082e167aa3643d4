// Package jail lets a process give up all that it does not need to run code that is already compiled.
//
// A child process calls [Prepare], opens and compiles what it needs, and calls [Enter] before it reads anything from a
// guest. From then on it can compute, start threads, and use the descriptors that it holds or is sent.
//
// The seccomp filter is a whole wall by itself. Landlock stands behind it, in case the filter lets through more than it
// should. Neither needs root or cgo.
package jail
