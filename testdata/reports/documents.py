# case: a Word document
# files: report.docx
# content: Heading 1: Sales 销售
# content: row: North | 1,200
# content: picture PNG RGB (40, 30)
# value: ['Sales 销售', 'Up by 12%', '']
import io
from docx import Document
from docx.shared import Inches
from PIL import Image

picture = io.BytesIO()
Image.linear_gradient("L").resize((40, 30)).convert("RGB").save(picture, "PNG")

document = Document()
document.add_heading("Sales 销售")
document.add_paragraph("Up by ", style="List Bullet").add_run("12%").bold = True
table = document.add_table(rows=1, cols=2, style="Light Grid Accent 1")
table.cell(0, 0).text = "North"
table.cell(0, 1).text = "1,200"
document.add_picture(picture, width=Inches(2))
document.sections[0].header.paragraphs[0].text = "Draft"
document.save("report.docx")
[paragraph.text for paragraph in Document("report.docx").paragraphs]

# case: slides
# files: deck.pptx
# content: text: Sales 销售
# content: chart ['North', 'South'] units (1.5, 5000000000.0)
# content: picture JPEG RGB (40, 30)
# content: notes: Speak slowly
# value: 3
import io
from PIL import Image
from pptx import Presentation
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.util import Inches

picture = io.BytesIO()
Image.radial_gradient("L").resize((40, 30)).convert("RGB").save(picture, "JPEG")
data = CategoryChartData()
data.categories = ["North", "South"]
data.add_series("units", [1.5, 5 * 10**9])

deck = Presentation()
slide = deck.slides.add_slide(deck.slide_layouts[5])
slide.shapes.title.text = "Sales 销售"
slide.shapes.add_chart(XL_CHART_TYPE.COLUMN_CLUSTERED, 0, Inches(2), Inches(5), Inches(4), data)
slide.shapes.add_picture(picture, Inches(6), Inches(2))
slide.notes_slide.notes_text_frame.text = "Speak slowly"
deck.save("deck.pptx")
len(Presentation("deck.pptx").slides[0].shapes)

# case: a PDF with a table, a picture and a drawing
# files: report.pdf
# content: row 79
# content: picture PNG RGB (40, 30)
# value: (3, 'Sales & costs')
import io
from PIL import Image as Picture
from pypdf import PdfReader
from reportlab.graphics.charts.barcharts import VerticalBarChart
from reportlab.graphics.shapes import Drawing
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.platypus import Image, Paragraph, SimpleDocTemplate, Table

picture = io.BytesIO()
Picture.linear_gradient("L").resize((40, 30)).convert("RGB").save(picture, "PNG")
bars = VerticalBarChart()
bars.data = [(3, 1, 2)]
title = Paragraph("Sales &amp; <i>costs</i>", getSampleStyleSheet()["Title"])
table = Table([[f"row {i}", f"{i / 7:.2f}"] for i in range(80)], style=[("GRID", (0, 0), (-1, -1), 1, "grey")])
SimpleDocTemplate("report.pdf").build([title, table, Image(picture), Drawing(200, 120, bars)])

pages = PdfReader("report.pdf").pages
len(pages), pages[0].extract_text().splitlines()[0]

# case: Chinese, Japanese and Korean in a PDF
# files: cjk.pdf
# content: 销售报告 売上 판매
# value: '销售报告 売上 판매'
from pypdf import PdfReader
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.pdfgen.canvas import Canvas

pdfmetrics.registerFont(TTFont("CJK", "wqy-microhei.ttc"))
canvas = Canvas("cjk.pdf")
canvas.setFont("CJK", 14)
canvas.drawString(72, 720, "销售报告 売上 판매")
canvas.save()
PdfReader("cjk.pdf").pages[0].extract_text().strip()

# case: merging and turning pages
# files: merged.pdf
# content: page turned by 90
# value: ['one', 'two']
import io
from pypdf import PdfReader, PdfWriter
from reportlab.pdfgen.canvas import Canvas

merged = PdfWriter()
for word in ("one", "two"):
    file = io.BytesIO()
    canvas = Canvas(file)
    canvas.drawString(72, 720, word)
    canvas.save()
    merged.append(file)
merged.pages[1].rotate(90)
merged.write("merged.pdf")
[page.extract_text().strip() for page in PdfReader("merged.pdf").pages]

# case: a chart from matplotlib in a document
# value: 1
import io
import matplotlib.pyplot as plt
from docx import Document

picture = io.BytesIO()
plt.bar(["North", "South"], [2, 1])
plt.savefig(picture)
document = Document()
document.add_picture(picture)
document.save(io.BytesIO())
len(document.inline_shapes)
