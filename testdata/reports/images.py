# case: drawing, filtering and saving
# files: a.gif a.jpg a.pdf a.png a.tiff progressive.jpg
# content: PNG RGB (96, 64)
# content: JPEG RGB (96, 64)
# displays: ""
from PIL import Image, ImageDraw, ImageFilter

image = Image.effect_mandelbrot((192, 128), (-2, -1, 1, 1), 50).convert("RGB")
draw = ImageDraw.Draw(image)
draw.ellipse((20, 20, 120, 100), fill="tomato", outline="navy", width=5)
draw.polygon([(150, 10), (190, 120), (100, 90)], fill=(0, 200, 90))
image = image.filter(ImageFilter.GaussianBlur(1.5)).rotate(10, Image.BICUBIC)
image.thumbnail((96, 96), Image.LANCZOS)
for name in ("a.gif", "a.jpg", "a.pdf", "a.png", "a.tiff"):
    image.save(name)
image.save("progressive.jpg", progressive=True, optimize=True, quality=90)

# case: to numpy and back
# value: ((2, 3, 3), (15, 16, 17))
import numpy as np
from PIL import Image

image = Image.fromarray(np.arange(18, dtype="uint8").reshape(2, 3, 3))
np.asarray(image).shape, image.getpixel((2, 1))

# case: fonts are found by name
# value: ['DejaVu Sans', 'WenQuanYi Micro Hei', 'Aileron']
from PIL import Image, ImageDraw, ImageFont

fonts = [
    ImageFont.truetype("/usr/share/fonts/truetype/dejavu/DejaVuSans-Bold.ttf", 20),
    ImageFont.truetype("wqy-microhei.ttc", 20),
    ImageFont.load_default(20),
]
for font in fonts:
    image = Image.new("L", (200, 40))
    ImageDraw.Draw(image).text((5, 5), "AVATAR 销售", fill=255, font=font)
    print(image.getbbox(), font.getlength("AVATAR 销售"))
[font.getname()[0] for font in fonts]

# case: a damaged JPEG is an ordinary error
# stdout: "broken data stream when reading image file\n"
# value: (128, 128, 128)
import io
from PIL import Image

file = io.BytesIO()
Image.new("RGB", (32, 32), "grey").save(file, "JPEG")
good = file.getvalue()
try:
    Image.open(io.BytesIO(good.replace(b"\xff\xc4\x00\x1f\x00", b"\xff\xc4\x00\x1f\x7f"))).load()
except OSError as error:
    print(error)
Image.open(io.BytesIO(good)).getpixel((0, 0))

# case: an image is shown by show, and as the last expression
# displays: image/png image/jpeg
from PIL import Image

Image.new("RGB", (4, 4), "red").show()
Image.new("CMYK", (4, 4))
