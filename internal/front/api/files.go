package api

import (
	"cmp"
	"encoding/json"
	"io"
	"mime"
	"net/http"
	"path"
	"strconv"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/front/web"
)

type fileList struct {
	Files []mayfly.Upload `json:"files"`
}

func uploadFile(x *web.Exchange, user string) error {
	request := mayfly.UploadRequest{
		Name:    x.Request.URL.Query().Get("name"),
		Content: x,
		Size:    x.Request.ContentLength,
		User:    user,
		Account: x.Account(user),
	}
	kind, parameters, _ := mime.ParseMediaType(x.Request.Header.Get("Content-Type"))
	if kind == "multipart/form-data" {
		file, err := openForm(x, parameters["boundary"])
		if err != nil {
			return err
		}
		request.Name = cmp.Or(request.Name, file.part.FileName())
		request.Content = file
		request.Size = -1
	}
	if request.Name == "" {
		return web.Refusal(http.StatusBadRequest, "the file has no name: add ?name=sales.csv")
	}

	upload, err := x.Site.State.Upload(x.Context(), request)
	if err != nil {
		return err
	}
	return x.Reply(http.StatusCreated, upload)
}

func listFiles(x *web.Exchange, user string) error {
	files, err := x.Site.State.Uploads(x.Context(), user)
	if err != nil {
		return err
	}
	return x.Reply(http.StatusOK, fileList{Files: files})
}

func getFile(x *web.Exchange, user string) error {
	upload, err := x.Site.State.StatUpload(x.Context(), user, x.Request.PathValue("id"))
	if err != nil {
		return err
	}
	return x.Reply(http.StatusOK, upload)
}

func downloadFile(x *web.Exchange, user string) error {
	upload, content, err := x.Site.State.OpenUpload(x.Context(), user, x.Request.PathValue("id"))
	if err != nil {
		return err
	}
	defer content.Close()

	disposition := mime.FormatMediaType("attachment", map[string]string{"filename": path.Base(upload.Name)})
	x.Header().Set("Content-Type", string(anyBytes))
	x.Header().Set("Content-Length", strconv.FormatInt(upload.Size, 10))
	x.Header().Set("Content-Disposition", disposition)
	x.WriteHeader(http.StatusOK)
	_, err = io.Copy(x, content)
	return err
}

func describeFile(x *web.Exchange, user string) error {
	request := mayfly.DescribeRequest{File: mayfly.File{ID: x.Request.PathValue("id")}, User: user}
	request.Sheet = x.Request.URL.Query().Get("sheet")
	if options := x.Request.URL.Query().Get("options"); options != "" {
		if err := json.Unmarshal([]byte(options), &request.Options); err != nil {
			return web.Refusal(http.StatusBadRequest, `"options" must be a JSON object, such as {"delimiter": ";"}`)
		}
	}
	description, err := x.Describe(request)
	if err != nil {
		return err
	}
	return x.Reply(http.StatusOK, description)
}

func deleteFile(x *web.Exchange, user string) error {
	if err := x.Site.State.DeleteUpload(x.Context(), user, x.Request.PathValue("id")); err != nil {
		return err
	}
	x.WriteHeader(http.StatusNoContent)
	return nil
}
