package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// newCommand prepares a program that has these NAME=VALUE pairs added to its environment, and our standard error.
func newCommand(env []string, words ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, words[0], words[1:]...)
	command.Env = append(os.Environ(), env...)
	command.Stderr = os.Stderr
	return command
}

// output runs a program, which must succeed, and returns what it printed.
func output(words ...string) string {
	return string(must(newCommand(nil, words...).Output()))
}

// python returns the words that run native CPython with the arguments.
func python(args ...string) []string {
	interpreter := strings.Fields(readFile(filepath.Join(*pythonDir, "command")))
	return append(interpreter, args...)
}

// peerPackages is the folder in which "make bench" installs the other sandboxes.
func peerPackages() string {
	return filepath.Join(*pythonDir, "peers")
}

// asWarmJob puts code on the one line that warm.py takes.
func asWarmJob(code string) string {
	return fmt.Sprintf("exec(%+q, {})", code)
}

// A lineProcess is a running program that answers each line of its input with a line.
type lineProcess struct {
	command *exec.Cmd
	in      io.WriteCloser
	out     *bufio.Reader
}

func startLineProcess(env []string, words ...string) *lineProcess {
	command := newCommand(env, words...)
	command.Stderr = struct{ io.Writer }{os.Stderr} // This makes a pipe. To a terminal, batch reports its progress.
	in := must(command.StdinPipe())
	out := must(command.StdoutPipe())
	check(command.Start())
	return &lineProcess{command: command, in: in, out: bufio.NewReader(out)}
}

func (p *lineProcess) send(line string) {
	must(fmt.Fprintln(p.in, line))
}

func (p *lineProcess) receive() string {
	return strings.TrimSpace(must(p.out.ReadString('\n')))
}

func (p *lineProcess) ask(line string) string {
	p.send(line)
	return p.receive()
}

// askMany sends a line so many times at once, and returns the answers.
func (p *lineProcess) askMany(line string, count int) []string {
	// The process stops reading while its answers are not read, so the two happen at once.
	lines := slices.Repeat([]string{line}, count)
	go p.send(strings.Join(lines, "\n"))
	var answers []string
	for range count {
		answers = append(answers, p.receive())
	}
	return answers
}

func (p *lineProcess) stop() {
	check(p.in.Close())
	check(p.command.Wait())
}
