package api

import (
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/mayfly-sandbox/mayfly"
)

func reads(id, user string) string {
	return `{"code": "print(open('a.csv').read())", "user": "` + user + `", "files": [{"id": "` + id + `"}]}`
}

func (s *site) blobs() int {
	entries, _ := os.ReadDir(filepath.Join(s.Config.Store.Dir, "blobs"))
	return len(entries)
}

func uploadLimits(t *testing.T, s *site) {
	s = s.with(t, func(c *mayfly.Config) { c.Uploads.QuotaBytes, c.Uploads.QuotaFiles, c.Limits.InputBytes = 10, 2, 20 })
	id := field(s.expect(201, `"size":6`, "POST /v1/files?name=a.csv", "123456"), "id")
	s.expect(200, `"stdout":"123456\n"`, "POST /v1/run", reads(id, ""))
	s.expect(200, "123456", "GET /v1/files/"+id+"/content", "")
	s.expect(200, `"header":true`, "GET /v1/files/"+id+"/describe?options="+url.QueryEscape(`{"header": true}`), "")
	s.expect(400, "JSON object", "GET /v1/files/"+id+"/describe?options=1", "")
	s.expect(409, "uploads.quota_bytes", "POST /v1/files?name=b&user=local/ana", "12345")
	s.expect(413, "limits.input_bytes", "POST /v1/files?name=b", strings.Repeat("x", 21))
	for _, name := range []string{"", "../a", "/a", "a\r\nb", "\xff"} {
		s.expect(400, "name", "POST /v1/files?name="+url.QueryEscape(name), "")
	}
	other := field(s.expect(201, "", "POST /v1/files?name=b", ""), "id")
	s.expect(409, "uploads.quota_files", "POST /v1/files?name=c", "")
	s.expect(204, "", "DELETE /v1/files/"+id, "")
	s.expect(204, "", "DELETE /v1/files/"+other, "")
	s.expect(404, "no such file", "POST /v1/run", reads(id, ""))

	s = s.with(t, func(c *mayfly.Config) { c.Uploads.Retention = time.Nanosecond })
	id = field(s.expect(201, "", "POST /v1/files?name=a.csv", "1"), "id")
	s.expect(404, "expired", "GET /v1/files/"+id, "")
	s.until("the file is swept", func() bool { return s.blobs() == 0 })
}

func brokenUploads(t *testing.T, s *site) {
	connection := s.send("POST /v1/files?name=a.csv", 1000, "a start")
	s.until("the upload has begun", func() bool { return s.blobs() == 1 })
	_ = connection.Close()
	s.until("nothing is left", func() bool { return s.blobs() == 0 })

	const form, part = "Content-Type: multipart/form-data; boundary=B", "--B\r\nContent-Disposition: form-data; name=file; filename=a.csv\r\n\r\n1,2\r\n"
	for _, body := range []string{part, part + "--B", part + part + "--B--\r\n"} {
		s.expect(400, "must be whole", "POST /v1/files", body, form)
	}
	s.with(t, func(c *mayfly.Config) { c.Uploads.QuotaBytes = 2 }).expect(409, "quota", "POST /v1/files", part+"--B--\r\n", form)
	if s.blobs() != 0 {
		t.Error("a refused upload left something")
	}
	id := field(s.expect(201, `"name":"a.csv","user":"local","size":3`, "POST /v1/files", part+"--B--\r\n", form), "id")
	s.expect(204, "", "DELETE /v1/files/"+id, "")
}
