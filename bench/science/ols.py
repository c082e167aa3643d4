import numpy as np
import pandas as pd
import statsmodels.formula.api as smf

random = np.random.default_rng(1)
sales = pd.DataFrame({"price": random.uniform(5, 15, 200), "adverts": random.uniform(0, 3, 200)})
sales["units"] = 100 - 4 * sales["price"] + 7 * sales["adverts"] + random.normal(0, 5, 200)
fit = smf.ols("units ~ price + adverts", data=sales).fit()
print(f"{fit.params['price']:.6f} {fit.rsquared:.6f}")
