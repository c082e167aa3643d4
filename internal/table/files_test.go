package table

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"maps"
	"os"
	"slices"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// written returns one of the files that testdata/write_files.py has written.
func written(name string) string {
	content, err := os.ReadFile("testdata/files/" + name)
	mustSucceed(err)
	return string(content)
}

// archiveOf returns a zip file.
func archiveOf(parts map[string]string) string {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for _, name := range slices.Sorted(maps.Keys(parts)) {
		part, err := archive.Create(name)
		mustSucceed(err)
		_, err = part.Write([]byte(parts[name]))
		mustSucceed(err)
	}
	mustSucceed(archive.Close())
	return out.String()
}

const sheetPart = "xl/sheet.xml"

// workbookParts are those of a workbook with one sheet, one shared string and three styles: none, a date and a time.
func workbookParts(sheet string) map[string]string {
	return map[string]string{
		"_rels/.rels": `<Relationships><Relationship Id="1" Type="a/officeDocument" Target="xl/book.xml"/>` +
			`</Relationships>`,
		"xl/_rels/book.xml.rels": `<Relationships><Relationship Id="1" Type="a/worksheet" Target="sheet.xml"/>` +
			`<Relationship Id="2" Type="a/sharedStrings" Target="/xl/Strings.xml"/>` +
			`<Relationship Id="3" Type="a/styles" Target="styles.xml"/></Relationships>`,
		"xl/book.xml":    `<workbook><sheets><sheet name="only" r:id="1"/></sheets></workbook>`,
		"xl/strings.xml": `<sst><si><t>東京</t><rPh><t>トウキョウ</t></rPh></si></sst>`,
		"xl/styles.xml":  `<styleSheet><cellXfs><xf/><xf numFmtId="14"/><xf numFmtId="20"/></cellXfs></styleSheet>`,
		sheetPart:        sheet,
	}
}

// workbookOf returns a workbook whose sheet has some XML for its rows, and more after them.
func workbookOf(rows, after string) string {
	return archiveOf(workbookParts("<worksheet><sheetData>" + rows + "</sheetData>" + after + "</worksheet>"))
}

func textCell(text string) string { return `<c t="inlineStr"><is><t>` + text + `</t></is></c>` }

// columnOf returns a workbook with the header "a" and one row for each cell.
func columnOf(cells ...string) string {
	rows := "<row>" + textCell("a") + "</row>"
	for _, cell := range cells {
		rows += "<row>" + cell + "</row>"
	}
	return workbookOf(rows, "")
}

// A forgedParquet is a file with one required column and one page, in which any claim can be false.
type forgedParquet struct {
	physical format.Type
	rows     int
	codec    format.CompressionCodec
	encoding format.Encoding
	size     int // of the page when it is unpacked
	page     string
	// dictionary is the plain values of a dictionary page with one entry, if there is to be one.
	dictionary string
	// annotation is the type as older writers give it, if there is to be one.
	annotation thrift.Null[deprecated.ConvertedType]
}

func encodeThrift(value any) string {
	encoded, err := thrift.Marshal(new(thrift.CompactProtocol), value)
	mustSucceed(err)
	return string(encoded)
}

func (f forgedParquet) file() string {
	var pages string
	if f.dictionary != "" {
		pages = encodeThrift(&format.PageHeader{
			Type:                 format.DictionaryPage,
			CompressedPageSize:   int32(len(f.dictionary)),
			DictionaryPageHeader: thrift.New(format.DictionaryPageHeader{NumValues: 1}),
		}) + f.dictionary
	}
	pages += encodeThrift(&format.PageHeader{
		UncompressedPageSize: int32(f.size),
		CompressedPageSize:   int32(len(f.page)),
		DataPageHeader:       thrift.New(format.DataPageHeader{NumValues: int32(f.rows), Encoding: f.encoding}),
	}) + f.page

	chunk := format.ColumnMetaData{Codec: f.codec, DataPageOffset: 4, TotalCompressedSize: int64(len(pages))}
	return parquetOf(pages, encodeThrift(&format.FileMetaData{
		Schema: []format.SchemaElement{
			{NumChildren: thrift.New[int32](1)},
			{Name: "a", Type: thrift.New(f.physical), ConvertedType: f.annotation},
		},
		RowGroups: []format.RowGroup{{NumRows: int64(f.rows), Columns: []format.ColumnChunk{{MetaData: chunk}}}},
	}))
}

func parquetOf(pages, footer string) string {
	return "PAR1" + pages + footer + string(binary.LittleEndian.AppendUint32(nil, uint32(len(footer)))) + "PAR1"
}

func varints(values ...uint64) string {
	var out []byte
	for _, value := range values {
		out = binary.AppendUvarint(out, value)
	}
	return string(out)
}
