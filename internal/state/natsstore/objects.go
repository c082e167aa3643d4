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

	"github.com/nats-io/nats.go/jetstream"
)

// objects is an object store, laid out as NATS's own client would. An object is written once, under an ID that no
// other has had.
type objects struct {
	*stream
	bucket string
}

func newObjects(a account) *objects {
	o := &objects{bucket: a.conn.Name + "_objects"}
	o.stream = a.newStream(jetstream.StreamConfig{
		Name:        "OBJ_" + o.bucket,
		Subjects:    []string{o.chunksSubject(">"), "$O." + o.bucket + ".M.>"},
		AllowRollup: true,
	})
	return o
}

// newObjectID joins the name of the blob, the Unix time and a random part with dots.
func newObjectID(blobName string) string {
	return fmt.Sprintf("%s.%d.%s", blobName, time.Now().Unix(), rand.Text()[:12])
}

// objectTime returns when the writing of an object began. It is not ok if the ID is not one of mayfly's.
func objectTime(id string) (began time.Time, ok bool) {
	parts := strings.Split(id, ".")
	if len(parts) != 3 {
		return time.Time{}, false
	}
	seconds, err := strconv.ParseInt(parts[1], 10, 64)
	return time.Unix(seconds, 0), err == nil
}

func (o *objects) chunksSubject(id string) string { return "$O." + o.bucket + ".C." + id }

func (o *objects) metadataSubject(id string) string {
	return "$O." + o.bucket + ".M." + base64.URLEncoding.EncodeToString([]byte(id))
}

func (o *objects) put(ctx context.Context, b blob, content io.Reader) error {
	sum, err := hex.DecodeString(b.SHA256)
	if err != nil {
		return err
	}
	chunks, err := o.putChunks(ctx, b, content)
	if err != nil {
		return err
	}
	metadata, err := json.Marshal(jetstream.ObjectInfo{
		ObjectMeta: jetstream.ObjectMeta{Name: b.Object},
		Bucket:     o.bucket,
		NUID:       b.Object,
		Size:       uint64(b.Size),
		Chunks:     chunks,
		Digest:     "SHA-256=" + base64.URLEncoding.EncodeToString(sum),
	})
	if err != nil {
		return err
	}
	return o.publish(ctx, newMessage(o.metadataSubject(b.Object), metadata), failInOutage)
}

// putChunks has one chunk in flight at a time, so that no upload can swamp NATS.
func (o *objects) putChunks(ctx context.Context, b blob, content io.Reader) (count uint32, err error) {
	buffer := make([]byte, min(b.Size, chunkBytes))
	for left := b.Size; left > 0; left -= chunkBytes {
		chunk := buffer[:min(left, chunkBytes)]
		if _, err := io.ReadFull(content, chunk); err != nil {
			return 0, err
		}
		if err := o.publish(ctx, newMessage(o.chunksSubject(b.Object), chunk), failInOutage); err != nil {
			return 0, err
		}
		count++
	}
	return count, nil
}

func (o *objects) copyTo(ctx context.Context, w io.Writer, id string) error {
	for m, err := range o.walk(ctx, o.chunksSubject(id), 1) {
		if err != nil {
			return err
		}
		if _, err := w.Write(m.data); err != nil {
			return err
		}
	}
	return nil
}

func (o *objects) remove(ctx context.Context, id string) error {
	if err := o.purge(ctx, o.metadataSubject(id)); err != nil {
		return err
	}
	return o.purge(ctx, o.chunksSubject(id))
}

// all returns the IDs of the objects that have any content, whole or not.
func (o *objects) all(ctx context.Context) ([]string, error) {
	var info *jetstream.StreamInfo
	err := o.retry(ctx, func(ctx context.Context) error {
		found, err := o.js.Stream(ctx, o.config.Name)
		if err != nil {
			return err
		}
		info, err = found.Info(ctx, jetstream.WithSubjectFilter(o.chunksSubject(">")))
		return err
	})
	if err != nil {
		return nil, err
	}
	var ids []string
	for subject := range info.State.Subjects {
		ids = append(ids, strings.TrimPrefix(subject, o.chunksSubject("")))
	}
	return ids, nil
}
