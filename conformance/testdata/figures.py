"""Runs DS-1000's matplotlib problems, and gives the data and the pixels of each solution's figure.

stdin is JSON: a list of problems, each with its context and its solution.
"""

import base64
import itertools
import json
import pathlib
import random
import sys
import traceback
import warnings

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn

# Each problem saves its solution's figure under this name, and then checks it.
OUTPUT = "output.png"
# A figure's data is what these give, for each of its artists that has them.
GETTERS = """
    get_visible get_text get_position get_rotation get_fontsize get_xlim get_ylim get_xydata
    get_data_3d get_offsets get_sizes get_array get_clim get_extent get_color get_facecolor
    get_edgecolor get_linewidth get_hatch get_patch_transform get_path get_paths
""".split()
# seaborn would download these tables. Each column here has its labels, or its mean and its spread.
TABLES = {
    "tips": {"day": ["Thur", "Fri", "Sat", "Sun"], "total_bill": (20, 6), "tip": (3, 1)},
    "planets": {"method": ["Radial Velocity", "Imaging", "Transit"], "orbital_period": (900, 250)},
    "penguins": {
        "species": ["Adelie", "Chinstrap", "Gentoo"], "sex": ["Male", "Female"],
        "bill_length_mm": (44, 5), "bill_depth_mm": (17, 2), "flipper_length_mm": (200, 14),
        "body_mass_g": (4200, 800),
    },
    "exercise": {
        "diet": ["no fat", "low fat"], "time": ["1 min", "15 min", "30 min"],
        "kind": ["rest", "walking", "running"], "pulse": (100, 15),
    },
}

new_generator = np.random.default_rng
save_figure = mpl.figure.Figure.savefig
saved_data = []


def make_up_table(name: str) -> pd.DataFrame:
    """Has six rows for each combination of labels."""
    labels = {column: kind for column, kind in TABLES[name].items() if isinstance(kind, list)}
    table = pd.DataFrame(list(itertools.product(*labels.values())) * 6, columns=list(labels))
    generator = new_generator(0)
    for column, kind in TABLES[name].items():
        if column not in labels:
            table[column] = generator.normal(*kind, len(table)).round(1)
    return table


def describe(value: object) -> str:
    if isinstance(value, mpl.path.Path):
        return describe([value.vertices, value.codes])
    if isinstance(value, mpl.transforms.Transform):
        return describe(value.get_matrix())
    if isinstance(value, mpl.transforms.BboxBase):
        return describe(value.get_points())
    if isinstance(value, (list, tuple)):
        return f"[{', '.join(map(describe, value))}]"
    if isinstance(value, (np.ndarray, np.generic)):
        return f"{value.dtype}{value.shape}{value.tolist()}"
    return str(value)


def describe_artist(artist: mpl.artist.Artist) -> str:
    getters = [name for name in GETTERS if hasattr(artist, name)]
    if isinstance(artist, mpl.offsetbox.OffsetBox):
        getters = ["get_visible"]
    if isinstance(artist, mpl.spines.Spine) and artist.spine_type == "colorbar":
        getters.remove("get_position")  # It would raise.
    if isinstance(artist, mpl.contour.ContourSet):
        getters.remove("get_text")  # It formats a level.
    values = [f"{name}: {describe(getattr(artist, name)())}" for name in getters]
    return f"{type(artist).__name__}({', '.join(values)})"


def save_and_describe(figure: mpl.figure.Figure, name: object, **options: object) -> None:
    save_figure(figure, name, **options)
    if name == OUTPUT:
        saved_data[:] = map(describe_artist, figure.findobj())


def report(problem: dict[str, str]) -> dict[str, object]:
    random.seed(0)
    np.random.seed(0)
    saved_data.clear()
    output = pathlib.Path(OUTPUT)
    output.write_bytes(b"")
    colors = dict(mpl.colors.get_named_colors_mapping())  # seaborn's themes change these.
    error = ""
    with mpl.rc_context(), warnings.catch_warnings(action="ignore"):
        try:
            scope = {}
            exec(problem["code_context"], scope)
            scope["test_execution"](problem["reference_code"])
        except Exception as raised:
            error = traceback.format_exception_only(raised)[0]
    plt.close("all")
    for name, color in colors.items():
        mpl.colors.get_named_colors_mapping()[name] = color
    picture = base64.b64encode(output.read_bytes()).decode()
    return {"Error": error, "Artists": list(saved_data), "PNG": picture}


# The problems' checks expect a figure to stay open after plt.show.
mpl.use("agg")
mpl.figure.Figure.savefig = save_and_describe
seaborn.load_dataset = make_up_table
# seaborn's confidence intervals come from a generator with no seed.
np.random.default_rng = lambda seed=None: new_generator(0 if seed is None else seed)

[report(problem) for problem in json.load(sys.stdin)]
