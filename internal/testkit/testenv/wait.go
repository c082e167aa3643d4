package testenv

import (
	"net/http"
	"time"
)

// Answers reports whether a GET of the URL has the status 200.
func Answers(url string) bool {
	client := &http.Client{Timeout: 10 * time.Second}
	response, err := client.Get(url)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK
}

// Eventually reports whether a condition comes to hold, within far longer than any should take.
func Eventually(holds func() bool) bool {
	deadline := time.Now().Add(2 * time.Minute)
	for !holds() {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(20 * time.Millisecond)
	}
	return true
}
