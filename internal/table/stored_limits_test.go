package table

import (
	"archive/zip"
	"bytes"
	"compress/flate"
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/countdown"
	"github.com/parquet-go/parquet-go/format"
)

const smallBudget = 16 << 20

// checkRefused makes sure that a file gets an error, and that reading it allocates little whatever it claims.
func checkRefused(t *testing.T, name, file, want string) {
	t.Helper()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	read, err := Read(t.Context(), strings.NewReader(file), int64(len(file)), Options{}, &Budget{Limit: smallBudget})
	runtime.ReadMemStats(&after)

	if err == nil {
		t.Errorf("%s: it has %d rows", name, read.Rows)
	} else if !strings.Contains(err.Error(), want) {
		t.Errorf("%s: the error is %v", name, err)
	}
	// This counts all that was ever allocated, with each smaller copy of a slice that has grown.
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 4*smallBudget {
		t.Errorf("%s: it allocated %d MiB", name, allocated>>20)
	}
}

// repeated joins the texts that a pattern gives for each number from 1 to a count.
func repeated(pattern string, count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, pattern, i+1)
	}
	return text.String()
}

// understated returns a workbook whose sheet claims to be far smaller than it is.
func understated(sheet string) string {
	var out, packed bytes.Buffer
	deflater, err := flate.NewWriter(&packed, flate.BestSpeed)
	mustSucceed(err)
	_, err = deflater.Write([]byte(sheet))
	mustSucceed(errors.Join(err, deflater.Close()))

	honest := workbookOf("", "")
	parts, err := zip.NewReader(strings.NewReader(honest), int64(len(honest)))
	mustSucceed(err)
	archive := zip.NewWriter(&out)
	for _, part := range parts.File {
		if part.Name != sheetPart {
			mustSucceed(archive.Copy(part))
		}
	}
	header := zip.FileHeader{Name: sheetPart, Method: zip.Deflate, UncompressedSize64: 100}
	header.CompressedSize64 = uint64(packed.Len())
	part, err := archive.CreateRaw(&header)
	mustSucceed(err)
	_, err = part.Write(packed.Bytes())
	mustSucceed(errors.Join(err, archive.Close()))
	return out.String()
}

func TestAHostileWorkbookIsRefused(t *testing.T) {
	const memory = "memory limit"
	blanks := strings.Repeat(" ", 20<<20)
	// Text that does not compress keeps a file within the limit on unpacking.
	ballast := "<!--" + repeated("%x", 100_000) + "-->"
	wideRow := "<row>" + strings.Repeat(textCell("a"), 16_000) + "</row>"
	longRows := repeated("<row><c><v>%d</v></c></row>", 20_000)
	longText := workbookParts("<worksheet><row>" + strings.Repeat("<c><v>1</v></c>", 3000) + "</row><row>" +
		strings.Repeat(`<c t="s"><v>0</v></c>`, 3000) + "</row></worksheet>")
	longText["xl/strings.xml"] = "<sst><si><t>" + strings.Repeat("x", 30_000) + "</t></si></sst>"
	manyParts := workbookParts("")
	for i := range 100 {
		manyParts[fmt.Sprint(i, strings.Repeat("x", 60_000))] = ""
	}

	checkRefused(t, "a bomb", workbookOf(blanks, ""), "unpacks to more than 500 times its size")
	checkRefused(t, "a false size", understated("<worksheet>"+blanks+"</worksheet>"), "the workbook is damaged")
	checkRefused(t, "many cells", workbookOf(ballast+strings.Repeat("<row><c><v>1</v></c></row>", 1<<20), ""), memory)
	checkRefused(t, "wide, long and empty", workbookOf(wideRow+longRows, ""), memory)
	checkRefused(t, "one long text in every column", archiveOf(longText), memory)
	checkRefused(t, "many parts", archiveOf(manyParts), memory)
	checkRefused(t, "many attributes", workbookOf("<row"+strings.Repeat(` a=""`, 1<<20)+"/>", ""), "malformed")
	checkReadings(t, []reading{
		{text: workbookOf(ballast+blanks, ""), want: "a text or a tag of more than 8 MiB"},
		{text: archiveOf(manyParts), want: "more files than any workbook has"},
	})
}

