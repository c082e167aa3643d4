package api

import (
	"net/http"

	"github.com/mayfly-sandbox/mayfly/internal/front/web"
)

type health struct {
	Status string `json:"status" enum:"ok"`
}

func alive(x *web.Exchange) error {
	return x.Reply(http.StatusOK, health{Status: "ok"})
}

func ready(x *web.Exchange) error {
	if err := x.Site.Ready(x.Context()); err != nil {
		return err
	}
	return alive(x)
}

func serveMetrics(metrics http.Handler) func(*web.Exchange) error {
	return func(x *web.Exchange) error {
		metrics.ServeHTTP(x, x.Request)
		return nil
	}
}
