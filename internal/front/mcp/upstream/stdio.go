package upstream

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// maxLogLine is how much of one line of a server's own output goes in the log.
const maxLogLine = 2000

// A stdioTransport starts a server. The SDK's own would end only the first process of it, and would give up at the
// first line of output that is no message, such as the banner that many servers print.
type stdioTransport struct{ server *server }

func (t stdioTransport) Connect(context.Context) (sdk.Connection, error) {
	p, err := startProcess(t.server.entry)
	if err != nil {
		return nil, err
	}
	c := &stdioConnection{
		server:   t.server,
		process:  p,
		lines:    bufio.NewScanner(p.stdout),
		outgoing: make(chan []byte),
		logged:   make(chan struct{}),
	}
	c.lines.Buffer(nil, int(t.server.options.MessageBytes))
	go c.writeAll()
	go c.logStderr()
	return c, nil
}

type stdioConnection struct {
	server   *server
	process  *process
	lines    *bufio.Scanner
	outgoing chan []byte
	logged   chan struct{} // closed at the end of stderr
	closing  sync.Once
}

func (c *stdioConnection) SessionID() string { return "" }

func (c *stdioConnection) Read(context.Context) (jsonrpc.Message, error) {
	for c.lines.Scan() {
		line := bytes.Clone(bytes.TrimSpace(c.lines.Bytes()))
		message, err := jsonrpc.DecodeMessage(line)
		if err == nil {
			return message, nil
		}
		// To skip a broken answer would leave its call waiting.
		if bytes.HasPrefix(line, []byte("{")) && bytes.Contains(line, []byte(`"jsonrpc"`)) {
			return nil, errors.New("it sent a message that is not valid JSON-RPC")
		}
		c.log("stdout", line)
	}
	if errors.Is(c.lines.Err(), bufio.ErrTooLong) {
		return nil, errTooLarge
	}
	if c.process.exitsSoon() {
		return nil, c.exitError()
	}
	return nil, errors.New("it closed its output")
}

func (c *stdioConnection) exitError() error {
	return fmt.Errorf("its process ended (%s)", c.process.state)
}

// Write leaves the writing to another goroutine, so that a call can be cancelled while the server is not reading.
func (c *stdioConnection) Write(ctx context.Context, message jsonrpc.Message) error {
	line, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	select {
	case c.outgoing <- append(line, '\n'):
		return nil
	case <-c.process.exited:
		return c.exitError()
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (c *stdioConnection) writeAll() {
	for {
		select {
		case line := <-c.outgoing:
			if _, err := c.process.stdin.Write(line); err != nil {
				c.process.stop() // that ends its output, which fails the calls
			}
		case <-c.process.exited:
			return
		}
	}
}

func (c *stdioConnection) Close() error {
	c.closing.Do(func() {
		c.process.stop()
		_ = c.process.stdout.Close()
		select {
		case <-c.process.exited:
			<-c.logged // its last words may say why it ended
		default:
		}
	})
	return nil
}

func (c *stdioConnection) logStderr() {
	defer close(c.logged)
	defer c.process.stderr.Close()
	// The buffer is far longer than what is logged, so that a secret is never cut before it is looked for.
	reader := bufio.NewReaderSize(c.process.stderr, 64<<10)
	isRestOfLine := false
	for {
		line, isCut, err := reader.ReadLine()
		if err != nil {
			return
		}
		if !isRestOfLine {
			c.log("stderr", line)
		}
		isRestOfLine = isCut
	}
}

func (c *stdioConnection) log(stream string, line []byte) {
	text := strings.TrimSpace(c.server.redact(string(line)))
	if text != "" {
		c.server.logger.Info("the MCP server says", stream, fmt.Sprintf("%.*s", maxLogLine, text))
	}
}
