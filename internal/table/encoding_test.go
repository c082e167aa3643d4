package table

import (
	"testing"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/korean"
)

func TestAGuessedEncodingIsNamedAndCanBeOverridden(t *testing.T) {
	inKorean := encoded(korean.EUCKR, "지역,수량\n서울,12\n부산,7\n")
	inRussian := encoded(charmap.Windows1251, "город;штук\nМосква;12\nКазань;7\n")
	checkReadings(t, []reading{
		{text: inKorean, want: "integer[12|7]", note: `was read as gbk, which is a guess`},
		{text: inRussian, want: "integer[12|7]", note: `was read as windows-1252, which is a guess`},
		{text: inRussian, want: "integer[12|7]", note: `encoding="cp1251"`},
		{text: inKorean, options: `"encoding":"cp949"`, want: "지역:text[서울|부산]"},
		{text: inRussian, options: `"encoding":"cp1251"`, want: "город:text[Москва|Казань]"},
	})
}
