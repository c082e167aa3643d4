package api

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"
)

func TestTheDocumentHasEveryRouteAndEveryTypeThatItRefersTo(t *testing.T) {
	options := Options{Metrics: http.NotFoundHandler()}
	whole := document(operations(options), "1")

	paths := whole["paths"].(map[string]object)
	for _, route := range Routes(options) {
		if route.Path == "/openapi.json" {
			continue
		}
		described, ok := paths[route.Path][strings.ToLower(route.Method)].(object)
		if _, needsKey := described["security"]; !ok || needsKey == route.Open {
			t.Errorf("%s %s is described as %v", route.Method, route.Path, described)
		}
	}

	text, err := json.Marshal(whole)
	if err != nil {
		t.Fatal(err)
	}
	schemas := whole["components"].(object)["schemas"].(map[string]object)
	references := regexp.MustCompile(`#/components/schemas/(\w+)`).FindAllStringSubmatch(string(text), -1)
	if len(references) == 0 {
		t.Error("the document refers to no type")
	}
	for _, reference := range references {
		if schemas[reference[1]] == nil {
			t.Errorf("there is no schema %s", reference[1])
		}
	}
}

func TestASchemaFollowsTheTags(t *testing.T) {
	type sample struct {
		Name    string    `json:"name" doc:"Its name" enum:"a,b"`
		Count   int       `json:"count,omitempty" minimum:"0" nullable:"true"`
		Data    []byte    `json:"data"`
		Expires time.Time `json:"expires,omitzero"`
		Path    string    `json:"path" hidden:"true"`
		Status  int       `json:"-"`
	}
	got, err := json.Marshal(newSchemas().ofStruct(reflect.TypeFor[sample]()))
	const want = `{"properties":{` +
		`"count":{"format":"int64","minimum":0,"type":["integer","null"]},` +
		`"data":{"contentEncoding":"base64","type":"string"},` +
		`"expires":{"format":"date-time","type":"string"},` +
		`"name":{"description":"Its name","enum":["a","b"],"type":"string"}},` +
		`"required":["name","data"],"type":"object"}`
	if string(got) != want || err != nil {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestOnlyAWholeFormEndsWell(t *testing.T) {
	const form = "--B\r\nContent-Disposition: form-data; name=file\r\n\r\n1,2\r\n--B--"
	read := func(body string) (string, error) {
		file, err := openForm(strings.NewReader(body), "B")
		if err != nil {
			return "", err
		}
		content, err := io.ReadAll(file)
		return string(content), err
	}

	if content, err := read(form); content != "1,2" || err != nil {
		t.Errorf("the whole form gives %q, %v", content, err)
	}
	for length := range len(form) {
		if _, err := read(form[:length]); !errors.Is(err, errForm) {
			t.Errorf("%q gives %v", form[:length], err)
		}
	}
}
