# case: a test's result and a sparse matrix
from scipy import sparse, stats

result = stats.ttest_ind([1, 2, 3, 4], [3, 4, 5, 9])
interval = result.confidence_interval()
matrix = sparse.eye_array(3, format="csr") * 2
# left:
# step: engine wasm
assert result.df == 6 and result.confidence_interval() == interval
# step: engine wasm
assert (matrix @ matrix).sum() == 12

# case: a step whose import of scikit-learn was carried finds it loaded
import sys

from sklearn.linear_model import LinearRegression
# step: engine wasm
assert "sklearn.svm" in sys.modules
assert LinearRegression().fit([[1], [2]], [2, 4]).predict([[3]]).round(9) == 6
