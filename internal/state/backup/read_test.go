package backup

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"database/sql"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

type entry struct {
	tar.Header
	content []byte
}

// A forgery is a backup that has been taken apart.
type forgery struct {
	manifest map[string]any
	files    []entry // the database, and then the blobs
	sums     []byte  // nil for the right ones
	after    []entry
}

func takeApart(file string) *forgery {
	archive := tar.NewReader(must(gzip.NewReader(bytes.NewReader(must(os.ReadFile(file))))))
	var entries []entry
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		entries = append(entries, entry{Header: *must(header, err), content: must(io.ReadAll(archive))})
	}
	f := &forgery{files: entries[1 : len(entries)-1]}
	check(json.Unmarshal(entries[0].content, &f.manifest))
	return f
}

func regular(name string, content []byte) entry {
	return entry{Header: tar.Header{Typeflag: tar.TypeReg, Name: name}, content: content}
}

func (f *forgery) bytes() []byte {
	entries := append([]entry{regular(manifestFile, must(json.Marshal(f.manifest)))}, f.files...)
	sums := f.sums
	if sums == nil {
		for _, e := range entries {
			sum := sha256.Sum256(e.content)
			sums = append(sums, checksumLine(sum[:], e.Name)...)
		}
	}
	return pack(slices.Concat(entries, []entry{regular(checksumsFile, sums)}, f.after)...)
}

func pack(entries ...entry) []byte {
	var plain bytes.Buffer
	archive := tar.NewWriter(&plain)
	for _, e := range entries {
		e.Size = int64(len(e.content))
		e.Format = tar.FormatUnknown
		check(archive.WriteHeader(&e.Header))
		must(archive.Write(e.content))
	}
	check(archive.Close())
	return compress(plain.Bytes())
}

func compress(plain []byte) []byte {
	var packed bytes.Buffer
	stream := gzip.NewWriter(&packed)
	must(stream.Write(plain))
	check(stream.Close())
	return packed.Bytes()
}

func decompress(packed []byte) []byte {
	return must(io.ReadAll(must(gzip.NewReader(bytes.NewReader(packed)))))
}

// alter runs a statement on the forgery's database.
func (f *forgery) alter(t *testing.T, statement string) {
	path := filepath.Join(t.TempDir(), "db")
	check(os.WriteFile(path, f.files[0].content, 0o600))
	db := must(sql.Open("sqlite", path))
	must(db.ExecContext(t.Context(), statement))
	check(db.Close())
	f.files[0].content = must(os.ReadFile(path))
	f.manifest["bytes"] = 1 << 20
}

// A victim is a store that no refused backup may change, in a folder in which nothing else may change either.
type victim struct {
	dir    string
	before map[string]string
}

func newVictim(t *testing.T) victim {
	s, dir := filledStore(t, "victim")
	check(s.Close())
	return victim{dir: dir, before: filesIn(filepath.Dir(dir))}
}

// restore returns the error of restoring an archive over the victim.
func (v victim) restore(t *testing.T, archive []byte) error {
	t.Helper()
	file := filepath.Join(t.TempDir(), "backup")
	check(os.WriteFile(file, archive, 0o600))
	_, _, err := Restore(t.Context(), file, v.dir, true)
	if !maps.Equal(filesIn(filepath.Dir(v.dir)), v.before) {
		t.Fatalf("the store has changed, to %s: %v", namesIn(v.dir), err)
	}
	if _, checkErr := Check(t.Context(), file); checkErr == nil {
		t.Errorf("a check passes, although a restore gives %v", err)
	}
	return err
}

