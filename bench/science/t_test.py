import numpy as np
from scipy import stats

random = np.random.default_rng(1)
before = random.normal(10, 2, 200)
after = random.normal(10.5, 2, 200)
result = stats.ttest_ind(before, after)
print(f"{result.statistic:.6f} {result.pvalue:.6f}")
