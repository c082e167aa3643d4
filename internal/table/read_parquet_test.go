package table

import (
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

func TestParquetsTypes(t *testing.T) {
	file := written("types.parquet")
	checkReadings(t, []reading{
		{text: file, want: "small:integer[-128|∅] unsigned:integer[4294967295|0]"},
		{text: file, want: "huge:text[18446744073709551615|1]", note: "integers past 64 bits"},
		{text: file, want: "float:float[0.5|∅] half:float[-1.5|65504] flag:boolean[true|∅] money:float[-0.05|∅]"},
		{text: file, want: "long:float[-12345678901234568|∅]", note: "more digits than a float keeps"},
		{text: file, options: `"types":{"long":"text"}`, want: "long:text[-12345678901234567.89|∅]"},
		{text: file, want: "whole:integer[9007199254740993|-1] day:date[0001-01-01|∅] midnight:date[2024-01-01|∅]"},
		{text: file, want: "milli:datetime[2024-02-29 12:30:00|1969-12-31 23:59:59.500000]"},
		{text: file, want: "nano:datetime[1970-01-01 00:00:00|1969-12-31 23:59:59.999999]", note: "cut to micro"},
		{text: file, want: "zoned:datetime[2024-02-29 12:30:00+00:00|∅]", note: `"Asia/Tokyo", which are read in UTC`},
		{text: file, want: "clock:text[12:30:00|∅] took:float[1.5|∅]", note: "read as seconds"},
		{text: file, want: "code:text[12|13] word:text[|NULL] kind:text[b|∅]", note: `"code" is text in the file`},
		{text: file, options: `"types":{"code":"integer"}`, want: "code:integer[12|13]"},
		{text: file, options: `"missing":["NULL","7"]`, want: "word:text[|∅]"},
		{text: file, options: `"missing":["NULL","7"]`, want: "last:integer[∅|8]"},
		{text: file, want: "bytes:text[ff00|∅] id:text[00000000-0000-0000-0000-000000000001|∅]", note: "hexadecimal"},
		{text: file, want: "nothing:text[∅|∅] last:integer[7|8]", note: `were left out: "list", "point"`},
		{text: written("nested.parquet"), want: "error: its columns all hold lists"},
		{text: written("int96.parquet"), want: "when:datetime[2024-02-29 12:30:00|9999-12-31 00:00:00]"},
	})
}

func TestTheTypesOfOlderParquetWriters(t *testing.T) {
	minusOne := func(physical format.Type, annotation deprecated.ConvertedType) string {
		page := strings.Repeat("\xff", 8)
		return forgedParquet{physical: physical, annotation: thrift.New(annotation), rows: 1, page: page}.file()
	}
	checkReadings(t, []reading{
		{text: minusOne(format.Int64, deprecated.TimestampMillis), want: "[1969-12-31 23:59:59.999000+00:00]"},
		{text: minusOne(format.Int64, deprecated.TimestampMicros), want: "[1969-12-31 23:59:59.999999+00:00]"},
		{text: minusOne(format.Int32, deprecated.Date), want: "a:date[1969-12-31]"},
		{text: minusOne(format.Int32, deprecated.Uint32), want: "a:integer[4294967295]"},
		{text: minusOne(format.Int32, deprecated.Int8), want: "a:integer[-1]"},
		{text: minusOne(format.Double, deprecated.Date), want: "error: its columns all hold"},
	})
}

func TestParquetsCodecsAndEncodings(t *testing.T) {
	for _, codec := range []string{"none", "snappy", "gzip", "brotli", "zstd", "lz4"} {
		checkReadings(t, []reading{{text: written("sales." + codec + ".parquet"), want: sales}})
	}
	checkReadings(t, []reading{{
		text: written("encodings.parquet"),
		want: "n:integer[5|∅|-7] x:float[0.5|∅|2] prefixed:text[apple|∅|apply] sized:text[apple|∅|apply] " +
			"flag:boolean[true|∅|false]",
	}})
}

func TestDamagedParquet(t *testing.T) {
	file := written("checksum.parquet")
	const value = "\x87\xd6\x12\x00"
	checkReadings(t, []reading{
		{text: file, want: "n:integer[1234567]"},
		{text: strings.Replace(file, value, "\x88"+value[1:], 1), want: "does not match its checksum"},
		{text: file[:len(file)-1], want: "error: the Parquet file is damaged: its end is missing"},
		{text: "PARE\x10\x00\x00\x00 PARE", want: "error: it is an encrypted Parquet file"},
		{text: "PAR1,PAR2\n1,2", want: "PAR1:integer[1]"},
		{text: "PARENT,CHILD\n1,2", want: "PARENT:integer[1]"},
	})
}
