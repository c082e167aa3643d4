package mayfly_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"strings"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/store"
)

// An operator's program needs only the store, and no runtime.
func ExampleState_bans() {
	ctx := context.Background()
	config := mayfly.DefaultConfig() // its store is in memory until Store.Dir is set
	s, err := mayfly.OpenStore(ctx, config)
	if err != nil {
		log.Panic(err)
	}
	defer s.Close()
	state := mayfly.NewState(s, config)

	ban, err := state.AddBan(ctx, "app/trial", "the trial is over", 0)
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(ban)

	lifted, err := state.LiftBan(ctx, "app/trial")
	if err != nil {
		log.Panic(err)
	}
	fmt.Println("lifted:", lifted)
	// Output:
	// the user "app/trial" is banned until an operator lifts it: the trial is over
	// lifted: true
}

func ExampleState_CreateKey() {
	ctx := context.Background()
	config := mayfly.DefaultConfig()
	s, err := mayfly.OpenStore(ctx, config)
	if err != nil {
		log.Panic(err)
	}
	defer s.Close()
	state := mayfly.NewState(s, config)

	key, secret, err := state.CreateKey(ctx, mayfly.Key{User: "app", Rate: 50})
	if err != nil {
		log.Panic(err)
	}
	found, err := state.FindKey(ctx, secret)
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(found.User, found.Rate)

	if err := state.RevokeKey(ctx, key.ID); err != nil {
		log.Panic(err)
	}
	_, err = state.FindKey(ctx, secret)
	fmt.Println(errors.Is(err, mayfly.ErrNoKey))
	// Output:
	// app 50
	// true
}

func ExampleState_Upload() {
	ctx := context.Background()
	config := mayfly.DefaultConfig()
	s, err := mayfly.OpenStore(ctx, config)
	if err != nil {
		log.Panic(err)
	}
	defer s.Close()
	state := mayfly.NewState(s, config)

	upload, err := state.Upload(ctx, mayfly.UploadRequest{
		User:    "app",
		Name:    "sales.csv",
		Content: strings.NewReader("item,units\ntea,3\n"),
	})
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(upload.Name, upload.Size)

	_, content, err := state.OpenUpload(ctx, "app", upload.ID)
	if err != nil {
		log.Panic(err)
	}
	defer content.Close()
	if _, err := io.Copy(os.Stdout, content); err != nil {
		log.Panic(err)
	}

	_, err = state.StatUpload(ctx, "another-app", upload.ID)
	fmt.Println(errors.Is(err, mayfly.ErrNoUpload))
	// Output:
	// sales.csv 17
	// item,units
	// tea,3
	// true
}

func ExampleUploadLimitError() {
	ctx := context.Background()
	config := mayfly.DefaultConfig()
	config.Uploads.QuotaBytes = 10
	s, err := mayfly.OpenStore(ctx, config)
	if err != nil {
		log.Panic(err)
	}
	defer s.Close()

	request := mayfly.UploadRequest{Name: "sales.csv", Content: strings.NewReader("item,units\ntea,3\n")}
	_, err = mayfly.NewState(s, config).Upload(ctx, request)
	if limit, ok := errors.AsType[*mayfly.UploadLimitError](err); ok {
		fmt.Println(limit.Setting, limit.Limit, errors.Is(err, mayfly.ErrQuota))
	}
	// Output:
	// uploads.quota_bytes 10 true
}

// A sandbox keeps an audit trail if it has a store that outlasts it: one in store.dir, or one that it is given.
func ExampleState_Records() {
	ctx := context.Background()
	config := mayfly.DefaultConfig()
	s, err := mayfly.OpenStore(ctx, config)
	if err != nil {
		log.Panic(err)
	}
	defer s.Close()
	sandbox, err := mayfly.NewWithOptions(ctx, config, mayfly.Options{Store: s})
	if err != nil {
		log.Panic(err)
	}
	defer sandbox.Close()
	for _, code := range []string{"1 + 1", "1 / 0"} {
		if _, err := sandbox.Run(ctx, mayfly.Request{Code: code, User: "app/ana"}); err != nil {
			log.Panic(err)
		}
	}

	for record, err := range sandbox.State().Records(ctx, store.Filter{User: "app", Status: "failed"}) {
		if err != nil {
			log.Panic(err)
		}
		fmt.Println(record.User, record.Engine, record.ErrorType)
	}
	// Output:
	// app/ana wasm ZeroDivisionError
}
