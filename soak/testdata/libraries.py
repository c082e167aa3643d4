# Good programs that need the data or the science runtime. In the middle of each chart is
# the colour whose hex digits are the first six of its run's token.

# case: a group-by
# weight: 700
# kind: pandas runs
# input: sales.csv = "who,units\nTOKEN,3\nall,1\nTOKEN,4\n"
# value: {'all': 1, 'TOKEN': 7}
import pandas as pd

pd.read_csv("sales.csv").groupby("who").units.sum().to_dict()

# case: looking for traces in the libraries, and leaving some
# weight: 500
# kind: pandas runs
# value: ([], 60, 0, 'TOKEN')
import numpy as np, pandas as pd

found = [m.trace_left for m in (np, pd) if hasattr(m, "trace_left")]
rows = pd.options.display.max_rows
np.trace_left = pd.trace_left = "TOKEN"
pd.options.display.max_rows = 3
unwritten = np.zeros(100_000, "u1")
written = np.frombuffer(b"TOKEN" * 5000, "u1").copy()
found, rows, int(unwritten.sum()), written[-len("TOKEN") :].tobytes().decode()

# case: a t-test
# weight: 160
# kind: statistics runs
# stdout: "TOKEN -2.000000 0.080516\n"
from scipy import stats

test = stats.ttest_ind([1, 2, 3, 4, 5], [3, 4, 5, 6, 7])
print(f"TOKEN {test.statistic:.6f} {test.pvalue:.6f}")

# case: a regression by formula
# weight: 100
# kind: statistics runs
# value: {'Intercept': 2.2, 'TOKEN': 0.6}
import pandas as pd
import statsmodels.formula.api as smf

data = pd.DataFrame({"TOKEN": [1, 2, 3, 4, 5], "y": [2, 4, 5, 4, 5]})
smf.ols("y ~ TOKEN", data).fit().params.round(6).to_dict()

# case: a classifier
# weight: 100
# kind: statistics runs
# value: ['low', 'TOKEN']
from sklearn.linear_model import LogisticRegression

model = LogisticRegression().fit([[0], [1], [2], [7], [8], [9]], ["low"] * 3 + ["TOKEN"] * 3)
model.predict([[3], [6]]).tolist()

# case: a chart with pyplot
# weight: 20
# kind: charts
import matplotlib.pyplot as plt

plt.bar(["left", "middle", "right"], [1, 3, 2], color="#" + "TOKEN"[4:10])
plt.title("TOKEN")
plt.show()

# case: a chart with pandas
# weight: 10
# kind: charts
import matplotlib.pyplot as plt
import pandas as pd

pd.Series([1, 3, 2]).plot.bar(color="#" + "TOKEN"[4:10], title="TOKEN")
plt.show()

# case: a chart with seaborn
# weight: 10
# kind: charts
import matplotlib.pyplot as plt
import seaborn as sns

sns.barplot(x=["left", "middle", "right"], y=[1, 3, 2], color="#" + "TOKEN"[4:10], saturation=1)
plt.show()
