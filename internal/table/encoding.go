package table

import (
	"bytes"
	"math"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/transform"
)

const byteOrderMark = "\ufeff"

// The names of the encodings that are chosen without being asked for.
const (
	utf8Name       = "utf-8"
	markedUTF8Name = "utf-8-sig"
	utf16LEName    = "utf-16le"
	utf16BEName    = "utf-16be"
	westernName    = "windows-1252"
	mixedName      = "utf-8+windows-1252"
	japaneseName   = "shift_jis"
	chineseName    = "gbk"
)

// webNames maps Python's names for encodings to the web's, which the decoders go by, where the two differ.
var webNames = map[string]string{
	markedUTF8Name: utf8Name,
	"utf-16-le":    utf16LEName,
	"utf-16-be":    utf16BEName,
	"latin-1":      "latin1",
	"cp932":        "sjis",
	"cp936":        chineseName,
	"cp949":        "euc-kr",
	"cp950":        "big5",
	"mac-roman":    "macintosh",
}

// findEncoding takes the web's name for an encoding, or Python's. It also returns the web's canonical name.
func findEncoding(name string) (_ encoding.Encoding, canonical string, _ error) {
	name = strings.ReplaceAll(strings.ToLower(name), "_", "-")
	if webName, ok := webNames[name]; ok {
		name = webName
	}
	found, err := htmlindex.Get(name)
	if err != nil {
		const some = "utf-8, utf-16, windows-1252, gbk or shift_jis"
		return nil, "", errorf("there is no encoding %s: try %s", Quote(name), some)
	}
	canonical, err = htmlindex.Name(found)
	return found, canonical, err
}

// decoderFor returns what turns an encoding into UTF-8. For UTF-8 itself that is nil.
func decoderFor(name string) (transform.Transformer, error) {
	if name == mixedName {
		return mixedDecoder{}, nil
	}
	found, canonical, err := findEncoding(name)
	if err != nil || canonical == utf8Name {
		return nil, err
	}
	return found.NewDecoder(), nil
}

// decode returns the text as UTF-8 with no byte order mark. Text that is taken for UTF-8 is not checked here, but as
// it is scanned.
func (r *reader) decode(raw source, name string) (source, error) {
	decoder, err := decoderFor(name)
	if err != nil {
		return source{}, err
	}
	text := raw
	if decoder != nil {
		decoded, err := r.readAll(transform.NewReader(raw.stream(), decoder), math.MaxInt64)
		if err != nil {
			return source{}, err
		}
		if hasUnassignedBytes(decoded) {
			r.table.quirks.beyondPandas = true
		}
		text = inMemory(decoded)
	}

	const markSize = int64(len(byteOrderMark))
	head, err := text.read(nil, 0, markSize)
	if err != nil {
		return source{}, err
	}
	if string(head) == byteOrderMark {
		return text.from(markSize), nil
	}
	return text, nil
}

// firstEncoding returns the encoding to try first: the one that is asked for, or else a form of Unicode.
func (r *reader) firstEncoding(raw source) (string, error) {
	const sampleSize = 4096
	head, err := raw.read(nil, 0, sampleSize)
	if err != nil {
		return "", err
	}
	asked := r.options.Encoding
	found := unicodeEncoding(head)
	onlyByteOrderIsOpen := strings.EqualFold(asked, "utf-16") && strings.HasPrefix(found, "utf-16")
	if asked == "" || onlyByteOrderIsOpen {
		return found, nil
	}
	return asked, nil
}

// unicodeEncoding tells UTF-16 from UTF-8 by the start of a file. In UTF-16 every other byte of ASCII text is zero.
func unicodeEncoding(head []byte) string {
	var evenZeros, oddZeros int
	for i, b := range head {
		switch {
		case b != 0:
		case i%2 == 0:
			evenZeros++
		default:
			oddZeros++
		}
	}
	many := len(head) / 8
	switch {
	case bytes.HasPrefix(head, []byte("\xff\xfe")), oddZeros > many && evenZeros <= oddZeros/4:
		return utf16LEName
	case bytes.HasPrefix(head, []byte("\xfe\xff")), evenZeros > many && oddZeros <= evenZeros/4:
		return utf16BEName
	case bytes.HasPrefix(head, []byte(byteOrderMark)):
		return markedUTF8Name
	default:
		return utf8Name
	}
}

// mixedDecoder reads UTF-8 into which Windows-1252 has been pasted.
type mixedDecoder struct{ transform.NopResetter }

func (mixedDecoder) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	for read < len(src) {
		if !atEOF && !utf8.FullRune(src[read:]) {
			return written, read, transform.ErrShortSrc
		}
		if len(dst)-written < utf8.UTFMax {
			return written, read, transform.ErrShortDst
		}
		r, size := utf8.DecodeRune(src[read:])
		if r == utf8.RuneError && size == 1 {
			r = charmap.Windows1252.DecodeByte(src[read])
		}
		written += utf8.EncodeRune(dst[written:], r)
		read += size
	}
	return written, read, nil
}
