package api

import "net/http"

// jsonBody returns a body that is safe to decode.
func (x *exchange) jsonBody() ([]byte, error) {
	body, err := x.body()
	if err != nil {
		return nil, err
	}
	return body, x.checkShape(body)
}

// checkShape refuses JSON with far more values than any request has. Decoded, each of
// "{},{},{}" takes dozens of times its size, which the buffers would not know of.
func (x *exchange) checkShape(body []byte) error {
	limit := 10000 + 8*x.server.Config.Limits.InputFiles
	for i, values, quoted := 0, 0, false; i < len(body); i++ {
		switch c := body[i]; {
		case c == '"':
			quoted = !quoted
		case c == '\\':
			i++
		case !quoted && (c == ',' || c == '[' || c == '{'):
			if values++; values > limit {
				return refusal(http.StatusBadRequest, "the JSON has more than %d values: see limits.input_files", limit)
			}
		}
	}
	return nil
}
