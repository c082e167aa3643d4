"""Holds each call in calls.json against mayfly's own reading of its file."""

import json

import mayfly
import pandas


def comparable(frame):
    """Returns the same values as Python's own objects, with None for each that is missing."""
    return frame.astype(object).where(frame.notna(), None)


with open("calls.json") as file:
    calls = json.load(file)

for name, call in calls.items():
    suggested = comparable(eval(call))
    described = comparable(mayfly.read_csv(name).to_pandas())
    pandas.testing.assert_frame_equal(suggested, described, rtol=1e-12, obj=call)
