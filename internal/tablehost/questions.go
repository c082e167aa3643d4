package tablehost

import "github.com/mayfly-sandbox/mayfly/internal/guest"

// The sizes of requests, in bytes.
const (
	empty = 0
	short = 256
	// piece is how much of a column or a file passes at once, which bounds the copies made on the way.
	piece = 1 << 20
	// textPiece is a piece of so many characters, in UTF-8.
	textPiece = 4 * piece
)

// questions is all that a guest can ask about tables. Each comment names the other end, in
// assets/runner/mayfly/_tables.
var questions = guest.Questions[*Session]{
	// reader.py, columns.py, pandas_read_csv.py and pandas_read_parquet.py
	"upload":  guest.NewQuestion(textPiece, guest.Bytes, (*Session).upload),
	"table":   guest.NewQuestion(textPiece, decodeTableRequest, (*Session).openTable),
	"columns": guest.NewQuestion(textPiece, decodeColumnsRequest, (*Session).openTable),
	"frame":   guest.NewQuestion(piece, decodeFrameRequest, (*Session).openFrame),
	"parquet": guest.NewQuestion(textPiece, decodeTableRequest, (*Session).openParquet),
	"column":  guest.NewQuestion(short, decodeColumnRequest, (*Session).readColumn),

	// host_query.py
	"query":  guest.NewQuestion(maxQueryRequest, guest.JSON[queryRequest], (*Session).runQuery),
	"result": guest.NewQuestion(empty, guest.Bytes, (*Session).readResult),
}

// Answers reports whether a question is about tables.
func Answers(name string) bool {
	_, known := questions[name]
	return known
}
