package mcp

import (
	"bytes"
	"image"
	"image/jpeg"
	"image/png"
	"net/http"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/image/draw"

	"github.com/mayfly-sandbox/mayfly"
)

const (
	// maxImageBytes is within what the models' APIs take, once it is in base64.
	maxImageBytes = 3 << 20

	// maxImageSide is the most pixels that Claude takes among many images. Past it, every later turn fails too.
	maxImageSide = 2000

	// maxDecodedPixels bounds the host's work for one reply, since a tiny file can stand for a vast image. It is
	// enough for a figure of 20 by 15 inches at 300 dpi.
	maxDecodedPixels = 32 << 20

	// maxJPEGScans bounds that work too: the decoder goes over the whole image once for each scan. Encoders make ten.
	maxJPEGScans = 32

	jpegQuality = 90
)

// imagesOf returns the figures that were shown or, if none were, those that were saved. It also reports whether those
// are all of them.
func imagesOf(result *mayfly.Result, limit int) (images []sdk.Content, all bool) {
	g := gallery{limit: limit, pixelsLeft: maxDecodedPixels}
	for _, display := range result.Displays {
		g.add(display.Data)
	}
	if len(g.images) == 0 {
		for _, file := range result.Files {
			g.add(file.Data)
		}
	}
	return g.images, !g.incomplete
}

// A gallery collects the images of one reply.
type gallery struct {
	limit      int
	pixelsLeft int64

	images     []sdk.Content
	incomplete bool
}

// add takes the data if it is an image. It goes by the bytes, because a model's API refuses a whole conversation over
// a false type.
func (g *gallery) add(data []byte) {
	kind := http.DetectContentType(data)
	if kind != "image/png" && kind != "image/jpeg" {
		return
	}
	if len(g.images) == g.limit {
		g.incomplete = true
		return
	}
	data, ok := g.withinSide(data)
	if !ok || len(data) > maxImageBytes {
		g.incomplete = true
		return
	}
	g.images = append(g.images, &sdk.ImageContent{MIMEType: kind, Data: data})
}

// withinSide returns the image in its own format, scaled down if it has a side that is too long. One that gives no
// size is returned as it is.
func (g *gallery) withinSide(data []byte) (within []byte, ok bool) {
	header, format, err := image.DecodeConfig(bytes.NewReader(data))
	if err != nil || max(header.Width, header.Height) <= maxImageSide {
		return data, true
	}
	pixels := int64(header.Width) * int64(header.Height)
	if pixels > g.pixelsLeft {
		return nil, false
	}
	const startOfScan = "\xff\xda"
	if format == "jpeg" && bytes.Count(data, []byte(startOfScan)) > maxJPEGScans {
		return nil, false
	}
	g.pixelsLeft -= pixels

	picture, _, err := image.Decode(bytes.NewReader(data))
	if err != nil {
		return nil, false
	}
	var encoded bytes.Buffer
	if format == "jpeg" {
		err = jpeg.Encode(&encoded, scaleDown(picture), &jpeg.Options{Quality: jpegQuality})
	} else {
		err = png.Encode(&encoded, scaleDown(picture))
	}
	return encoded.Bytes(), err == nil
}

// scaleDown goes in steps of at most a half, so that every pixel counts and thin lines survive. The scalers that do
// so in one step need many times the image's memory.
func scaleDown(picture image.Image) image.Image {
	for {
		size := picture.Bounds().Size()
		longest := max(size.X, size.Y)
		if longest <= maxImageSide {
			return picture
		}
		side := max(maxImageSide, longest/2)
		smaller := image.NewRGBA(image.Rect(0, 0, max(1, size.X*side/longest), max(1, size.Y*side/longest)))
		draw.ApproxBiLinear.Scale(smaller, smaller.Bounds(), picture, picture.Bounds(), draw.Src, nil)
		picture = smaller
	}
}
