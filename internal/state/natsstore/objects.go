package natsstore

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// objects are an object store. An object is written once, under an ID that no other
// has had: the name of its blob, the Unix time and a random part, with dots between.
type objects struct {
	*stream
	bucket string
}

func newObjects(define func(jetstream.StreamConfig) *stream, name string) *objects {
	o := &objects{bucket: name + "_objects"}
	o.stream = define(jetstream.StreamConfig{Name: "OBJ_" + o.bucket, Subjects: []string{o.chunks(">"), "$O." + o.bucket + ".M.>"}, AllowRollup: true})
	return o
}

func newObjectID(blob string) string {
	return fmt.Sprintf("%s.%d.%s", blob, time.Now().Unix(), rand.Text()[:12])
}

func objectTime(id string) (begun time.Time, ok bool) {
	parts := strings.Split(id, ".")
	if len(parts) != 3 {
		return begun, false
	}
	seconds, err := strconv.ParseInt(parts[1], 10, 64)
	return time.Unix(seconds, 0), err == nil
}

func (o *objects) chunks(id string) string { return "$O." + o.bucket + ".C." + id }

func (o *objects) description(id string) string {
	return "$O." + o.bucket + ".M." + base64.URLEncoding.EncodeToString([]byte(id))
}

// put has one chunk in flight at a time, so that no upload can swamp NATS.
func (o *objects) put(ctx context.Context, b blob, content io.Reader) error {
	sum, err := hex.DecodeString(b.SHA256)
	if err != nil {
		return err
	}
	info := jetstream.ObjectInfo{
		ObjectMeta: jetstream.ObjectMeta{Name: b.Object}, Bucket: o.bucket, NUID: b.Object,
		Size: uint64(b.Size), Digest: "SHA-256=" + base64.URLEncoding.EncodeToString(sum),
	}
	buffer := make([]byte, min(b.Size, chunk))
	for left := b.Size; left > 0; left, info.Chunks = left-chunk, info.Chunks+1 {
		part := buffer[:min(left, chunk)]
		if _, err := io.ReadFull(content, part); err != nil {
			return err
		} else if err := o.publish(ctx, &nats.Msg{Subject: o.chunks(b.Object), Header: nats.Header{}, Data: part}, false); err != nil {
			return err
		}
	}
	text, err := json.Marshal(info)
	if err != nil {
		return err
	}
	return o.publish(ctx, &nats.Msg{Subject: o.description(b.Object), Header: nats.Header{}, Data: text}, false)
}

func (o *objects) copyTo(ctx context.Context, w io.Writer, id string) error {
	for m, err := range o.walk(ctx, o.chunks(id), 1) {
		if err != nil {
			return err
		} else if _, err := w.Write(m.data); err != nil {
			return err
		}
	}
	return nil
}

func (o *objects) remove(ctx context.Context, id string) error {
	if err := o.purge(ctx, o.description(id)); err != nil {
		return err
	}
	return o.purge(ctx, o.chunks(id))
}

// all returns the IDs of the objects that have any content, whole or not.
func (o *objects) all(ctx context.Context) (ids []string, err error) {
	var info *jetstream.StreamInfo
	err = o.try(ctx, nil, func(ctx context.Context) error {
		found, err := o.js.Stream(ctx, o.config.Name)
		if err == nil {
			info, err = found.Info(ctx, jetstream.WithSubjectFilter(o.chunks(">")))
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	for subject := range info.State.Subjects {
		ids = append(ids, strings.TrimPrefix(subject, o.chunks("")))
	}
	return ids, nil
}
