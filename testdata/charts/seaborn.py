# case: the usual charts
# figures: 3
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns

random = np.random.default_rng(3)
frame = pd.DataFrame({"x": random.normal(size=90), "kind": list("abc") * 30})
frame["y"] = frame.x + random.normal(size=90)
sns.set_theme(style="whitegrid")
figure, axes = plt.subplots(2, 3, figsize=(11, 6))
sns.barplot(frame, x="kind", y="y", seed=1, ax=axes[0, 0])
sns.histplot(frame, x="x", hue="kind", kde=True, ax=axes[0, 1])
sns.violinplot(frame, x="kind", y="y", ax=axes[0, 2])
sns.boxplot(frame, x="kind", y="y", ax=axes[1, 0])
sns.regplot(frame, x="x", y="y", seed=1, ax=axes[1, 1])
sns.heatmap(frame[["x", "y"]].corr(), annot=True, ax=axes[1, 2])
sns.relplot(frame, x="x", y="y", col="kind", height=2)
sns.pairplot(frame, hue="kind", height=2)
None

# case: densities are scipy's
# figures: 1
# stderr: KDE cannot be estimated (0 variance or perfect covariance)
import numpy as np
import seaborn as sns
from seaborn._statistics import KDE

x, noise = np.random.default_rng(4).normal(size=(2, 200))
y = 3 * x + noise
for variables in ([x], [x, y]):
    for options in ({}, {"bw_method": "silverman", "bw_adjust": 0.5}):
        for weights in (None, abs(noise)):
            density, _ = KDE(gridsize=5, cut=0, **options)(*variables, weights=weights)
            print(*(f"{value:.9g}" for value in density.flat if value > 1e-30))
sns.kdeplot(x=x, y=y, fill=True)
sns.kdeplot(x=[1, 2, 3], y=[2, 4, 6])
None

# case: the interface of objects
# figures: 1
import seaborn.objects as so

so.Plot(x=[1, 2, 3, 4], y=[1, 3, 2, 5]).add(so.Dot()).add(so.Line(), so.PolyFit(1)).show()
