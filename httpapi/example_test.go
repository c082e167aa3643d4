package httpapi_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/httpapi"
)

// An application mounts the API beneath /sandbox/, beside routes of its own.
func Example() {
	if err := mountAndAsk(context.Background()); err != nil {
		log.Fatal(err)
	}
	// Output: 200 OK 42
}

func mountAndAsk(ctx context.Context) error {
	config := mayfly.DefaultConfig()
	config.Router.Forbid = mayfly.EngineGVisor // this example needs no Docker
	config.GVisor.Pool = 0
	if err := mayfly.Setup(ctx, config, mayfly.SetupOptions{}); err != nil {
		return err
	}
	sandbox, err := mayfly.New(ctx, config)
	if err != nil {
		return err
	}
	defer sandbox.Close()

	handler := httpapi.New(sandbox, httpapi.Options{})
	defer handler.Close()
	mux := http.NewServeMux()
	mux.Handle("/sandbox/", http.StripPrefix("/sandbox", handler))
	server := httptest.NewServer(mux)
	defer server.Close()

	// The rest is what a client does, with a key that the application has made for it.
	_, secret, err := sandbox.State().CreateKey(ctx, mayfly.Key{User: "app"})
	if err != nil {
		return err
	}
	body := strings.NewReader(`{"code": "6 * 7"}`)
	request, err := http.NewRequestWithContext(ctx, "POST", server.URL+"/sandbox/v1/run", body)
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+secret)
	response, err := server.Client().Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()

	var result mayfly.Result
	if err := json.NewDecoder(response.Body).Decode(&result); err != nil {
		return err
	}
	fmt.Println(response.Status, result.Value.Text)
	return nil
}
