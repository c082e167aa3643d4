// Package compat checks that what worked in the released version still works. Run it with "make compat".
//
// The tests treat the mayfly command as a black box. Most of them describe one part of its surface as a list of
// facts, one to a line, such as "mayfly run --timeout accepts 5s". The files in testdata/released hold the facts of
// the released command, and a test fails if one of those no longer holds. New facts are welcome, so adding a flag, a
// route or a field needs no change here.
//
// The file RELEASE names the released commit. After a release, put the new commit there and run
// "make compat-record BINARY=PATH" with its binary, which writes all of testdata/released again. The checks need no
// git history: only that and "make bench ONLY=release" do.
package compat
