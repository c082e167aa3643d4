"""Holds each call in calls.json against mayfly's own reading of its file."""

import json

import mayfly
import pandas

for name, call in json.load(open("calls.json")).items():
    theirs, ours = eval(call), mayfly.read_csv(name).to_pandas()
    theirs, ours = (frame.astype(object).where(frame.notna(), None) for frame in (theirs, ours))
    pandas.testing.assert_frame_equal(theirs, ours, rtol=1e-12, obj=call)
