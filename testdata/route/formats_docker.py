# What Pillow and lxml have only in a container moves the code there.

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

# case: plotly probes for scipy, and later needs it
# escalated: true
import numpy as np
from plotly.figure_factory import create_dendrogram

len(create_dendrogram(np.eye(3)).data)
