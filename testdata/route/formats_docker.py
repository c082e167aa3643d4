# What Pillow and lxml have only in a container moves the code there.

# case: saving WebP
# engine: gvisor
# escalated: true
from PIL import Image

Image.new("RGB", (4, 4)).save("a.webp")

# case: opening WebP
# engine: gvisor
# escalated: true
import base64, io
from PIL import Image

Image.open(io.BytesIO(base64.b64decode("UklGRhoAAABXRUJQVlA4TA0AAAAvAAAAEAcQERGIiP4HAA=="))).load()

# case: AVIF
# engine: gvisor
# escalated: true
from PIL import Image

Image.new("RGB", (4, 4)).save("a.avif")

# case: JPEG 2000
# engine: gvisor
# escalated: true
from PIL import Image

Image.new("RGB", (4, 4)).save("a.jp2")

# case: compressed TIFF
# engine: gvisor
# escalated: true
from PIL import Image

Image.new("RGB", (4, 4)).save("a.tiff", compression="tiff_lzw")

# case: a PDF in black and white, which is not made lossy instead
# engine: gvisor
# escalated: true
from PIL import Image

Image.new("1", (4, 4)).save("a.pdf")

# case: colour management
# engine: gvisor
# escalated: true
from PIL import ImageCms

ImageCms.createProfile("sRGB")

# case: code that asks gets the container's answer
# reason: the code uses a part of a library that the data runtime lacks
# value: True
from PIL import features

features.check("webp")

# case: trying every format on a file that is no image moves nothing
# engine: wasm
# status: failed
# message: cannot identify image file
import io
from PIL import Image, ImageCms

Image.open(io.BytesIO(b"region,units"))

# case: a character that Python and libiconv map differently
# escalated: true
# value: 'ḿ'
from lxml import etree

etree.fromstring(b"<a>\xa8\xbc</a>", etree.XMLParser(encoding="GB18030")).text

# case: a character that only libiconv knows
# escalated: true
# value: '€'
from lxml import etree

etree.fromstring(b"<a>\x80</a>", etree.XMLParser(encoding="CP936")).text