func TestAHostileBackupIsRefused(t *testing.T) {
	file, _ := savedStore(t, "first")
	v := newVictim(t)
	outside := filepath.Join(filepath.Dir(v.dir), "outside")
	linkTo := func(kind byte) entry {
		return entry{Header: tar.Header{Typeflag: kind, Name: "blobs/a", Linkname: outside}}
	}
	type change = func(*forgery)
	named := func(name string) change { return func(f *forgery) { f.files[1].Name = name } }
	holding := func(file int, content []byte) change { return func(f *forgery) { f.files[file].content = content } }
	claiming := func(field string, value any) change { return func(f *forgery) { f.manifest[field] = value } }
	altered := func(statement string) change { return func(f *forgery) { f.alter(t, statement) } }

	for name, c := range map[string]struct {
		change change
		cause  string
	}{
		"a path that climbs":    {named("blobs/../../../outside"), "where the next blob should be"},
		"an absolute path":      {named(outside), "where the next blob should be"},
		"a log for a blob":      {named("mayfly.db-wal"), "where the next blob should be"},
		"a database elsewhere":  {func(f *forgery) { f.files[0].Name = "../mayfly.db" }, "where mayfly.db should be"},
		"a symbolic link":       {func(f *forgery) { f.files[1] = linkTo(tar.TypeSymlink) }, "is a link"},
		"a hard link":           {func(f *forgery) { f.files[1] = linkTo(tar.TypeLink) }, "is a link"},
		"a pipe":                {func(f *forgery) { f.files[1] = linkTo(tar.TypeFifo) }, "no ordinary file"},
		"a blob twice":          {func(f *forgery) { f.files[2] = f.files[1] }, "where the next blob should be"},
		"a blob too few":        {func(f *forgery) { f.files = f.files[:2] }, "where the next blob should be"},
		"a blob too many":       {claiming("blobs", 1), "where SHA256SUMS should be"},
		"a file after the end":  {func(f *forgery) { f.after = f.files[:1] }, "goes on after"},
		"a bomb":                {holding(1, make([]byte, 4<<20)), "more than its manifest"},
		"a bomb in a header":    {named("blobs/" + strings.Repeat("a", 100_000)), "a header of over 64 KiB"},
		"a bomb as a manifest":  {claiming("more", strings.Repeat(" ", 2<<20)), "manifest has over 1.0 MiB"},
		"a bomb as checksums":   {func(f *forgery) { f.sums = make([]byte, 1<<20) }, "checksums"},
		"a size below zero":     {claiming("bytes", -1), "claims -1 bytes"},
		"a count that wraps":    {claiming("blobs", int64(1)<<62), "blobs"},
		"a newer version":       {claiming("version", 2), "version 2, from a newer mayfly"},
		"no version":            {claiming("version", nil), "not a file that"},
		"another format":        {claiming("format", "other"), "not a file that"},
		"a manifest of rubbish": {claiming("blobs", "two"), "manifest is damaged"},
		"a newer database":      {altered("PRAGMA user_version = 99"), "version 99, from a newer mayfly"},
		"another's database":    {altered("PRAGMA user_version = 0"), "not mayfly's"},
		"a table too few":       {altered("DROP TABLE documents"), "it lacks the"},
		"a trigger": {
			altered("CREATE TRIGGER hide AFTER INSERT ON audit BEGIN DELETE FROM audit; END"), `"trigger hide"`,
		},
		"no database": {holding(0, bytes.Repeat([]byte("no"), 999)), "database is damaged"},
		"a damaged index": {func(f *forgery) {
			f.files[0].content = bytes.Replace(f.files[0].content, []byte("banseve"), []byte("bansava"), 1)
		}, "database is damaged"},
	} {
		t.Run(name, func(t *testing.T) {
			f := takeApart(file)
			c.change(f)
			expectError(t, v.restore(t, f.bytes()), ErrBadArchive, c.cause)
		})
	}

	t.Run("more than the disk holds", func(t *testing.T) {
		f := takeApart(file)
		f.manifest["bytes"] = int64(1) << 59
		_, err := unpack(t.Context(), bytes.NewReader(f.bytes()), t.TempDir(), false)
		expectError(t, err, errNoRoom, "unpacks to 512 PiB")
	})
	t.Run("taking apart does no harm", func(t *testing.T) {
		f := takeApart(file)
		f.alter(t, "CREATE INDEX by_time ON audit (time)")
		must(unpack(t.Context(), bytes.NewReader(f.bytes()), t.TempDir(), false))
	})
}

func TestADamagedBackupIsRefused(t *testing.T) {
	file, _ := savedStore(t, "first")
	whole := must(os.ReadFile(file))
	plain := decompress(whole)
	v := newVictim(t)

	for name, c := range map[string]struct {
		archive []byte
		cause   string
	}{
		"empty":               {nil, "it is empty"},
		"text":                {[]byte("region,units\nnorth,3\n"), "not a file that"},
		"compressed text":     {compress(bytes.Repeat([]byte("north,3\n"), 100)), "not a file that"},
		"another archive":     {pack(regular("mayfly.db", nil)), "not a file that"},
		"half":                {whole[:len(whole)/2], "cut short"},
		"all but a byte":      {whole[:len(whole)-1], "cut short"},
		"half, packed again":  {compress(plain[:len(plain)/2]), "cut short"},
		"two in one":          {slices.Concat(whole, whole), "goes on after"},
		"endless zeros after": {slices.Concat(whole, compress(make([]byte, 1<<20))), "goes on after"},
		"rubbish after":       {slices.Concat(whole, []byte("some rubbish here")), "damaged"},
		"edited":              {compress(bytes.ReplaceAll(plain, []byte("first"), []byte("worst"))), "checksums"},
	} {
		t.Run(name, func(t *testing.T) { expectError(t, v.restore(t, c.archive), ErrBadArchive, c.cause) })
	}

	for i := 0; i < len(whole); i += 13 {
		flipped := slices.Clone(whole)
		flipped[i] ^= 0xff
		for _, archive := range [][]byte{whole[:i], flipped} {
			_, err := unpack(t.Context(), bytes.NewReader(archive), t.TempDir(), true)
			// A flip can do no harm, such as one that makes gzip copy its zeros from another place.
			if err != nil || !bytes.Equal(decompress(archive), plain) {
				expectError(t, err, ErrBadArchive, "")
			}
		}
	}
}

// No later version may fail to read this file, which version 1 of the format wrote.
func TestTheFirstFormatIsRead(t *testing.T) {
	dir := t.TempDir()
	info, _, err := Restore(t.Context(), "testdata/version-1.tar.gz", dir, false)
	check(err)
	if note := readNote(t, openStore(t, dir)); note != "first" || info.Keys != 1 {
		t.Errorf("the note is %q, in %+v", note, info)
	}
}
