package table

import (
	"bytes"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/transform"
)

// legacyEncoding chooses an encoding for text that is not Unicode. The bytes cannot prove it, so the caller says in
// a note which was taken.
func (r *reader) legacyEncoding(raw source) (string, error) {
	sample, err := r.nonASCIILines(raw)
	if err != nil {
		return "", err
	}
	counts := countNonASCII(sample)

	const plausible = 0.9
	accentsAmongLetters := counts.bytes < 4 || counts.accents*4 > counts.bytes
	japanese := everydayShare(sample, japaneseName, isEverydayJapanese)
	chinese := everydayShare(sample, chineseName, isEverydayChinese)
	switch {
	case !accentsAmongLetters && japanese > plausible && japanese > chinese:
		return japaneseName, nil
	case !accentsAmongLetters && chinese > plausible && chinese > japanese:
		return chineseName, nil
	case counts.valid > 0 && max(counts.valid, counts.accents)*2 >= counts.invalid:
		return mixedName, nil
	default:
		return westernName, nil
	}
}

// nonASCIILines returns the first lines that are not all ASCII, joined.
func (r *reader) nonASCIILines(raw source) ([]byte, error) {
	const (
		sampleSize = 256 << 10
		blockSize  = 1 << 20
	)
	var sample, block []byte
	for offset := int64(0); offset < raw.size && len(sample) < sampleSize; offset += int64(len(block)) {
		err := r.ctx.Err()
		if err != nil {
			return nil, err
		}
		block, err = raw.read(block, offset, blockSize)
		if err != nil {
			return nil, err
		}
		isLast := offset+int64(len(block)) == raw.size
		if end := bytes.LastIndexAny(block, lineEnds); end > 0 && !isLast {
			block = block[:end+1]
		}
		for line := range bytes.Lines(block) {
			if bytes.ContainsFunc(line, func(r rune) bool { return r >= utf8.RuneSelf }) {
				sample = append(sample, line...)
			}
		}
	}
	return sample, nil
}

// nonASCIICounts says what a text has besides ASCII, when it is taken for UTF-8.
type nonASCIICounts struct {
	bytes   int
	valid   int // characters
	invalid int // bytes that are part of no character
	accents int // those of the invalid bytes that stand alone after a letter
}

func countNonASCII(sample []byte) nonASCIICounts {
	var counts nonASCIICounts
	for _, b := range sample {
		if b >= utf8.RuneSelf {
			counts.bytes++
		}
	}
	for i, r := range string(sample) {
		switch {
		case r == utf8.RuneError:
			counts.invalid++
			afterLetter := i > 0 && isLetter(sample[i-1])
			alone := i+1 == len(sample) || sample[i+1] < utf8.RuneSelf
			if afterLetter && alone {
				counts.accents++
			}
		case r >= utf8.RuneSelf:
			counts.valid++
		}
	}
	return counts
}

// everydayShare returns the share of characters that are everyday ones in a two-byte encoding, or 0 if the sample
// is not valid in it.
func everydayShare(sample []byte, encoding string, isEveryday func(lead, trail byte) bool) float64 {
	if !decodesCleanly(sample, encoding) {
		return 0
	}
	var all, everyday int
	for i := 0; i+1 < len(sample); i++ {
		lead := sample[i]
		if lead < utf8.RuneSelf {
			continue
		}
		all++
		if encoding == japaneseName && isHalfWidthKana(lead) {
			continue
		}
		if isEveryday(lead, sample[i+1]) && !startsWithWesternPunctuation(sample[i:]) {
			everyday++
		}
		i++
	}
	return float64(everyday) / float64(max(all, 1))
}

func decodesCleanly(sample []byte, encoding string) bool {
	decoder, err := decoderFor(encoding)
	if err != nil {
		return false
	}
	text, _, err := transform.Bytes(decoder, sample)
	isUnassigned := func(r rune) bool { return r == utf8.RuneError || unicode.Is(unicode.Co, r) }
	return err == nil && !bytes.ContainsFunc(text, isUnassigned)
}

// startsWithWesternPunctuation is true of a Windows-1252 quotation mark or dash before a word. With the word's first
// letter, that is a valid pair of bytes in the two-byte encodings too.
func startsWithWesternPunctuation(text []byte) bool {
	isPunctuation := text[0] >= 0x91 && text[0] <= 0x97
	return isPunctuation && len(text) > 2 && text[1] < utf8.RuneSelf && (isLetter(text[2]) || text[2] == ' ')
}

// isHalfWidthKana is true of the characters that take one byte in Shift JIS, besides ASCII.
func isHalfWidthKana(b byte) bool { return b >= 0xa1 && b <= 0xdf }

func isEverydayJapanese(lead, _ byte) bool {
	isKanaOrSymbol := lead >= 0x81 && lead <= 0x83
	isKanji := lead >= 0x88 && lead <= 0x9f
	return isKanaOrSymbol || isKanji
}

func isEverydayChinese(lead, trail byte) bool {
	isSymbol := lead == 0xa1 || lead == 0xa3
	isHanzi := lead >= 0xb0 && lead <= 0xdf
	return trail >= 0xa1 && (isSymbol || isHanzi)
}
