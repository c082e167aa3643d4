# Each of these fails with its message if there is no container, and otherwise succeeds in one.

# case: saving WebP
# message: WebP needs mayfly's gvisor engine
from PIL import Image

Image.new("RGB", (4, 4)).save("a.webp")

# case: opening WebP
# message: WebP needs mayfly's gvisor engine
import base64, io
from PIL import Image

Image.open(io.BytesIO(base64.b64decode("UklGRhoAAABXRUJQVlA4TA0AAAAvAAAAEAcQERGIiP4HAA=="))).load()

# case: AVIF
# message: AVIF needs mayfly's gvisor engine
from PIL import Image

Image.new("RGB", (4, 4)).save("a.avif")

# case: JPEG 2000
# message: JPEG 2000 needs mayfly's gvisor engine
from PIL import Image

Image.new("RGB", (4, 4)).save("a.jp2")

# case: compressed TIFF
# message: Compressed TIFF needs mayfly's gvisor engine
from PIL import Image

Image.new("RGB", (4, 4)).save("a.tiff", compression="tiff_lzw")

# case: a PDF in black and white, which is not made lossy instead
# message: Compressed TIFF needs mayfly's gvisor engine
from PIL import Image

Image.new("1", (4, 4)).save("a.pdf")

# case: colour management
# message: ImageCms needs mayfly's gvisor engine
from PIL import ImageCms

ImageCms.createProfile("sRGB")
