package api

import (
	"cmp"
	"encoding/json"
	"net/http"
	"reflect"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/mayfly-sandbox/mayfly/internal/wire"
)

var queryParameters = map[string]string{
	"name":    "The name under which code finds the file. A form can give it instead",
	"user":    "The end user, beneath the key's user, whose files or notebooks these are",
	"before":  "The number of the first step to forget",
	"options": "A JSON object of the keywords of mayfly.read_csv, to override its guesses",
}

const aboutEvents = `With "Accept: text/event-stream": events named stdout, stderr and escalated, whose data is {"text": ...}, ` +
	`and last one named result or error. After escalated, discard what came before.`

func (s *server) describeAPI(x *exchange) error {
	document, err := s.document()
	if err != nil {
		return err
	}
	return x.reply(http.StatusOK, json.RawMessage(document))
}

// openAPI describes the routes, and the types that they decode and encode.
func (s *server) openAPI() ([]byte, error) {
	schemas := huma.NewMapRegistry("#/components/schemas/", huma.DefaultSchemaNamer)
	api := &huma.OpenAPI{
		OpenAPI: "3.1.0",
		Info:    &huma.Info{Title: "mayfly", Version: s.Version, Description: "Runs Python that nobody trusts. Ignore fields that you do not know."},
		Components: &huma.Components{Schemas: schemas, SecuritySchemes: map[string]*huma.SecurityScheme{
			"key": {Type: "http", Scheme: "bearer", Description: `From "mayfly keys create". A server with no keys needs none.`},
		}},
	}
	for _, r := range s.routes() {
		if r.name != "" {
			api.AddOperation(r.operation(schemas))
		}
	}
	for name, schema := range schemas.Map() {
		if schemas.TypeFromRef("#/components/schemas/"+name).PkgPath() != reflect.TypeFor[wire.Request]().PkgPath() {
			schema.AdditionalProperties = nil // a reply may gain fields
		}
	}
	return json.Marshal(api)
}

func (r route) operation(schemas huma.Registry) *huma.Operation {
	content := func(body any) map[string]*huma.MediaType {
		if kind, raw := body.(mediaType); raw {
			return map[string]*huma.MediaType{string(kind): {Schema: &huma.Schema{Type: "string", Format: "binary"}}}
		} else if body == nil {
			return nil
		}
		return map[string]*huma.MediaType{"application/json": {Schema: schemas.Schema(reflect.TypeOf(body), true, "")}}
	}
	status := cmp.Or(r.status, http.StatusOK)
	success := &huma.Response{Description: http.StatusText(status), Content: content(r.gives)}
	if r.streams {
		success.Content[eventStream] = &huma.MediaType{Schema: &huma.Schema{Description: aboutEvents}}
	}
	o := &huma.Operation{Method: r.method, Path: r.path, OperationID: r.name, Summary: r.summary, Responses: map[string]*huma.Response{strconv.Itoa(status): success}}
	if r.takes != nil {
		o.RequestBody = &huma.RequestBody{Required: r.takes != anyBytes, Content: content(r.takes)}
	}
	if !r.open {
		o.Security = []map[string][]string{{"key": {}}}
	}
	for _, name := range []string{"id", "name"} {
		if strings.Contains(r.path, "{"+name+"}") {
			o.Parameters = append(o.Parameters, &huma.Param{Name: name, In: "path", Required: true, Schema: &huma.Schema{Type: "string"}})
		}
	}
	for _, name := range r.query {
		parameter := &huma.Param{Name: name, In: "query", Description: queryParameters[name], Schema: &huma.Schema{Type: "string"}}
		if parameter.Required = name == "name"; parameter.Required {
			parameter.Example = "sales.csv"
		} else if name == "before" {
			parameter.Required, parameter.Schema.Type = true, "integer"
		}
		o.Parameters = append(o.Parameters, parameter)
	}
	for status, kind := range problemTypes {
		response := &huma.Response{Description: kind, Content: content(failure{})}
		if refusal(status, "").overload() {
			response.Headers = map[string]*huma.Param{"Retry-After": {Description: "Seconds to wait. Nothing was done", Schema: &huma.Schema{Type: "integer"}}}
		}
		o.Responses[strconv.Itoa(status)] = response
	}
	return o
}
