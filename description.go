package mayfly

// A Description says what is in a table. Every text from the file is cut to length,
// and has its control and invisible characters spelt out.
type Description struct {
	Name    string  `json:"name"`
	Bytes   int64   `json:"bytes"`
	Format  string  `json:"format"` // "csv", "xlsx", "parquet", "json" or "jsonl"
	Dialect Dialect `json:"dialect"`
	Rows    int     `json:"rows"`

	// Sheet is the sheet of a workbook that is described, and Sheets are the first of all that it has. For JSON they
	// are the arrays of rows inside an object.
	Sheet  string   `json:"sheet,omitempty"`
	Sheets []string `json:"sheets,omitempty"`

	TotalColumns int                 `json:"total_columns"`
	Columns      []ColumnDescription `json:"columns"` // the first of them
	// Sample is the first rows of those columns. A cell is nil, a string, a bool or a [json.Number].
	Sample [][]any `json:"sample"`

	Notes []string `json:"notes"`
	// Pandas is Python that loads the file as it is described.
	Pandas string `json:"pandas"`
	// Flagged are the first cells that read like instructions to a model. It is a hint:
	// that there are none is no guarantee.
	Flagged      []FlaggedCell `json:"flagged"`
	TotalFlagged int           `json:"total_flagged"`
}

// A Dialect is how a CSV file is written. What does not apply to a file of another format is empty.
type Dialect struct {
	Delimiter string `json:"delimiter"`
	Quote     string `json:"quote"`
	Escape    string `json:"escape"` // empty if a quote is doubled
	Encoding  string `json:"encoding"`
	Newline   string `json:"newline"`
	Gzip      bool   `json:"gzip"`
	SkipRows  int    `json:"skip_rows"`
	Header    bool   `json:"header"`
	Decimal   string `json:"decimal"`
}

// A ColumnDescription has values as [Description.Sample] does.
type ColumnDescription struct {
	Name      string       `json:"name"`
	Type      string       `json:"type"` // "integer", "float", "boolean", "date", "datetime" or "text"
	Missing   int          `json:"missing"`
	Distinct  int          `json:"distinct"`
	Min       any          `json:"min"`
	Max       any          `json:"max"`
	Commonest []ValueCount `json:"commonest"` // of the values that occur more than once
}

// A ValueCount is a value, and how many rows have it.
type ValueCount struct {
	Value any `json:"value"`
	Count int `json:"count"`
}

// A FlaggedCell is the first place where a text is found.
type FlaggedCell struct {
	Row    int    `json:"row"` // of the data, from 1; 0 is the header or a title above it
	Column string `json:"column"`
	Text   string `json:"text"`
}
