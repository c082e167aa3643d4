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
