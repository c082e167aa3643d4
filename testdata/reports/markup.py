# case: read_html
# value: [{'region': ['North', 'North'], 'units': [1200, 7], 'note': ['a < b ✓', '📈']}]
import io
import pandas as pd

page = """<p>Sales<table><tr><th>region<th>units<th>note
<tr><td rowspan=2>North<td>1,200<td>a < b &check;<tr><td>7<td>📈</table>"""
[table.to_dict("list") for table in pd.read_html(io.StringIO(page))]

# case: to_xml and read_xml, by way of a file and a stylesheet
# value: {'twice': [3.0, 8.0]}
import io
import pandas as pd

stylesheet = """<x:stylesheet version="1.0" xmlns:x="http://www.w3.org/1999/XSL/Transform">
<x:template match="/data"><data><x:for-each select="row"><x:sort select="n" data-type="number"/>
<row><twice><x:value-of select="n * 2"/></twice></row></x:for-each></data></x:template>
</x:stylesheet>"""
pd.DataFrame({"n": [4, 1.5]}).to_xml("/tmp/rows.xml")
pd.read_xml("/tmp/rows.xml", stylesheet=io.StringIO(stylesheet)).astype(float).to_dict("list")

# case: files by name, plain and compressed
# value: ['a', 'a', ['b', 'a']]
from lxml import etree

tree = etree.ElementTree(etree.fromstring("<a><b/></a>"))
tree.write("/tmp/plain.xml")
tree.write("/tmp/small.xml.gz", compression=6)
for _ in range(2000):  # A descriptor that leaked would end this.
    tags = [etree.parse(f"/tmp/{name}").getroot().tag for name in ("plain.xml", "small.xml.gz")]
[*tags, [element.tag for _, element in etree.iterparse("/tmp/plain.xml")]]

# case: a schema, and objectify
# stdout: "False Element 'n': '5000000000' is not a valid value of the atomic type 'xs:int'.\n"
# value: 5000000001
from lxml import etree, objectify

schema = etree.XMLSchema(
    etree.XML("""<schema xmlns="http://www.w3.org/2001/XMLSchema"><element name="n" type="int"/></schema>""")
)
print(schema.validate(etree.XML("<n>5000000000</n>")), schema.error_log[0].message)
objectify.fromstring("<a><n>5000000000</n></a>").n + 1

# case: HTML that names no encoding is Latin-1
# value: '“é”'
import lxml.html

lxml.html.fromstring("<p>“é”</p>".encode()).text.encode("latin-1").decode()

# case: malformed XML
# status: failed
# message: Opening and ending tag mismatch: b line 1 and a
from lxml import etree

etree.fromstring("<a><b></a>")

# case: encodings, in documents longer than the parser's buffers
from lxml import etree

samples = {
    "GB18030": "汉字€\u0080ä\u1e3e\u2e82\u4dae\uffe6𠀀",
    "GBK": "汉字镕",
    "Big5": "漢字",
    "Shift_JIS": "日本語ｶﾅ",
    "EUC-JP": "日本語",
    "ISO-2022-JP": "日本語 abc",
    "EUC-KR": "한국어",
    "KOI8-R": "Привет",
    "windows-1251": "Привет",
    "ISO-8859-15": "€œ",
    "ISO8859-15": "€œ",
    "UTF-16": "é📈",
    "UTF-32LE": "é📈",
}
for encoding, sample in samples.items():
    text = (sample + "x") * 9000
    document = f'<?xml version="1.0" encoding="{encoding}"?><a>{text}</a>'.encode(encoding)
    root = etree.fromstring(document)
    assert root.text == text, encoding
    assert text in etree.tostring(root, encoding=encoding).decode(encoding), encoding

    parser = etree.XMLParser()
    for start in range(0, len(document), 1001):
        parser.feed(document[start : start + 1001])
    assert parser.close().text == text, encoding

# case: a character that the encoding lacks becomes a reference
# value: b'<a>\xcf&#27721;\xff</a>'
from lxml import etree

etree.tostring(etree.XML("<a>П汉я</a>"), encoding="windows-1251", xml_declaration=False)
