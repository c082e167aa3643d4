// Package xlsx reads the cells of an Excel workbook's sheets.
//
// It streams each part through a lexer, and keeps only the cells. A general library for workbooks would take ten times
// as long, and would give no way to bound its memory or to stop it at a deadline.
package xlsx

import (
	"errors"
	"io"
	"strings"

	"github.com/mayfly-sandbox/mayfly/internal/table/grid"
)

// A Workbook is an open file.
type Workbook struct {
	// Sheets are those that have cells, in order. A sheet that is only a chart is left out.
	Sheets []SheetName

	archive      *archive
	date1904     bool           // its days count from 1904, as on early Macs
	recalculates bool           // it asks for its formulas to be worked out when it is opened
	formats      []numberFormat // by the number of a cell's style
	cells        *grid.Grid     // Its first texts are the shared strings.
	sharedCount  int
}

// A SheetName is a sheet as the workbook lists it.
type SheetName struct {
	Name   string
	Hidden bool
	part   string
}

// Open reads what the sheets have in common. Its errors say what else a zip archive is.
func Open(content io.ReaderAt, size int64, limits Limits) (*Workbook, error) {
	a, err := openArchive(content, size, limits)
	if err != nil {
		return nil, err
	}
	name, err := a.workbookPart()
	if err != nil {
		return nil, err
	}
	relations, err := a.relations(name)
	if err != nil {
		return nil, err
	}

	w := &Workbook{archive: a, cells: &grid.Grid{Spend: limits.Spend}}
	if err := w.readSheetNames(name, relations); err != nil {
		return nil, err
	}
	if err := w.readFormats(partOfKind(relations, "styles")); err != nil {
		return nil, err
	}
	return w, w.readSharedStrings(partOfKind(relations, "sharedStrings"))
}

// otherArchives are told apart by a part that each has.
var otherArchives = []struct{ part, description string }{
	{part: "xl/workbook.bin", description: "a binary Excel workbook (.xlsb): save it as .xlsx or CSV"},
	{part: "word/document.xml", description: "a Word document: use python-docx"},
	{part: "ppt/presentation.xml", description: "a PowerPoint presentation: use python-pptx"},
	{part: "content.xml", description: "an OpenDocument file such as .ods: save it as .xlsx or CSV"},
	{part: "index/document.iwa", description: "a file of Apple's Numbers: export it as .xlsx or CSV"},
}

func (a *archive) workbookPart() (string, error) {
	for _, other := range otherArchives {
		if a.has(other.part) {
			return "", errors.New("it is not a table that mayfly reads, but " + other.description)
		}
	}
	errOnlyZip := errors.New("it is not a table but a zip archive: open it with zipfile, and pass a file from it")
	if !a.has("_rels/.rels") {
		return "", errOnlyZip
	}
	relations, err := a.relations("")
	if err != nil {
		return "", err
	}
	name := partOfKind(relations, "officeDocument")
	if !strings.HasSuffix(strings.ToLower(name), ".xml") {
		return "", errOnlyZip
	}
	return name, nil
}

func (w *Workbook) readSheetNames(part string, relations map[string]relation) error {
	const overhead = 128
	err := w.archive.scan(part, func(s *scanner) error {
		switch {
		case s.at("workbookPr"):
			w.date1904 = w.date1904 || s.isTrue("date1904")
		case s.at("calcPr"):
			w.recalculates = s.isTrue("fullCalcOnLoad")
		case s.at("sheet"):
			related := relations[s.attribute("id")]
			if related.kind != "worksheet" {
				return nil
			}
			hidden := strings.HasSuffix(strings.ToLower(s.attribute("state")), "hidden")
			name := s.attribute("name")
			w.Sheets = append(w.Sheets, SheetName{Name: name, Hidden: hidden, part: related.part})
			return w.cells.Spend(int64(overhead + len(name)))
		}
		return nil
	})
	if err == nil && len(w.Sheets) == 0 {
		return errors.New("the workbook has no sheet of cells")
	}
	return err
}

func (w *Workbook) readSharedStrings(part string) error {
	if !w.archive.has(part) {
		return nil
	}
	var text []byte
	return w.archive.scan(part, func(s *scanner) error {
		if !s.at("si") {
			return nil
		}
		text = s.appendRichText(text[:0])
		w.sharedCount++
		_, err := w.cells.AddText(text)
		return err
	})
}
