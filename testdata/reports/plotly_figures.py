# case: plotly.express, to JSON and to a page that needs no network
# files: bars.html bars.json
# content: "name": "北"
# value: (['北', 'South'], True)
import pathlib
import pandas as pd
import plotly.express as px
import plotly.io

sales = pd.DataFrame(
    {"day": pd.date_range("2024-02-28", periods=4), "region": ["北", "South"] * 2, "units": [1, 2, 3, 5 * 10**9]}
)
figure = px.bar(sales, x="day", y="units", color="region", title="Sales")
figure.write_json("bars.json")
figure.write_html("bars.html", div_id="sales")
names = [trace.name for trace in plotly.io.read_json("bars.json").data]
names, pathlib.Path("bars.html").stat().st_size > 4_000_000

# case: subplots, and plotly's own data
# files: subplots.json
# content: "type": "heatmap"
import numpy as np
import plotly.express as px
import plotly.graph_objects as go
from plotly.subplots import make_subplots

figure = make_subplots(rows=1, cols=2)
figure.add_trace(px.scatter(px.data.iris(), x="sepal_width", y="sepal_length").data[0], 1, 1)
figure.add_trace(go.Heatmap(z=np.arange(6).reshape(2, 3), colorscale="Viridis"), 1, 2)
figure.update_layout(template="plotly_dark").write_json("subplots.json")

# case: a figure is shown by show with any renderer, and as the last expression
# displays: text/html text/html text/html
# stdout: ""
import plotly.graph_objects as go
import plotly.io

figure = go.Figure(go.Bar(y=[2, 1]))
figure.show()
plotly.io.renderers.default = "png"
figure.show(renderer="browser", config={"staticPlot": True})
figure.update_layout(title="Bars")

# case: a wrong property
# status: failed
# message: Invalid property specified for object of type plotly.graph_objs.Bar: 'colour'
import plotly.graph_objects as go

go.Bar(colour="red")

# case: a picture of a figure needs a browser
# status: failed
# message: Kaleido
# message: Nothing can be installed
import plotly.graph_objects as go

go.Figure().write_image("a.png")
