package mcp

import (
	"bytes"
	"image"
	"image/color"
	"image/jpeg"
	"image/png"
	"slices"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mayfly-sandbox/mayfly"
)

func pngOf(picture image.Image) []byte {
	var encoded bytes.Buffer
	check(png.Encode(&encoded, picture))
	return encoded.Bytes()
}

func jpegOf(picture image.Image) []byte {
	var encoded bytes.Buffer
	check(jpeg.Encode(&encoded, picture, nil))
	return encoded.Bytes()
}

func black(width, height int) *image.Gray { return image.NewGray(image.Rect(0, 0, width, height)) }

func showing(figures ...[]byte) *mayfly.Result {
	result := &mayfly.Result{}
	for _, data := range figures {
		result.Displays = append(result.Displays, mayfly.Display{MIME: "image/png", Data: data})
	}
	return result
}

func decode(content sdk.Content) (picture image.Image, format string) {
	picture, format, err := image.Decode(bytes.NewReader(content.(*sdk.ImageContent).Data))
	check(err)
	return picture, format
}

func TestImagesAreWithinTheLongestSide(t *testing.T) {
	cases := []struct {
		data   []byte
		format string
		want   image.Point
	}{
		{data: pngOf(black(2000, 10)), format: "png", want: image.Pt(2000, 10)},
		{data: pngOf(black(3000, 300)), format: "png", want: image.Pt(2000, 200)},
		{data: pngOf(black(1, 9000)), format: "png", want: image.Pt(1, 2000)},
		{data: jpegOf(black(40, 4000)), format: "jpeg", want: image.Pt(20, 2000)},
	}
	for _, c := range cases {
		images, all := imagesOf(showing(c.data), 4)
		if !all || len(images) != 1 {
			t.Fatalf("the one for %v is left out", c.want)
		}
		picture, format := decode(images[0])
		claimed := images[0].(*sdk.ImageContent).MIMEType
		if size := picture.Bounds().Size(); size != c.want || format != c.format || claimed != "image/"+format {
			t.Errorf("want %s of %v, got %s of %v as %s", c.format, c.want, format, size, claimed)
		}
	}
}

func TestAThinLineSurvivesScaling(t *testing.T) {
	for x := range 8 {
		large := black(16000, 8)
		for y := range 8 {
			large.SetGray(8000+x, y, color.Gray{Y: 255})
		}
		if brightness, _, _, _ := scaleDown(large).At(1000, 0).RGBA(); brightness == 0 {
			t.Errorf("the line at %d is gone", 8000+x)
		}
	}
}

func TestImagesThatWouldCostTooMuchAreLeftOut(t *testing.T) {
	wide := pngOf(black(3000, 10))
	photo := jpegOf(black(3000, 10))
	for name, data := range map[string][]byte{
		"too many pixels": pngOf(black(6000, 6000)),
		"too many scans":  slices.Concat(photo, bytes.Repeat([]byte("\xff\xda"), maxJPEGScans)),
		"cut short":       wide[:len(wide)-20],
	} {
		if images, all := imagesOf(showing(data), 4); all || len(images) > 0 {
			t.Errorf("%s: it is in the reply", name)
		}
	}

	g := gallery{limit: 4, pixelsLeft: 50_000}
	g.add(wide)
	g.add(wide)
	if len(g.images) != 1 || !g.incomplete {
		t.Errorf("the images of a reply do not share its pixels: it has %d", len(g.images))
	}
}

func testLargeFigure(t *testing.T, sandbox *mayfly.Sandbox) {
	h := connect(t, sandbox, "test")
	large := string(pngOf(black(4000, 100)))
	h.write("given.bin", large)

	reply := h.run("figure.png", "import shutil; shutil.copy('given.bin', 'figure.png')")
	if picture, _ := decode(reply.Content[1]); picture.Bounds().Dx() != maxImageSide {
		t.Errorf("the model is shown %v", picture.Bounds())
	}
	if h.read("out/figure.png") != large {
		t.Error("the saved file is not what the code wrote")
	}
}
