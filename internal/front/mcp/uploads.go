package mcp

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/mayfly-sandbox/mayfly"
)

// resultsFolder keeps what a run wrote from standing in for an upload of the same name.
const resultsFolder = "results/"

// uploads are a user's files on a server.
type uploads struct {
	state   *mayfly.State
	account string
	user    string
}

// list has the newest upload of each name, newest first.
func (u uploads) list(ctx context.Context) ([]entry, error) {
	all, err := u.state.Uploads(ctx, u.user)
	if err != nil {
		return nil, err
	}
	var entries []entry
	seen := map[string]bool{}
	for _, upload := range slices.Backward(all) {
		if seen[upload.Name] {
			continue
		}
		seen[upload.Name] = true
		entries = append(entries, entry{
			name:      upload.Name,
			id:        upload.ID,
			size:      upload.Size,
			writtenAs: nameInRun(upload.Name),
		})
	}
	return entries, nil
}

// nameInRun returns NAME for results/RUN/NAME, and "" for an upload outside that folder.
func nameInRun(upload string) string {
	rest, isResult := strings.CutPrefix(upload, resultsFolder)
	if !isResult {
		return ""
	}
	if _, name, ok := strings.Cut(rest, "/"); ok {
		return name
	}
	return rest
}

func (uploads) open(e entry) (mayfly.File, func(), error) {
	return mayfly.File{Name: e.name, ID: e.id}, func() {}, nil
}

func (u uploads) keep(ctx context.Context, run string, files []mayfly.ResultFile) ([]string, error) {
	ids := make([]string, len(files))
	for i, file := range files[:min(len(files), maxListed)] {
		upload, err := u.state.Upload(ctx, mayfly.UploadRequest{
			Name:    resultsFolder + run + "/" + file.Name,
			Content: bytes.NewReader(file.Data),
			Size:    file.Size,
			User:    u.user,
			Account: u.account,
		})
		if err != nil {
			return ids, fmt.Errorf("%q and the files after it were not kept: %w", file.Name, err)
		}
		ids[i] = upload.ID
	}
	if len(files) > maxListed {
		return ids, callerError{fmt.Errorf("only the first %d files were kept: put more in a zip file", maxListed)}
	}
	return ids, nil
}

func (uploads) about() string {
	return "A file written there is kept for the user to download, and a later call can open it as " +
		resultsFolder + "ID/NAME, with this call's id."
}
