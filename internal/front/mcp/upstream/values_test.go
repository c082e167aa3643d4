package upstream

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/mayfly-sandbox/mayfly"
)

func TestNames(t *testing.T) {
	for tools, want := range map[string]string{
		"a/get-orders a/files.read a/Search":  "get_orders files_read Search",
		"a/search b/search b/find":            "a_search b_search find",
		"a/import a/list a/KeyError a/json":   "a_import a_list a_KeyError a_json",
		"a/search b/search c/a_search":        "a_search_2 b_search a_search",
		"a/x-y a/x_y":                         "a_x_y a_x_y_2",
		"my-shop/2fa 7z/open 店/検索 a/_private": "my_shop_2fa mcp_7z_open mcp_ a__private",
		"get/ipython b/ipython":               "get_ipython_2 b_ipython",
		"a/" + strings.Repeat("x", 200):       strings.Repeat("x", maxNamePart),
	} {
		var f fixture
		for tool := range strings.FieldsSeq(tools) {
			server, original, _ := strings.Cut(tool, "/")
			f.offer.Functions = append(f.offer.Functions, Function{Server: server, Original: original})
		}
		giveNames(f.offer.Functions)
		equal(t, f.names(), want)
		check(mayfly.CheckTools(f.offer.Tools()...))
	}
}

func TestResults(t *testing.T) {
	text := func(text string) string { return `{"type":"text","text":` + toJSON(text) + "}" }
	content := func(blocks ...string) string { return `{"content":[` + strings.Join(blocks, ",") + "]}" }
	const image = `{"type":"image","mimeType":"image/png","data":"AA=="}`
	for result, want := range map[string]string{
		content():                              "",
		content(text("007")):                   `"007"`,
		content(text("42")):                    `"42"`,
		content(text("[1] A note")):            `"[1] A note"`,
		content(text(` {"z":1,"a":2}`)):        `{"z":1,"a":2}`,
		content(image):                         image,
		content(text("[1]"), text("a"), image): `[[1],"a",` + image + "]",

		`{"content":[` + text("a") + `],"structuredContent":{"result":1}}`: `{"result":1}`,
		`{"content":[` + text("a") + `],"structuredContent":null}`:         `"a"`,
		`{"content":[` + text("a") + "," + text("b") + `],"isError":true}`: "error: a\nb",
		`{"structuredContent":{"code":7},"isError":true}`:                  `error: {"code":7}`,

		`{"isError":true}`: "error: the tool failed",
		`{"content":"a"}`:  "error: the tool was called, but its result is malformed",
	} {
		got, err := valueOf(json.RawMessage(result), false)
		if err != nil {
			got = []byte("error: " + err.Error())
		}
		equal(t, string(got), want)
	}
}

func TestOnlyTheSchemaSaysThatAResultIsWrapped(t *testing.T) {
	const wrapper = `{"properties":{"result":{"type":"array","items":{"$ref":"#/$defs/Order"}}},"required":["result"],
		"$defs":{"Order":{"properties":{"id":{"type":"integer"}}}}}`
	returns, isWrapped := unwrapSchema(json.RawMessage(wrapper))
	contains(t, mayfly.Stubs(mayfly.Tool{Name: "f", Returns: returns}), "class Order(", "-> list[Order]:")
	for structured, want := range map[string]string{
		`{"result":[]}`:          "[]",
		`{"result":null}`:        "null",
		`{"result":[],"more":1}`: `{"result":[],"more":1}`,
	} {
		equal(t, string(must(valueOf(json.RawMessage(`{"structuredContent":`+structured+"}"), isWrapped))), want)
	}

	for _, schema := range []string{
		"",
		`{"properties":{"result":{},"unit":{}},"required":["result"]}`,
		`{"properties":{"result":{}}}`,
		`{"properties":{"result":{}},"required":["result"],"additionalProperties":true}`,
	} {
		if _, isWrapped := unwrapSchema(json.RawMessage(schema)); isWrapped {
			t.Errorf("%s is taken for a wrapper", schema)
		}
	}
}
