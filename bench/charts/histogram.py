import io

import matplotlib.pyplot as plt
import numpy as np
import seaborn as sns

sns.histplot(np.random.default_rng(1).normal(size=1000), kde=True)
png = io.BytesIO()
plt.savefig(png, format="png")
plt.close()
print(png.getvalue()[12:24].hex())  # The header has the width and the height.
