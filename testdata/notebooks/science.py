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