func TestFarCornersOfASheetCostNothing(t *testing.T) {
	const corners = `<row r="1"><c r="A1"><v>1</v></c></row><row r="1048576"><c r="XFD1048576"><v>2</v></c></row>`
	file := workbookOf(corners, `<dimension ref="A1:XFD1048576"/><mergeCell ref="A2:XFD1048575"/>`)
	options := Options{Header: new(false), SkipRows: new(0)}
	got := showResult(Read(t.Context(), strings.NewReader(file), int64(len(file)), options, &Budget{Limit: 2 << 20}))
	if !strings.HasPrefix(got, "column_1:integer[1|∅] column_2:integer[∅|2]") {
		t.Error(got)
	}
}

func TestHostileParquetIsRefused(t *testing.T) {
	const (
		memory    = "memory limit"
		badValues = "cannot be decoded"
		many      = math.MaxInt32
	)
	one := forgedParquet{physical: format.Int32, rows: 1, size: 4, page: "\x07\x00\x00\x00"}
	checkReadings(t, []reading{{text: one.file(), want: "a:integer[7]"}})
	forged := func(change func(*forgedParquet)) string {
		f := one
		change(&f)
		return f.file()
	}
	encodedAs := func(physical format.Type, encoding format.Encoding, rows int, page string) string {
		return forgedParquet{physical: physical, rows: rows, encoding: encoding, page: page}.file()
	}
	// A block of differences that are all the same takes two bytes, for 65,536 values.
	deltas := varints(1<<16, 1, 1<<26, 0) + strings.Repeat("\x00\x00", 1<<10)
	longRun := varints(many<<1) + "\x00"
	const texts = 20_000
	growing := varints(1<<16, 1, texts, 0, 2, 0) + varints(1<<16, 1, texts, 2, 0, 0) + strings.Repeat("x", texts)

	checkRefused(t, "many rows", forged(func(f *forgedParquet) { f.rows = many }), memory)
	checkRefused(t, "more rows than values", forged(func(f *forgedParquet) { f.rows = 2 }), badValues)
	checkRefused(t, "a large page", forged(func(f *forgedParquet) { f.codec, f.size = format.Gzip, 200<<20 }), memory)
	checkRefused(t, "a vast page", forged(func(f *forgedParquet) { f.codec, f.size = format.Gzip, many }), "256 MiB")
	checkRefused(t, "a long run of indices", forged(func(f *forgedParquet) {
		f.dictionary, f.encoding, f.page = one.page, format.RLEDictionary, "\x01"+longRun
	}), badValues)
	checkRefused(t, "an index past the dictionary", forged(func(f *forgedParquet) {
		f.dictionary, f.encoding, f.page = one.page, format.RLEDictionary, "\x01\x02\x01"
	}), badValues)
	checkRefused(t, "a long run", encodedAs(format.Boolean, format.RLE, 1, "\x06\x00\x00\x00"+longRun), badValues)
	checkRefused(t, "many deltas", encodedAs(format.Int64, format.DeltaBinaryPacked, 1, deltas), badValues)
	checkRefused(t, "many lengths", encodedAs(format.ByteArray, format.DeltaLengthByteArray, 1, deltas), badValues)
	checkRefused(t, "many suffixes",
		encodedAs(format.ByteArray, format.DeltaByteArray, 1, varints(128, 1, 1, 0)+deltas), badValues)
	checkRefused(t, "growing prefixes", encodedAs(format.ByteArray, format.DeltaByteArray, texts, growing), memory)
	checkRefused(t, "a long footer", "PAR1\x15\xff\xff\xff\x7fPAR1", "bytes that it does not have")
	checkRefused(t, "a long schema",
		parquetOf("", "\x15\x00\x19\xfc"+varints(1<<20)+strings.Repeat("\x48\x00\x00", 1<<20)), memory)
}

