//go:build data

package mayfly_test

import (
	"testing"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
)

// sameAsNative runs code in the data runtime and in a container, and returns what both print.
func sameAsNative(t *testing.T, code string) string {
	t.Helper()
	sandbox := start(t, func(c *mayfly.Config) {
		c.GVisor.Host = testenv.Docker(t)
		c.Limits.Output = 1 << 20
	})
	inWasm := run(t, sandbox, mayfly.Request{Code: code, Engine: mayfly.EngineWasm}, mayfly.StatusSuccess)
	native := run(t, sandbox, mayfly.Request{Code: code, Engine: mayfly.EngineGVisor}, mayfly.StatusSuccess)
	if inWasm.Stdout != native.Stdout {
		t.Errorf("wasm prints\n%s\nand a container prints\n%s", inWasm.Stdout, native.Stdout)
	}
	return inWasm.Stdout
}

// Both engines could be wrong alike, so each answer is also held against the standard library's.
func TestDataTimeZonesAreThoseOfNativePython(t *testing.T) {
	const code = `import zoneinfo
import pandas as pd, pytz
from dateutil import tz

moments = pd.DatetimeIndex(
    ["1995-06-01 12:00", "2024-01-15 12:00", "2024-03-10 06:59", "2024-03-10 07:00", "2024-07-01 12:00"], tz="UTC"
)
for name in ["America/New_York", "Europe/Oslo", "Asia/Kolkata", "Australia/Lord_Howe"]:
    standard = zoneinfo.ZoneInfo(name)
    want = [moment.astimezone(standard).replace(tzinfo=None) for moment in moments.to_pydatetime()]
    for zone in [name, "dateutil/" + name, tz.gettz(name), pytz.timezone(name), standard]:
        local = moments.tz_convert(zone).tz_localize(None)
        assert list(local) == want, (zone, local)
        assert list(local.tz_localize(zone)) == list(moments), zone
        print(name, *(moment.tz_convert(zone).isoformat() for moment in moments))

for name in pytz.common_timezones:
    for moment in moments.to_pydatetime():
        want = moment.astimezone(zoneinfo.ZoneInfo(name)).utcoffset()
        assert moment.astimezone(tz.gettz(name)).utcoffset() == want, (name, moment)`
	contains(t, sameAsNative(t, code),
		"2024-03-10T01:59:00-05:00 2024-03-10T03:00:00-04:00 2024-07-01T08:00:00-04:00",
		"2024-01-15T23:00:00+11:00", "2024-07-01T22:30:00+10:30")
}

func TestDataPackagesHaveTheirDataFiles(t *testing.T) {
	const code = `import pandas as pd
import dateutil.zoneinfo

frame = pd.DataFrame({"price": [1.5, 2.25]})
style = frame.style.set_uuid("a").highlight_max().format(precision=1)
print(frame.to_latex(), style.to_html(), style.to_latex(), style.to_string())
print("Europe/Oslo" in dateutil.zoneinfo.get_zonefile_instance().zones)`
	contains(t, sameAsNative(t, code), `\begin{tabular}`, "background-color: yellow", "True")
}

// A file that a native package has and the runtime lacks must be of a kind that no code reads.
func TestDataPackagesLackNoFile(t *testing.T) {
	const code = `import importlib.util, pathlib

packages = """dateutil et_xmlfile jinja2 markupsafe mpmath numpy openpyxl
    pandas pytz sortedcontainers sympy tabulate yaml
    PIL charset_normalizer docx narwhals pptx pypdf xlrd xlsxwriter
    contourpy cycler fontTools kiwisolver matplotlib packaging pyparsing seaborn"""
tools = {"tests", "benchmarks", "f2py", "include", "_pyinstaller", "_examples", "npy-pkg-config", "pkgconfig"}
code = {".py", ".pyc", ".pyi", ".so", ".a", ".c", ".h", ".pxd", ".pyx", ".pxi", ".in", ".ipynb"}
for package in packages.split():
    top = pathlib.Path(importlib.util.find_spec(package).origin).parent
    for folder, folders, files in top.walk():
        folders[:] = sorted(set(folders) - tools - {"__pycache__"})
        data = sorted(name for name in files if pathlib.Path(name).suffix not in code)
        if data:
            print(folder.relative_to(top.parent), *data)`
	contains(t, sameAsNative(t, code), "pandas/io/formats/templates html.tpl")
}
