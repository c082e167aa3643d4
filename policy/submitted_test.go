package policy_test

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestWhatTheCodeSpellsOutStays(t *testing.T) {
	for _, c := range []struct{ code, text string }{
		{code: `{}['/checkout/step2']`, text: `KeyError: '/checkout/step2'`},
		{code: `int('SKU=A17')`, text: `ValueError: invalid literal for int() with base 10: 'SKU=A17'`},
		{code: `int('SKU=A17')`, text: frame + "    int('SKU=A17')\n    ~~~^^^^^^^^^^^\n"},
		{code: `check("SKU=A17")`, text: `unknown item (SKU=A17), or SKU=A17.`},
		{code: `run("NOTE='two words'")`, text: `cannot set NOTE='two words'`},
		{code: `parse("PAGE=/cart/items")`, text: `bad line: PAGE=/cart/items`},
		{code: `open("/mnt/data/a b.csv")`, text: `No such file or directory: '/mnt/data/a b.csv'`},
		{code: `open("/tmp/out/a.png")`, text: `cannot write to /tmp/out/a.png.`},
		{code: `os.makedirs("/reports/2024/may")`, text: `Read-only file system: '/reports'`},
		{code: `open(r"C:\Users\me\a.csv")`, text: `No such file or directory: 'C:\\Users\\me\\a.csv'`},
		{code: `open("C:\\Users\\me\\a.csv")`, text: `cannot read C:\Users\me\a.csv`},
		{code: `open("~/données/é.csv")`, text: `No such file or directory: '~/données/é.csv'`},
	} {
		if got := sanitizer.ForCode("import os", c.code).Text(c.text); got != c.text {
			t.Errorf("for %s, %q\nbecame %q", c.code, c.text, got)
		}
		if sanitizer.Text(c.text) == c.text {
			t.Errorf("%q stays without the code too", c.text)
		}
	}
}

func TestTheCodeUncoversNothingElse(t *testing.T) {
	for _, c := range []struct{ code, text, want string }{
		{
			code: `{}['/checkout/step2']`,
			text: `'/checkout/step2' is not in /home/app/routes.py`,
			want: `'/checkout/step2' is not in <path>`,
		},
		{
			code: `os.listdir("/home")`,
			text: `cannot read '/home/app'`,
			want: `cannot read '<path>'`,
		},
		{
			code: `print("DB_HOST=" + os.environ["DB_HOST"], "SKU=A1")`,
			text: `DB_HOST=db.internal SKU=A17 DB_HOST=...`,
			want: `DB_HOST=<redacted> SKU=<redacted> DB_HOST=<redacted>`,
		},
		{
			code: `connect("DB_PASSWORD=hush URL=x?token=hush")`,
			text: `DB_PASSWORD=hush URL=x?token=hush`,
			want: `DB_PASSWORD=<redacted> URL=<redacted>`,
		},
		{
			code: `get("/a/s3cr3t-value", "ID=s3cr3t-value")`,
			text: `'/a/s3cr3t-value' ID=s3cr3t-value`,
			want: `'<path>' ID=<redacted>`,
		},
		{
			code: `get("GH=ghp_` + filler + `")`,
			text: `GH=ghp_` + filler,
			want: `GH=<redacted>`,
		},
	} {
		if got := sanitizer.ForCode(c.code).Text(c.text); got != c.want {
			t.Errorf("for %s, %q\n got %q\nwant %q", c.code, c.text, got, c.want)
		}
	}
}

func TestPropertiesHoldForAnyCode(t *testing.T) {
	pieces := strings.Fields(`/ /etc /mnt/data/ ' " \ = : , KEY password <redacted> s3cr3t- value a C:\ ~`)
	pieces = append(pieces, " ", "    ", "\n", frame)
	parts := rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 12)

	rapid.Check(t, func(t *rapid.T) {
		code := strings.Join(parts.Draw(t, "code"), "")
		text := strings.Join(parts.Draw(t, "before"), "") + code + strings.Join(parts.Draw(t, "after"), "")
		checkPropertiesOf(t, sanitizer.ForCode(code), text, rapid.IntRange(1, 9).Draw(t, "size"))
	})
}
