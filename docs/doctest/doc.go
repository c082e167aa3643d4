// Package doctest checks the manual: README.md, CONTRIBUTING.md, SECURITY.md and the pages in docs. It runs their
// examples and compares the output that they show. It also checks that their links lead somewhere, and that the
// tests, files, settings and make targets that they name exist.
//
// CONTRIBUTING.md says how to write an example, under "Writing docs".
package doctest
