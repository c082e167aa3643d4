package web

// Secret returns the secret of the API key that the request came with, for deriving tokens from. It is empty on a
// server with no keys, whatever the request says.
func (x *Exchange) Secret() string {
	if x.Key.ID == "" {
		return ""
	}
	return secretOf(x.Request)
}
