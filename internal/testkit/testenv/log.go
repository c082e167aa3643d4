package testenv

import (
	"strings"
	"sync"
)

// A Log is text that a test can read while a server writes it.
type Log struct {
	mutex sync.Mutex
	text  strings.Builder
}

// Write adds to the text.
func (l *Log) Write(p []byte) (int, error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.text.Write(p)
}

// String returns all that has been written.
func (l *Log) String() string {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.text.String()
}
