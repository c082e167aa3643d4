# What Pillow, lxml and openpyxl do at the edges of the data runtime, when there is no container.

# case: code that asks can do without
# value: False
from PIL import features

features.check("webp")

# case: openpyxl is given Pillow to add a picture
# reason: the code reached for PIL, which the data runtime has
# value: 1
import base64, io
from openpyxl.drawing.image import Image

Image(io.BytesIO(base64.b64decode("R0lGODlhAQABAAAAACwAAAAAAQABAAACAkQBADs="))).width

# case: openpyxl is given Pillow to keep the pictures of a workbook that it loads
# reason: the code reached for PIL, which the data runtime has
# value: 1
import base64
import openpyxl
from openpyxl.drawing.image import Image


class Dot(Image):
    width = height = 1
    format = "gif"

    def __init__(self):
        pass

    def _data(self):
        return base64.b64decode("R0lGODlhAQABAAAAACwAAAAAAQABAAACAkQBADs=")


book = openpyxl.Workbook()
book.active.add_image(Dot())
book.save("/tmp/a.xlsx")
len(openpyxl.load_workbook("/tmp/a.xlsx").active._images)

# case: bytes that are not of the encoding
# status: failed
# message: Invalid bytes in character encoding
from lxml import etree

etree.fromstring(b'<?xml version="1.0" encoding="GBK"?><a>\xba\xba\xff\xff</a>')

# case: an unknown encoding
# status: failed
# message: Unsupported encoding: base64
from lxml import etree

etree.fromstring(b'<?xml version="1.0" encoding="base64"?><a/>')

# case: a character that libiconv maps in another way is read as Python reads it
# value: '~'
from lxml import etree

etree.fromstring(b"<a>~</a>", etree.XMLParser(encoding="Shift_JIS")).text
