package table

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/transform"
)

const (
	byteOrderMark = "\ufeff"
	utf8Name      = "utf-8"
	mixedName     = "utf-8+windows-1252"
	westernName   = "windows-1252"
)

// webNames are the web's names for encodings that Python names otherwise.
var webNames = map[string]string{
	"utf-8-sig": utf8Name, "latin-1": "latin1", "cp932": "sjis", "cp936": "gbk", "cp949": "euc-kr", "cp950": "big5",
	"utf-16-le": "utf-16le", "utf-16-be": "utf-16be", "mac-roman": "macintosh",
}

// decoderFor returns nil for UTF-8.
func decoderFor(name string) (transform.Transformer, error) {
	if name == mixedName {
		return mixed{}, nil
	}
	name = strings.ReplaceAll(strings.ToLower(name), "_", "-")
	if web, ok := webNames[name]; ok {
		name = web
	}
	encoding, err := htmlindex.Get(name)
	if err != nil {
		return nil, errorf("there is no encoding %s: try utf-8, utf-16, windows-1252, gbk or shift_jis", Quote(name))
	} else if own, _ := htmlindex.Name(encoding); own == utf8Name {
		return nil, nil
	}
	return encoding.NewDecoder(), nil
}

// unicodeEncoding tells UTF-16 from UTF-8 by the start of a file.
func unicodeEncoding(head []byte) string {
	var zeros [2]int
	for i, b := range head {
		if b == 0 {
			zeros[i%2]++
		}
	}
	switch {
	case bytes.HasPrefix(head, []byte("\xff\xfe")), zeros[1] > len(head)/8 && zeros[0] <= zeros[1]/4:
		return "utf-16le"
	case bytes.HasPrefix(head, []byte("\xfe\xff")), zeros[0] > len(head)/8 && zeros[1] <= zeros[0]/4:
		return "utf-16be"
	case bytes.HasPrefix(head, []byte(byteOrderMark)):
		return "utf-8-sig"
	}
	return utf8Name
}

// legacyEncoding names the encoding of text that is not UTF-8, from its lines that are not ASCII.
func (r *reader) legacyEncoding(raw source) (name string, err error) {
	var sample, block []byte
	for offset := int64(0); offset < raw.size && len(sample) < 256<<10 && r.ctx.Err() == nil; {
		if block, err = raw.read(block, offset, 1<<20); err != nil {
			return "", err
		} else if end := bytes.LastIndexAny(block, "\r\n"); end > 0 && offset+int64(len(block)) < raw.size {
			block = block[:end+1]
		}
		for line := range bytes.Lines(block) {
			if bytes.ContainsFunc(line, func(r rune) bool { return r >= utf8.RuneSelf }) {
				sample = append(sample, line...)
			}
		}
		offset += int64(len(block))
	}
	var sound, broken, lone, high int
	for i, r := range string(sample) {
		if r == utf8.RuneError {
			broken++
		} else if r >= utf8.RuneSelf {
			sound++
		}
		if r == utf8.RuneError && isLetter(sample[max(i-1, 0)]) && (i+1 == len(sample) || sample[i+1] < utf8.RuneSelf) {
			lone++
		}
	}
	for _, b := range sample {
		high += int(b >> 7)
	}
	japanese, chinese := plausible(sample, "shift_jis", isCommonJapanese), plausible(sample, "gbk", isCommonChinese)
	switch {
	case high < 4 || lone*4 > high: // accents among letters
	case japanese > 0.9 && japanese > chinese:
		return "shift_jis", nil
	case chinese > 0.9 && chinese > japanese:
		return "gbk", nil
	}
	if sound > 0 && sound*2 >= broken || sound > 0 && lone*2 >= broken {
		return mixedName, nil
	}
	return westernName, nil
}

// plausible is the share of characters that are everyday ones in a two-byte encoding,
// or 0 if the text is not in it.
func plausible(sample []byte, name string, common func(lead, trail byte) bool) float64 {
	decoder, _ := decoderFor(name)
	if text, _, err := transform.Bytes(decoder, sample); err != nil || bytes.ContainsFunc(text, func(r rune) bool { return r == utf8.RuneError || unicode.Is(unicode.Co, r) }) {
		return 0
	}
	all, everyday := 1e-9, 0.0
	for i := 0; i+1 < len(sample); i++ {
		lead := sample[i]
		if lead < utf8.RuneSelf {
			continue
		} else if all++; name == "shift_jis" && lead >= 0xa1 && lead <= 0xdf { // half-width kana
			continue
		}
		// A quotation mark or a dash before a word is a pair of bytes too.
		if i++; common(lead, sample[i]) && (sample[i] >= utf8.RuneSelf || lead < 0x91 || lead > 0x97 || i+1 == len(sample) || !isLetter(sample[i+1]) && sample[i+1] != ' ') {
			everyday++
		}
	}
	return everyday / all
}

func isCommonJapanese(lead, _ byte) bool {
	return lead >= 0x81 && lead <= 0x83 || lead >= 0x88 && lead <= 0x9f
}

func isCommonChinese(lead, trail byte) bool {
	return trail >= 0xa1 && (lead >= 0xb0 && lead <= 0xdf || lead == 0xa1 || lead == 0xa3)
}

// mixed reads UTF-8 into which Windows-1252 has been pasted.
type mixed struct{ transform.NopResetter }

func (mixed) Transform(to, from []byte, last bool) (written, read int, err error) {
	for read < len(from) {
		r, size := utf8.DecodeRune(from[read:])
		switch {
		case !last && !utf8.FullRune(from[read:]):
			return written, read, transform.ErrShortSrc
		case len(to)-written < utf8.UTFMax:
			return written, read, transform.ErrShortDst
		case r == utf8.RuneError && size == 1:
			r = charmap.Windows1252.DecodeByte(from[read])
		}
		written, read = written+utf8.EncodeRune(to[written:], r), read+size
	}
	return written, read, nil
}
