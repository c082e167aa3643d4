package xlsx

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"unicode/utf8"

	"github.com/tdewolff/parse/v2"
	"github.com/tdewolff/parse/v2/xml"

	"github.com/mayfly-sandbox/mayfly/internal/table/grid"
)

const (
	windowSize    = 256 << 10
	maxTokenSize  = 8 << 20 // A cell has at most 32,767 characters.
	maxAttributes = 256
)

var (
	errLongToken = errors.New("it has a text or a tag of more than 8 MiB, which no real workbook does")
	errBadXML    = damaged("its XML is cut short or malformed")
)

// An event is what a scanner has come to.
type event int

const (
	startTag event = iota
	endTag
	characters
)

type attribute struct{ name, value []byte }

// A scanner reads XML from a stream. The lexer wants its input in memory, so it is given one window at a time, which
// ends before a "<". Names come without their namespace's prefix, and are good until the next call.
type scanner struct {
	stream io.Reader
	spend  grid.Spend
	err    error

	buffer []byte // the window, and then what has been read past it
	window int    // its length
	final  bool   // the window reaches the end of the stream
	input  *parse.Input
	lexer  *xml.Lexer

	event      event
	name       []byte
	attributes []attribute
	text       []byte
	isCDATA    bool
	depth      int  // how many elements are open
	selfClosed bool // the next event is the end of the tag that has just begun
}

func newScanner(stream io.Reader, spend grid.Spend) *scanner {
	s := &scanner{stream: stream, spend: spend}
	s.slide(0)
	return s
}

// fail keeps the first error, after which next returns false.
func (s *scanner) fail(err error) {
	if s.err == nil {
		s.err = err
	}
}

// slide drops the bytes before an offset, and makes a window that ends later than the last.
func (s *scanner) slide(offset int) {
	if s.input != nil {
		s.input.Restore() // The lexer has put a zero after its input.
	}
	s.buffer = slices.Delete(s.buffer, 0, offset)
	oldEnd := s.window - offset
	s.window = oldEnd
	for s.window <= oldEnd && !s.final && s.err == nil {
		s.fail(s.readMore())
		s.window = bytes.LastIndexByte(s.buffer, '<')
	}
	if s.final || s.err != nil {
		s.window = len(s.buffer)
	}
	if !utf8.Valid(s.buffer[:s.window]) {
		s.fail(damaged("its XML is not UTF-8"))
	}
	s.input = parse.NewInputBytes(s.buffer[:s.window])
	s.lexer = xml.NewLexer(s.input)
}

func (s *scanner) readMore() error {
	if len(s.buffer) > maxTokenSize {
		return errLongToken
	}
	if err := s.spend(0); err != nil {
		return err
	}
	grown, err := grid.Grow(s.buffer, windowSize, s.spend)
	if err != nil {
		return err
	}
	s.buffer = grown
	for end := len(s.buffer) + windowSize; len(s.buffer) < end; {
		n, err := s.stream.Read(s.buffer[len(s.buffer):end])
		s.buffer = s.buffer[:len(s.buffer)+n]
		if err == io.EOF {
			s.final = true
			return nil
		}
		if err != nil {
			return damaged(err.Error())
		}
	}
	return nil
}

// next moves to the next event. It returns false at the end, or if there is an error.
func (s *scanner) next() bool {
	if s.selfClosed {
		s.selfClosed = false
		return s.endElement()
	}
	for s.err == nil {
		kind, token := s.lexer.Next()
		switch {
		case kind == xml.StartTagToken:
			return s.startElement()
		case kind == xml.EndTagToken:
			s.name = localName(s.lexer.Text())
			return s.endElement()
		case isCutShort(kind, token) && !s.final:
			s.slide(s.window - len(token))
		case kind == xml.TextToken, kind == xml.CDATAToken:
			s.event = characters
			s.text = s.lexer.Text()
			s.isCDATA = kind == xml.CDATAToken
			return true
		case kind == xml.DOCTYPEToken:
			s.fail(damaged("its XML has a document type, which the format forbids"))
		case kind == xml.ErrorToken && !s.nextWindow():
			return false
		}
	}
	return false
}

// isCutShort is true of the two tokens that can hold a "<", if the window has ended there.
func isCutShort(kind xml.TokenType, token []byte) bool {
	return kind == xml.CommentToken && !bytes.HasSuffix(token, []byte("-->")) ||
		kind == xml.CDATAToken && !bytes.HasSuffix(token, []byte("]]>"))
}

// nextWindow is for when the lexer has stopped. It returns false unless there is more to read.
func (s *scanner) nextWindow() bool {
	if !errors.Is(s.lexer.Err(), io.EOF) || s.final && s.depth != 0 {
		s.fail(errBadXML)
		return false
	}
	if s.final {
		return false
	}
	s.slide(s.window)
	return true
}

func (s *scanner) startElement() bool {
	s.event = startTag
	s.name = localName(s.lexer.Text())
	s.attributes = s.attributes[:0]
	s.depth++
	for len(s.attributes) < maxAttributes {
		kind, _ := s.lexer.Next()
		if kind == xml.StartTagCloseToken || kind == xml.StartTagCloseVoidToken {
			s.selfClosed = kind == xml.StartTagCloseVoidToken
			return true
		}
		quoted := s.lexer.AttrVal()
		if kind != xml.AttributeToken || len(quoted) < len(`""`) {
			break
		}
		s.attributes = append(s.attributes, attribute{name: s.lexer.Text(), value: quoted[1 : len(quoted)-1]})
	}
	s.fail(errBadXML)
	return false
}

func (s *scanner) endElement() bool {
	s.event = endTag
	s.depth--
	return s.err == nil
}

func localName(name []byte) []byte {
	for i, character := range name {
		if character == ':' {
			return name[i+1:]
		}
	}
	return name
}

// nextInside moves to the next event before the end of the element that is open at a depth.
func (s *scanner) nextInside(depth int) bool { return s.next() && s.depth >= depth }

// at reports whether an element of some name has just begun.
func (s *scanner) at(name string) bool { return s.event == startTag && string(s.name) == name }

// raw returns an attribute as it is written, or nil if the tag lacks it.
func (s *scanner) raw(name string) []byte {
	for _, a := range s.attributes {
		if string(localName(a.name)) == name {
			return a.value
		}
	}
	return nil
}

// attribute returns an attribute's text.
func (s *scanner) attribute(name string) string { return string(appendUnescaped(nil, s.raw(name))) }

func (s *scanner) isTrue(name string) bool {
	value := s.raw(name)
	return string(value) == "1" || string(value) == "true"
}

// appendContent appends the characters of the element that has just begun, and moves to its end.
func (s *scanner) appendContent(text []byte) []byte {
	for depth := s.depth; s.nextInside(depth); {
		switch {
		case len(text) > maxTokenSize:
			s.fail(errLongToken)
		case s.event != characters:
		case s.isCDATA:
			text = append(text, s.text...)
		default:
			text = appendUnescaped(text, s.text)
		}
	}
	return text
}

// skip moves to the end of the element that has just begun.
func (s *scanner) skip() {
	depth := s.depth
	for s.nextInside(depth) {
		continue
	}
}

// appendRichText appends a string that may be in several runs, as the element that has just begun holds it.
func (s *scanner) appendRichText(text []byte) []byte {
	for depth := s.depth; s.nextInside(depth); {
		switch {
		case s.at("t"):
			text = s.appendContent(text)
		case s.at("rPh"): // This is how Japanese text is pronounced, and is not shown in the cell.
			s.skip()
		}
	}
	return text
}
