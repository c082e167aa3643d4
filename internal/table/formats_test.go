package table

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestAnyOtherKindOfFileGetsAPlainMessage(t *testing.T) {
	noise := make([]byte, 2000)
	_, err := rand.NewChaCha8([32]byte{}).Read(noise)
	mustSucceed(err)

	const but = "error: it is not a table that mayfly reads, but "
	checkReadings(t, []reading{
		{text: written("old.xls"), want: but + "an old Excel workbook"},
		{text: written("password.xlsx"), want: "an Office file with a password"},
		{text: written("sales.ods"), want: but + "an OpenDocument file"},
		{text: archiveOf(map[string]string{"word/document.xml": ""}), want: but + "a Word document"},
		{text: archiveOf(map[string]string{"a.csv": "a\n1"}), want: "error: it is not a table but a zip archive"},
		{text: "%PDF-1.7\n1 0 obj\n", want: but + "a PDF"},
		{text: "GIF89a", want: but + "an image"},
		{text: zipped("a.csv" + strings.Repeat("\x00", 252) + "ustar\x00"), want: but + "a tar archive"},
		{text: zipped(zipped(string(noise))), want: but + "binary data"},
		{text: string(noise), want: but + "binary data"},
		{text: "\n<!DOCTYPE html>\n<table>", want: but + "a web page"},
		{text: "# Notes\n\nOne, two.\n", options: `"extension":".md"`, want: but + "Markdown"},
	})
}

func TestAFileIsKnownByItsContent(t *testing.T) {
	checkReadings(t, []reading{
		{text: written("inline.xlsx"), options: `"extension":".json"`, want: sales},
		{text: zipped(written("sales.zstd.parquet")), want: sales},
		{text: "a,b\n1,2\n", options: `"extension":".json"`, want: "a:integer[1] b:integer[2]"},
		{text: "[a],[b]\n1,2\n", want: "[a]:integer[1] [b]:integer[2]"},
		{text: "[1],b\nx,2\n", options: `"header":true`, want: "[1]:text[x]"},
		{text: "{a},b\n1,2\n", want: "{a}:integer[1]"},
		{text: "a,b\n1,2\n", options: `"extension":".md","format":"csv"`, want: "a:integer[1]"},
		{text: "a,b\n1,2\n", options: `"format":"xlsx"`, want: "error: it does not start as xlsx does"},
		{text: written("inline.xlsx"), options: `"format":"csv"`, want: "error: it is not csv but xlsx"},
	})
}
