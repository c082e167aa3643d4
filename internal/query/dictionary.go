package query

import (
	"math"
	"unsafe"

	"github.com/mayfly-sandbox/mayfly/internal/table"
)

// A dictionary is distinct texts, so two rows of a column have the same text only if they have the same code.
type dictionary struct {
	table.Dictionary
}

// entry copies nothing, since an entry never changes.
func (d *dictionary) entry(code int32) string {
	text := d.Entry(code)
	return unsafe.String(unsafe.SliceData(text), len(text))
}

// A dictionaryBuilder makes a dictionary.
type dictionaryBuilder struct {
	work  *work
	built *dictionary
	codes map[string]int32
}

func (w *work) newDictionary() *dictionaryBuilder {
	built := &dictionary{table.Dictionary{Offsets: []uint32{0}}}
	return &dictionaryBuilder{work: w, built: built, codes: map[string]int32{}}
}

// intern returns the code of a text, which it adds if it is new.
func (d *dictionaryBuilder) intern(text string) int32 {
	// The map keeps the text too, and the bytes are copied as they grow.
	const copies = 4
	if code, found := d.codes[text]; found {
		return code
	}
	d.work.charge(mapEntrySize + copies*len(text))
	if len(d.built.Bytes)+len(text) > math.MaxInt32 {
		panic(declined("too much text"))
	}
	code := int32(d.built.Len())
	d.codes[text] = code
	d.built.Bytes = append(d.built.Bytes, text...)
	d.built.Offsets = append(d.built.Offsets, uint32(len(d.built.Bytes)))
	return code
}

// withOneDictionary returns expressions of text whose codes can be compared with each other's.
func (w *work) withOneDictionary(texts ...*expr) []*expr {
	isShared := true
	for _, e := range texts {
		isShared = isShared && e.dictionary == texts[0].dictionary
	}
	if isShared {
		return texts
	}

	shared := w.newDictionary()
	recoded := make([]*expr, len(texts))
	for i, e := range texts {
		newCodes := &column{kind: textKind, dictionary: shared.built}
		newCodes.codes = allocate[int32](w, e.dictionary.Len())
		for code := range newCodes.codes {
			w.checkTime()
			newCodes.codes[code] = shared.intern(e.dictionary.entry(int32(code)))
		}
		recoded[i] = lookUp(newCodes, e)
	}
	return recoded
}

// lookUp returns the expression whose value is the row of results that has the number of the text's code.
func lookUp(results *column, text *expr) *expr {
	return &expr{kind: results.kind, dictionary: results.dictionary, eval: func(b *batch) vector {
		in := text.eval(b)
		out := results.gather(b, in.codes, false)
		out.nulls = either(b, out.nulls, in.nulls)
		return out
	}}
}
