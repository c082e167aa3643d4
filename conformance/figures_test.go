//go:build conformance && data

package conformance

import (
	"bytes"
	"fmt"
	"image"
	"image/draw"
	"image/png"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
)

// colorTolerance is how far, out of 255, any channel of any pixel may differ between the engines. The last digits of a
// fitted line change how its edge is smoothed.
const colorTolerance = 4

// A figure is what testdata/figures.py says of one problem.
type figure struct {
	Error   string // It is empty if the problem's own check passed.
	Artists []string
	PNG     []byte
}

// Each problem has a sandbox of its own in wasm, which it may leave for a container. Containers are slow to start, so
// there a batch shares one.
func TestDataDS1000Figures(t *testing.T) {
	const batchSize = 31
	problems := slices.DeleteFunc(readDS1000(t), func(p ds1000Problem) bool {
		return p.Metadata.Library != "Matplotlib"
	})
	config := dataConfig()
	config.GVisor.Host = testenv.Docker(t)
	config.Limits.Timeout = 30 * time.Minute
	sandbox := newSandbox(t, config)
	known := readExpectedFailures("ds1000_failures.txt")

	var mutex sync.Mutex // It guards known and counts.
	counts := map[string]int{}
	t.Cleanup(func() {
		known.checkAllFailed(t)
		t.Log(counts)
	})

	for batch := range slices.Chunk(problems, batchSize) {
		t.Run(strconv.Itoa(batch[0].Metadata.ID), func(t *testing.T) {
			t.Parallel()
			native, _ := drawFigures(t, sandbox, mayfly.EngineGVisor, batch)
			for i, p := range batch {
				routed, engine := drawFigures(t, sandbox, mayfly.EngineAuto, batch[i:i+1])
				got := routed[0]
				distance, err := compareFigures(got, native[i])
				if err != nil {
					t.Errorf("%d: %v", p.Metadata.ID, err)
				}

				mutex.Lock()
				counts["end in "+engine]++
				counts[verdict(got, distance, err)]++
				if got.Error != "" && !known.covers(strconv.Itoa(p.Metadata.ID)) {
					t.Errorf("%d fails its own check: %s", p.Metadata.ID, got.Error)
				}
				mutex.Unlock()
			}
		})
	}
}

// drawFigures also returns the engine on which the problems ended.
func drawFigures(t *testing.T, sandbox *mayfly.Sandbox, engine string, problems []ds1000Problem) ([]figure, string) {
	request := mayfly.Request{Code: readFile("testdata/figures.py"), Stdin: toJSON(problems), Engine: engine}
	result := must(sandbox.Run(t.Context(), request))
	figures := decodeValue[[]figure](t, result)
	if len(figures) != len(problems) {
		t.Fatalf("%s has %d figures for %d problems", result.Engine, len(figures), len(problems))
	}
	return figures, result.Engine
}

// compareFigures returns the distance between the pictures, or an error if the figures are not alike.
func compareFigures(got, native figure) (int, error) {
	if got.Error != native.Error {
		return 0, fmt.Errorf("wasm raises %q, and gvisor %q", got.Error, native.Error)
	}
	if len(got.Artists) != len(native.Artists) {
		return 0, fmt.Errorf("wasm has %d artists, and gvisor %d", len(got.Artists), len(native.Artists))
	}
	if len(got.Artists) == 0 && got.Error != "" {
		return 0, nil
	}
	for i, artist := range got.Artists {
		if where := difference(artist, native.Artists[i]); where != "" {
			return 0, fmt.Errorf("in %.60s: %s", artist, where)
		}
	}
	distance := pictureDistance(got.PNG, native.PNG)
	if distance > colorTolerance {
		return 0, fmt.Errorf("the pictures differ by up to %d of 255", distance)
	}
	return distance, nil
}

// verdict returns the words under which a problem is counted.
func verdict(got figure, distance int, mismatch error) string {
	switch {
	case mismatch != nil:
		return "differ"
	case len(got.Artists) == 0:
		return "raise the same error, and save no figure"
	case distance > 0:
		return "have the same data, and nearly the same pixels"
	}
	return "have the same data and pixels"
}

// pictureDistance returns the largest difference in any channel of any pixel, or 255 if the sizes differ.
func pictureDistance(firstPNG, secondPNG []byte) int {
	first := decodePixels(firstPNG)
	second := decodePixels(secondPNG)
	if first.Rect != second.Rect {
		return 255
	}
	distance := 0
	for i, level := range first.Pix {
		change := int(level) - int(second.Pix[i])
		distance = max(distance, change, -change)
	}
	return distance
}

func decodePixels(file []byte) *image.NRGBA {
	picture := must(png.Decode(bytes.NewReader(file)))
	pixels := image.NewNRGBA(picture.Bounds())
	draw.Draw(pixels, pixels.Rect, picture, image.Point{}, draw.Src)
	return pixels
}
