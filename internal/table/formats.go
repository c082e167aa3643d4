package table

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"github.com/mayfly-sandbox/mayfly/internal/table/jsongrid"
	"github.com/mayfly-sandbox/mayfly/internal/table/parquet"
)

// A Format is a kind of file that holds a table.
type Format string

// The formats.
const (
	CSV       Format = "csv"
	Workbook  Format = "xlsx"
	Parquet   Format = "parquet"
	JSON      Format = "json"
	JSONLines Format = "jsonl"
)

var allFormats = []Format{CSV, Workbook, Parquet, JSON, JSONLines}

const (
	zipMagic = "PK\x03\x04"
	// sniffSize is how much of a file is looked at to tell its kind.
	sniffSize = 4096
)

// otherFormats are what people mistake for a table, by the bytes that each has at some offset.
var otherFormats = []struct {
	offset             int
	magic, description string
}{
	{magic: "\xd0\xcf\x11\xe0", description: "an old Excel workbook (.xls), or an Office file with a password: " +
		"save it as .xlsx with no password, or use pandas.read_excel for an .xls"},
	{magic: "PK\x05\x06", description: "an empty zip archive"},
	{magic: "SQLite format 3\x00", description: "a SQLite database: use sqlite3"},
	{offset: 8, magic: "DUCK@\x00", description: "a DuckDB database: export it as Parquet or CSV"},
	{magic: "ARROW1\x00", description: "an Arrow or Feather file: use pandas.read_feather"},
	{magic: "ORC\n\x0b", description: "an ORC file: use pandas.read_orc"},
	{magic: "Obj\x01", description: "an Avro file: export it as Parquet or CSV"},
	{magic: "\x89HDF", description: "an HDF5 file"},
	{magic: "\x93NUMPY", description: "a NumPy array: use numpy.load"},
	{magic: "\x80\x04\x95", description: "a Python pickle"},
	{magic: "\x80\x05\x95", description: "a Python pickle"},
	{magic: "<stata_dta>", description: "a Stata file: use pandas.read_stata"},
	{magic: "%PDF-", description: "a PDF: use pypdf for its text"},
	{magic: `{\rtf`, description: "a document in Rich Text Format"},
	{magic: "\x89PNG", description: "an image"},
	{magic: "\xff\xd8\xff", description: "an image"},
	{magic: "GIF87a", description: "an image"},
	{magic: "GIF89a", description: "an image"},
	{magic: "II*\x00", description: "an image"},
	{magic: "MM\x00*", description: "an image"},
	{offset: 8, magic: "WEBPVP8", description: "an image"},
	{offset: 257, magic: "ustar\x00", description: "a tar archive: use tarfile"},
	{offset: 257, magic: "ustar  \x00", description: "a tar archive: use tarfile"},
	{magic: "7z\xbc\xaf", description: "a 7-Zip archive"},
	{magic: "Rar!\x1a", description: "a RAR archive"},
	{magic: "\xfd7zXZ\x00", description: "compressed with xz: pass lzma.open(name)"},
	{offset: 4, magic: "1AY&SY", description: "compressed with bzip2: pass bz2.open(name)"},
	{magic: "\x28\xb5\x2f\xfd", description: "compressed with zstd"},
}

// markupStarts begin a web page or XML. Many programs export those under the name .xls.
var markupStarts = []string{"<!doctype ", "<html", "<?xml ", "<table", "<svg", "<head>", "<meta "}

// textExtensions say what a file of text is, where its content cannot.
var textExtensions = map[string]string{
	".md": "Markdown", ".rst": "a document", ".tex": "a document", ".ipynb": "a Jupyter notebook",
	".html": "a web page", ".htm": "a web page", ".xml": "XML",
	".yaml": "YAML", ".yml": "YAML", ".toml": "TOML", ".ini": "a file of settings",
	".py": "a program", ".js": "a program", ".r": "a program", ".sh": "a program", ".go": "a program",
	".sql": "SQL",
}

var jsonExtensions = map[string]Format{".json": JSON, ".jsonl": JSONLines, ".ndjson": JSONLines}

// ExtensionOf returns a name's extension if that bears on how the file is read, and otherwise "". So two names for
// one CSV file or one workbook share a table in the cache.
func ExtensionOf(name string) string {
	extension := path.Ext(strings.TrimSuffix(strings.ToLower(name), ".gz"))
	if textExtensions[extension] == "" && jsonExtensions[extension] == "" {
		return ""
	}
	return extension
}

func notATable(description string) error {
	return Error("it is not a table that mayfly reads, but " + description)
}

// formatOf goes by a file's content wherever that can tell, since names lie.
func (r *reader) formatOf(raw source) (Format, error) {
	head, err := raw.read(nil, 0, sniffSize)
	if err != nil {
		return "", err
	}
	for _, other := range otherFormats {
		if bytes.HasPrefix(head[min(len(head), other.offset):], []byte(other.magic)) {
			return "", notATable(other.description)
		}
	}

	asked := r.options.Format
	found := binaryFormatOf(head)
	switch {
	case found != "" && asked != "" && asked != found:
		return "", errorf("it is not %s but %s: leave format out", asked, found)
	case found != "":
		return found, nil
	case asked == Workbook || asked == Parquet:
		return "", errorf("it does not start as %s does: leave format out", asked)
	case asked != "":
		return asked, nil
	case r.options.Delimiter != "":
		return CSV, nil
	default:
		return textFormatOf(head, r.options.Extension)
	}
}

func binaryFormatOf(head []byte) Format {
	// A header of CSV may start with PAR1 or PARENT. Parquet goes on with a field of Thrift's, or with a length.
	hasMagic := bytes.HasPrefix(head, []byte(parquet.Magic)) || bytes.HasPrefix(head, []byte(parquet.EncryptedMagic))
	isParquet := hasMagic && bytes.ContainsAny(firstN(head, 8), "\x15\x00")
	switch {
	case bytes.HasPrefix(head, []byte(zipMagic)):
		return Workbook
	case isParquet:
		return Parquet
	default:
		return ""
	}
}

func textFormatOf(head []byte, extension string) (Format, error) {
	const remedy = `; format="csv" or format="json" reads it even so`
	if strings.HasPrefix(unicodeEncoding(head), "utf-16") { // Only its ASCII matters here.
		head = bytes.ReplaceAll(bytes.TrimLeft(head, "\xff\xfe"), []byte{0}, nil)
	}
	head = bytes.TrimPrefix(head, []byte(byteOrderMark))
	start := strings.ToLower(strings.TrimSpace(string(head)))
	isMarkup := slices.ContainsFunc(markupStarts, func(tag string) bool { return strings.HasPrefix(start, tag) })

	switch {
	case isMarkup:
		return "", notATable("a web page or XML: use pandas.read_html or xml.etree" + remedy)
	case textExtensions[extension] != "":
		return "", notATable(textExtensions[extension] + ", by its name" + remedy)
	case jsonExtensions[extension] != "" && !isPlainlyCSV(start):
		return jsonExtensions[extension], nil
	case jsongrid.Looks(head):
		return JSON, nil
	default:
		return CSV, nil
	}
}

// isPlainlyCSV is true of a text that starts as neither JSON nor a comment does, and has a delimiter in its first line.
func isPlainlyCSV(start string) bool {
	firstLine, _, _ := strings.Cut(start, "\n")
	return strings.ContainsAny(firstLine, ",;\t") && !strings.ContainsAny(firstLine[:1], "{[/")
}
