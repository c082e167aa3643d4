# case: tests of hypotheses
import numpy as np
from scipy import stats

rng = np.random.default_rng(3)
a, b = rng.normal(size=900), rng.normal(0.1, size=700)
for result in [
    stats.ttest_ind(a, b, equal_var=False),
    stats.f_oneway(a, b),
    stats.levene(a, b),
    stats.shapiro(a),
    stats.ks_2samp(a, b),
    stats.kstest(a, "norm"),
    stats.pearsonr(a[:700], b),
    stats.chi2_contingency([[10, 20], [30, 25]]),
    stats.binomtest(7, 20),
    stats.somersd(a[:30] > 0, b[:30].round()),
]:
    print(f"{type(result).__name__} {result.statistic:.8g} {result.pvalue:.8g}")
print(stats.tukey_hsd(a, b, a + 0.2), np.round(stats.siegelslopes(a[:50], b[:50]), 8))

# case: a constant sample warns
from scipy import stats

print(stats.pearsonr([1, 1, 1], [1, 2, 3]), stats.ttest_1samp([1], 0))

# case: seeded draws
import numpy as np
from scipy import sparse, stats
from scipy.cluster import vq

for law in [stats.gamma(2), stats.binom(10**10, 0.5), stats.nchypergeom_fisher(50, 20, 10, 2)]:
    print(law.rvs(3, random_state=4).round(8), law.rvs(random_state=np.random.default_rng(4)) // 1)
np.random.seed(5)
print(stats.t.rvs(3, size=2).round(8), stats.qmc.Sobol(2, rng=6).random(4))
print(stats.random_table([3, 4], [2, 5], seed=7).rvs(method="patefield"))
print(np.round(stats.bootstrap([np.arange(30)], np.mean, n_resamples=99, rng=8).confidence_interval, 8))
print(sparse.random_array((10**6, 10**6), density=2e-12, rng=9).coords)
print(vq.kmeans2(np.arange(20.0) ** 2, 3, rng=10)[1])

# case: fits and solvers
import numpy as np
from scipy import integrate, interpolate, linalg, optimize, signal, spatial
from scipy.cluster import hierarchy

x = np.linspace(0, 2, 30)
y = 3 * np.exp(-x) + np.sin(40 * x) / 50
print(optimize.curve_fit(lambda x, a, b: a * np.exp(b * x), x, y)[0].round(5))
for method in ["BFGS", "L-BFGS-B", "SLSQP", "TNC"]:
    print(optimize.minimize(optimize.rosen, [0.5, 0.5], method=method).x.round(2))
print(integrate.solve_ivp(lambda t, y: -y, [0, 1], [1], method="LSODA").y[0, -1].round(6))
print(interpolate.UnivariateSpline(x, y)(1).round(8), signal.find_peaks(y)[0])
print(signal.sosfiltfilt(signal.butter(2, 0.3, output="sos"), y)[:2].round(8))
print(linalg.expm([[0, 1], [-1, 0]]).round(9), linalg.schur([[1, 2], [0, -3]], sort="lhp")[2])
points = np.column_stack([x, y])
print(hierarchy.fcluster(hierarchy.linkage(points, "ward"), 3, "maxclust"), spatial.ConvexHull(points).vertices)

# case: an error in a callback or in C reaches the code
from scipy import integrate, optimize, sparse, spatial
from scipy.sparse import linalg

for attempt in [
    lambda: integrate.quad(lambda x: 1 // 0, 0, 1),
    lambda: integrate.odeint(lambda y, t: 1 // 0, [1], [0, 1]),
    lambda: optimize.brentq(lambda x: 1 // 0, 0, 1),
    lambda: optimize.fsolve(lambda x: 1 // int(x[0] == 0), [0]),
    lambda: spatial.ConvexHull([[0, 0], [1, 1], [2, 2]]),
    lambda: spatial.distance.cdist([[1]], [[1]], w=[-1]),
    lambda: linalg.splu(sparse.csc_array((2, 2))),
]:
    try:
        attempt()
    except Exception as error:
        print(type(error).__name__, str(error).splitlines()[0])

# case: linear and integer programs with many best solutions
import numpy as np
from scipy import optimize

assert optimize.linprog([-1, -2], [[1, 1], [1, 3]], [4, 6]).x.tolist() == [3, 1]
assert optimize.milp([-3, -2], constraints=([[2, 2]], 0, 9), integrality=1).fun == -12
rng = np.random.default_rng(0)
for _ in range(8):
    # Some columns and rows are repeated, and the costs are alike.
    columns = rng.integers(0, 18, 30)
    a = rng.integers(0, 9, (8, 18))[:, columns][rng.integers(0, 8, 10)]
    costs = -a.sum(axis=0) // 9
    limits = a.sum(axis=1) // 2 + 0.5
    for method in ["highs-ds", "highs-ipm"]:
        print(optimize.linprog(costs, a, limits, bounds=(0, 1), method=method).x.round(6) + 0)
    best = optimize.milp(costs, constraints=(a, 0, limits), bounds=(0, 1), integrality=1)
    print(best.x.round().astype(int))

# case: triangles of points that tie
import numpy as np
from scipy import spatial

grid = np.mgrid[:4, :5, :6].reshape(3, -1).T
print(spatial.Delaunay(grid).simplices.tolist(), spatial.Voronoi(grid).regions)

# case: single precision
import numpy as np
from scipy import linalg

a = np.array([[2, -1, 0], [-1, 2, -1], [0, -1, 2]], "F")
assert np.allclose(linalg.eigvals(a, a), 1)
tall = np.random.default_rng(0).random((500_000, 2), "f")
for x in [tall, tall.view("F")]:
    exact = x.astype("D")
    assert np.allclose(linalg.norm(x.ravel()), linalg.norm(exact), rtol=1e-6)
    assert np.allclose(linalg.svdvals(x), linalg.svdvals(exact), rtol=1e-5)
print([rotation(0, 2j) for rotation in [linalg.lapack.clartg, linalg.lapack.zlartg]])