func TestAParquetPageIsNotUnpackedPastItsClaim(t *testing.T) {
	zeros := make([]byte, 8*smallBudget)
	var brotliBomb bytes.Buffer
	writer := brotli.NewWriterLevel(&brotliBomb, brotli.BestSpeed)
	_, err := writer.Write(zeros)
	mustSucceed(errors.Join(err, writer.Close()))
	encoder, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest))
	mustSucceed(err)

	for codec, bomb := range map[format.CompressionCodec]string{
		format.Snappy: varints(uint64(len(zeros))) + "\x00\x00",
		format.Gzip:   strings.Repeat(zipped(string(zeros[:1<<20])), len(zeros)>>20),
		format.Brotli: brotliBomb.String(),
		format.Zstd:   string(encoder.EncodeAll(zeros, nil)),
	} {
		file := forgedParquet{physical: format.Int32, rows: 1, codec: codec, size: 4, page: bomb}.file()
		checkRefused(t, codec.String(), file, "a page cannot be unpacked")
	}
}

// Without its guard this ends the process, since an overflow of the stack is no panic.
func TestDeeplyNestedParquetMetadataIsRefused(t *testing.T) {
	defer debug.SetMaxStack(debug.SetMaxStack(smallBudget))
	const unknownField = "\x15\x00\xf9"
	checkRefused(t, "lists", parquetOf("", unknownField+strings.Repeat("\x19", 1<<20)), "metadata cannot be read")
	checkRefused(t, "structures", parquetOf("", unknownField+strings.Repeat("\x1c", 1<<20)), "metadata cannot be read")
}

func TestHostileJSONIsRefused(t *testing.T) {
	const memory = "memory limit"
	wide := "{" + repeated(`"%d":1,`, 10_000) + `"last":1}`
	checkRefused(t, "deep", strings.Repeat("[", 1<<20), "not valid JSON")
	checkRefused(t, "a new key in each row", repeated(`{"%d":1}`, 20_000), "more than 16384 columns")
	checkRefused(t, "wide, long and empty", wide+strings.Repeat("{}", 100_000), memory)
	checkRefused(t, "many cells", "["+strings.Repeat("1,", 4<<20)+"1]", memory)
	checkRefused(t, "long names", `[{"`+strings.Repeat("x", 1<<20)+`":`+wide+"}]", memory)
}

func TestEachFormatStopsInTheMidstOfAFile(t *testing.T) {
	const rows = 200_000
	texts := forgedParquet{physical: format.ByteArray, rows: rows, page: repeated("\x06\x00\x00\x00%06d", rows)}
	for name, file := range map[string]string{
		"a sheet with no cells": workbookOf(repeated(`<row r="%d"/>`, 2*rows), ""),
		"JSON with no cells":    strings.Repeat("{}", rows),
		"Parquet":               texts.file(),
	} {
		read := func(checks int64) (used int64, err error) {
			ctx := countdown.New(t.Context(), checks)
			_, err = Read(ctx, strings.NewReader(file), int64(len(file)), Options{}, &Budget{Limit: 1 << 30})
			return checks - ctx.Left(), err
		}
		all, err := read(math.MaxInt32)
		if err != nil || all < 40 {
			t.Errorf("%s: it asked its context %d times, and the error is %v", name, all, err)
		}
		if _, err := read(all / 2); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: the error is %v", name, err)
		}
	}
}

type panickingFile struct{ *strings.Reader }

func (f panickingFile) ReadAt(buffer []byte, offset int64) (int, error) {
	if offset > 0 {
		panic("planted")
	}
	return f.Reader.ReadAt(buffer, offset)
}

func TestAPanicInAFormatsLibraryIsAnError(t *testing.T) {
	for _, name := range []string{"layouts.xlsx", "types.parquet"} {
		file := panickingFile{strings.NewReader(written(name))}
		_, tableErr := Read(t.Context(), file, file.Size(), Options{}, &Budget{Limit: smallBudget})
		_, rawErr := ReadRawParquet(t.Context(), file, file.Size(), nil, &Budget{Limit: smallBudget})
		for _, err := range []error{tableErr, rawErr} {
			if _, ok := errors.AsType[*PanicError](err); !ok {
				t.Errorf("%s: the error is %v", name, err)
			}
		}
	}
}
