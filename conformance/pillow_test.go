//go:build conformance && data

package conformance

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// These leave out the formats that only the container has, and what needs a screen, another program or Arrow.
var pillowSuites = []suite{
	{"test_image.py", "test_image_*.py", "test_000_sanity.py"},
	{
		"test_file_png.py", "test_file_apng.py", "test_file_jpeg.py", "test_file_mpo.py", "test_file_gif.py",
		"test_file_pdf.py", "test_file_tiff*.py", "test_pdfparser.py", "test_imagefile.py", "test_imagesequence.py",
	},
	{
		"test_file_[bcdfiqsx]*.py", "test_file_m[cis]*.py", "test_file_g[bdr]*.py", "test_file_gimp*.py",
		"test_file_p[acips]*.py", "test_file_t[ag]*.py", "test_bmp_reference.py", "test_decompression_bomb.py",
		"test_sgi_crash.py",
	},
	{
		"test_imagedraw*.py", "test_imagefont.py", "test_imagefontpil.py", "test_imagetext.py", "test_font_[bcp]*.py",
		"test_imagec[ho]*.py", "test_image[emop]*.py", "test_imagestat.py", "test_box_blur.py", "test_color_lut.py",
		"test_core_resources.py", "test_format_hsv.py", "test_lib_pack.py", "test_mode_i16.py", "test_numpy.py",
		"test_pickle.py",
	},
}

func TestDataPillow(t *testing.T) {
	source := os.DirFS(filepath.Join(*pythonDir, "src", "pillow"))
	tests := readInputs(source, func(name string) bool { return strings.HasPrefix(name, "Tests/") })
	runSuitesFrom(t, source, "Tests", "pillow", pillowSuites, tests...)
}
