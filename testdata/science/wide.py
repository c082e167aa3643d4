# case: ranks and counts of 200,000 rows
import numpy as np
from scipy import stats

n = 200_000
x = np.arange(n)
y = np.random.default_rng(1).permutation(n) // 3 + x // 50
assert stats.rankdata(y).sum() == n * (n + 1) // 2
assert stats.mannwhitneyu(x + n, x).statistic == n * n
assert abs(stats.kendalltau(x, -x).statistic + 1) < 1e-12
for test in [stats.kendalltau, stats.spearmanr, stats.wilcoxon, stats.kruskal, stats.ks_2samp]:
    print(f"{test(x, y).statistic:.9g}")
print(f"{stats.tiecorrect(y // 20_000):.9g} {stats.weightedtau(x[:70_000], y[:70_000])[0]:.9g}")
print(stats.mode(y), stats.binned_statistic(x, y, "count", 3).statistic)
print(f"{stats.fisher_exact([[90_000, 80_000], [80_000, 70_000]]).pvalue:.6g}")

# case: sparse matrices with more than 2**32 places
import numpy as np
from scipy import sparse
from scipy.sparse import csgraph, linalg

n = 200_000
ring = sparse.coo_array((np.full(n, 2**31), (np.arange(n), (np.arange(n) + 1) % n))).tocsr()
assert (ring @ ring)[n - 1, 1] == 2**62 and ring.sum() == n * 2**31
assert csgraph.dijkstra(ring, indices=0)[-1] == (n - 1) * 2**31
row = ring.tocoo().reshape(1, n * n)
assert row.tocsr()[0, n * n - n] == 2**31
print(repr(row), row.col.dtype, row.col.max(), ring.indices.dtype, ring.T.tocsr().indices[:3])
factors = linalg.splu(sparse.diags_array([1.0, 4, 1], offsets=[-1, 0, 1], shape=(n, n)).tocsc())
print(factors.shape, factors.nnz, factors.solve(np.ones(n))[:2].round(9))

# case: a tree of 200,000 points with ties
import numpy as np
from scipy import spatial

points = np.random.default_rng(2).integers(0, 300, (200_000, 2))
tree = spatial.KDTree(points)
assert tree.count_neighbors(tree, 1000) == 200_000**2
distances, found = tree.query(points[:4] + 0.5, k=3, workers=-1)
print(found, found.dtype, tree.query_ball_point([7, 7], 1), tree.indices @ np.arange(200_000))
print(repr(tree.count_neighbors(tree, 1000)))

# case: special functions of integers
import math

import numpy as np
from scipy import special

assert special.comb(60, 30, exact=True) == math.comb(60, 30)
assert special.factorial([20], exact=True)[0] == math.factorial(20)
for n in [3, np.int32(3), np.array([3, 4])]:
    print(special.eval_legendre(n, 0.25), special.eval_hermite(n, 2), special.spherical_jn(n, 1).round(9))
print(special.lambertw(1, k=2**33).round(3), special.ellip_harm(5, 8, 1, 1, 2.5))
print(special.stirling2([30], 7, exact=True), special.factorial([5, 15], exact=True).dtype)

# case: sizes that C takes as arguments
import numpy as np
from scipy import fft, integrate, ndimage, optimize, signal, stats

x = np.arange(9.0) ** 2
print(ndimage.uniform_filter1d(x, 3, origin=-1).round(6), ndimage.maximum_filter1d(x, 3, origin=1))
print(ndimage.find_objects(ndimage.label(x % 2)[0]), signal.max_len_seq(4)[0])
blocks = optimize.isotonic_regression([1, 3, 2, 4]).blocks
print(blocks, blocks.dtype, optimize.linear_sum_assignment([[2, 1], [1, 5]]))
print(stats.qmc.Halton(1, scramble=False).fast_forward(9).random(1), fft.next_fast_len(1021))
try:
    integrate.odeint(lambda y, t: [1, 2, 3], [0, 0], [0, 1])
except RuntimeError as error:
    print(error)

# case: matrices of integers are decomposed in double precision
import numpy as np
from scipy import linalg

a = np.array([[8, 12, 3], [2, 9, 3], [10, 3, 6]])
t, z = linalg.schur(a, "complex")
assert abs(z @ t @ z.conj().T - a).max() < 1e-12
print(t.dtype, linalg.qz(a, a.T, "complex")[0].dtype, linalg.rsf2csf(np.triu(a), a * 0)[0].dtype)
