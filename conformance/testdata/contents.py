"""Opens every input with the native library for its kind, and gives its content as lines of text.

Pictures are compared by their pixels, since each build of zlib packs them in its own way.
"""

import hashlib
import io
import json
import pathlib

import docx
import openpyxl
import plotly.io
import pptx
import pypdf
from PIL import Image


def picture(file):
    image = Image.open(io.BytesIO(file) if isinstance(file, bytes) else file)
    pixels = hashlib.sha256(image.convert("RGBA").tobytes()).hexdigest()
    return f"picture {image.format} {image.mode} {image.size} {pixels}"


def workbook(path):
    for sheet in openpyxl.load_workbook(path):
        for row in sheet.iter_rows():
            for cell in row:
                bold = "bold" if cell.font.b else ""
                fill = cell.fill.fgColor.rgb[2:] if cell.fill.fill_type else ""
                number_format = cell.number_format.replace("General", "")
                look = " ".join(filter(None, [bold, fill, number_format]))
                yield f"{sheet.title}!{cell.coordinate} {cell.value!r} {look}"
        for name, column in sheet.column_dimensions.items():
            yield f"{sheet.title}!{name} is {column.width} wide"
        for chart in sheet._charts:
            yield f"{sheet.title} chart {type(chart).__name__} {[s.val.numRef.f for s in chart.series]}"
        for image in sheet._images:
            yield f"{sheet.title} {picture(image._data())}"


def document(path):
    opened = docx.Document(path)
    for paragraph in opened.sections[0].header.paragraphs + opened.paragraphs:
        yield f"{paragraph.style.name}: {paragraph.text} {[run.bold for run in paragraph.runs]}"
    for table in opened.tables:
        for row in table.rows:
            yield "row: " + " | ".join(cell.text for cell in row.cells)
    for part in opened.part.package.image_parts:
        yield picture(part.blob)
    yield opened.element.xml


def slides(path):
    for slide in pptx.Presentation(path).slides:
        for shape in slide.shapes:
            yield f"{shape.name} at {shape.left, shape.top, shape.width, shape.height}"
            if shape.has_text_frame:
                yield f"text: {shape.text}"
            elif shape.has_chart:
                for series in shape.chart.plots[0].series:
                    yield f"chart {list(shape.chart.plots[0].categories)} {series.name} {series.values}"
                yield from workbook(io.BytesIO(shape.chart.part.chart_workbook.xlsx_part.blob))
            else:
                yield picture(shape.image.blob)
        yield f"notes: {slide.notes_slide.notes_text_frame.text}"


def pdf(path):
    for page in pypdf.PdfReader(path, strict=True).pages:
        yield f"page turned by {page.rotation}, of {page.mediabox}"
        yield page.extract_text()
        for image in page.images:
            yield picture(image.data)
        yield page.get_contents().get_data().decode("latin-1")


def figure(path):
    yield json.dumps(json.loads(plotly.io.read_json(path).to_json()), ensure_ascii=False)


def page(path):
    yield hashlib.sha256(path.read_bytes()).hexdigest()


def image(path):
    yield picture(path)


READERS = {".xlsx": workbook, ".docx": document, ".pptx": slides, ".pdf": pdf, ".json": figure, ".html": page}

{
    str(path): "\n".join(READERS.get(path.suffix, image)(path))
    for path in pathlib.Path().glob("*/*")
}
