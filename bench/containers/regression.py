import matplotlib.pyplot as plt
import numpy as np
import seaborn as sns
from scipy import stats
from sklearn.linear_model import LinearRegression

random = np.random.default_rng(1)
price = random.uniform(5, 15, 200)
units = 100 - 4 * price + random.normal(0, 5, 200)
model = LinearRegression().fit(price[:, None], units)
print(f"{model.coef_[0]:.6f} {stats.pearsonr(price, units).statistic:.6f}")

sns.scatterplot(x=price, y=units)
plt.title("Units by price")
plt.savefig("/tmp/units.png")
plt.close()
