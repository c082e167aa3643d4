package httpapi

import (
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/mayfly-sandbox/mayfly"
)

// runThatReads returns the body of a run that prints an upload named a.csv.
func runThatReads(id, user string) string {
	return `{"code": "print(open('a.csv').read())", "user": "` + user + `", "files": [{"id": "` + id + `"}]}`
}

// blobs counts the files in the store, whole or not.
func (s *server) blobs() int {
	entries, _ := os.ReadDir(filepath.Join(s.config.Store.Dir, "blobs"))
	return len(entries)
}

func testUploadLimits(t *testing.T, s *server) {
	s = s.with(t, func(c *mayfly.Config) {
		c.Uploads.QuotaBytes = 10
		c.Uploads.QuotaFiles = 2
		c.Limits.InputBytes = 20
	})
	id := idOf(s.expect(201, `"size":6`, "POST /v1/files?name=a.csv", "123456"))
	s.expect(200, `"stdout":"123456\n"`, "POST /v1/run", runThatReads(id, ""))
	s.expect(200, "123456", "GET /v1/files/"+id+"/content", "")
	s.expect(200, `"header":true`, "GET /v1/files/"+id+"/describe?options="+url.QueryEscape(`{"header": true}`), "")
	s.expect(400, "the option sheet does not apply", "GET /v1/files/"+id+"/describe?sheet=a", "")
	s.expect(400, "JSON object", "GET /v1/files/"+id+"/describe?options=1", "")
	s.expect(409, "uploads.quota_bytes", "POST /v1/files?name=b&user=local/ana", "12345")
	s.expect(413, "limits.input_bytes", "POST /v1/files?name=b", strings.Repeat("x", 21))
	for _, name := range []string{"", "../a", "/a", "a\r\nb", "\xff"} {
		s.expect(400, "name", "POST /v1/files?name="+url.QueryEscape(name), "")
	}
	other := idOf(s.expect(201, "", "POST /v1/files?name=b", ""))
	s.expect(409, "uploads.quota_files", "POST /v1/files?name=c", "")
	s.expect(204, "", "DELETE /v1/files/"+id, "")
	s.expect(204, "", "DELETE /v1/files/"+other, "")
	s.expect(404, "no such file", "POST /v1/run", runThatReads(id, ""))

	s = s.with(t, func(c *mayfly.Config) { c.Uploads.Retention = time.Nanosecond })
	id = idOf(s.expect(201, "", "POST /v1/files?name=a.csv", "1"))
	s.expect(404, "expired", "GET /v1/files/"+id, "")
	s.until("the file is swept", func() bool { return s.blobs() == 0 })
}

func testBrokenUploads(t *testing.T, s *server) {
	connection := s.send("POST /v1/files?name=a.csv", 1000, "a start")
	s.until("the upload has begun", func() bool { return s.blobs() == 1 })
	check(connection.Close())
	s.until("nothing is left", func() bool { return s.blobs() == 0 })

	const (
		form = "Content-Type: multipart/form-data; boundary=B"
		part = "--B\r\nContent-Disposition: form-data; name=file; filename=a.csv\r\n\r\n1,2\r\n"
		end  = "--B--\r\n"
	)
	for _, body := range []string{part, part + "--B", part + part + end} {
		s.expect(400, "must be whole", "POST /v1/files", body, form)
	}
	stingy := s.with(t, func(c *mayfly.Config) { c.Uploads.QuotaBytes = 2 })
	stingy.expect(409, "quota", "POST /v1/files", part+end, form)
	if s.blobs() != 0 {
		t.Error("a refused upload left something")
	}

	id := idOf(s.expect(201, `"name":"a.csv","user":"local","size":3`, "POST /v1/files", part+end, form))
	s.expect(204, "", "DELETE /v1/files/"+id, "")
}
