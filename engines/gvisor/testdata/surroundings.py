"""Prints what code can see of the libraries, which must not depend on when they were imported."""

import hashlib
import io
import logging
import os
import sys
import tempfile
import threading
import warnings

os.mkdir("/tmp/own")
os.environ["TMPDIR"] = "/tmp/own"
print(tempfile.gettempdir(), os.listdir("."), os.listdir("/tmp"), sys.path, sys.argv)

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

print(sorted(mpl.colormaps), plt.get_fignums())
warnings.simplefilter("ignore")
np.random.seed(1)

import plotly.express as px
import seaborn as sns
import sklearn.ensemble
import statsmodels.formula.api as smf
from scipy import stats

print(sorted(mpl.colormaps), dict(mpl.rcParams), sklearn.get_config(), np.get_printoptions())
print(pd.describe_option(_print_desc=False), np.geterr(), logging.root.handlers, logging.root.level)
print(threading.active_count(), len(os.listdir("/proc/self/task")))

frame = pd.DataFrame({"x": stats.norm.rvs(size=30), "y": np.random.rand(30)})
forest = sklearn.ensemble.RandomForestRegressor(3).fit(frame[["x"]], frame["y"])
print(forest.predict(frame[["x"]]), smf.ols("y ~ x", frame).fit().params)
print(px.scatter(frame, x="x", y="y").to_json())

sns.regplot(frame, x="x", y="y", seed=1).set_title(r"$\sqrt{x}$")
picture = io.BytesIO()
plt.savefig(picture, format="png")
print(hashlib.sha256(picture.getvalue()).hexdigest())

# Importing statsmodels overrules the filter above.
smf.logit("y ~ x", frame.assign(y=frame["x"].gt(0) * 1)).fit(disp=False, maxiter=2)
plt.close()
