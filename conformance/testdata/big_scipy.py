# Programs for scipy whose counts, products and indices pass 2**31. Blank lines part them.
# Each is run on both engines.
from scipy import cluster, fft, integrate, interpolate, ndimage, optimize, signal
from scipy import sparse, spatial, special, stats
from scipy.sparse import csgraph, linalg
n = 250_000
rng = np.random.default_rng(1)
x = rng.normal(size=n)
y = x / 50 + rng.normal(size=n)
few = rng.integers(0, 5, n)
many = rng.integers(0, 90_000, n)
points = rng.integers(0, 400, (n, 2))

[stats.rankdata(few, method) for method in ("average", "min", "max", "dense", "ordinal")]

stats.tiecorrect(few), stats.mode(few), stats.percentileofscore(few, [1, 3], "rank")

[tuple(stats.kendalltau(few, many, variant=variant)) for variant in "bc"]

tuple(stats.kendalltau(x, y)), tuple(stats.spearmanr(few, y)), tuple(stats.chatterjeexi(few, many))

stats.weightedtau(few, many).statistic, stats.somersd(few, many % 7).statistic

[
    tuple(test(few, many % 5))
    for test in (stats.mannwhitneyu, stats.ranksums, stats.wilcoxon, stats.kruskal)
]

[tuple(test(x, y)) for test in (stats.ansari, stats.mood, stats.fligner, stats.brunnermunzel)]

[tuple(test(x, y)) for test in (stats.ks_2samp, stats.epps_singleton_2samp, stats.levene)]

(
    stats.cramervonmises_2samp(x, y).pvalue.round(6),
    stats.anderson_ksamp([few, many % 5], variant="midrank").statistic.round(6),
    tuple(stats.friedmanchisquare(few, many % 5, many % 6))[0].round(6),
    stats.median_test(few, many % 5).table,
)

[tuple(test(x)) for test in (stats.skewtest, stats.kurtosistest, stats.jarque_bera)]

stats.shapiro(x).statistic, stats.kstest(x, "norm").pvalue, stats.kstat(few, 4)

table = stats.contingency.crosstab(few % 2, many % 2).count
(
    tuple(stats.chi2_contingency(table)),
    stats.fisher_exact(table).pvalue.round(7),
    stats.contingency.association(table),
    stats.contingency.relative_risk(*table[0].cumsum(), *table[1].cumsum()).relative_risk,
    stats.binomtest(n // 2 + 300, n).pvalue,
)

(
    stats.binned_statistic_2d(x, y, few, "count", bins=4).statistic,
    stats.binned_statistic(x, few, "median").binnumber,
    stats.ecdf(many).cdf.evaluate([5, 50_000]),
    tuple(stats.mstats.kendalltau(few[:3000], many[:3000])),
    stats.false_discovery_control(stats.norm.sf(x * 3)),
)

(
    stats.binom.rvs(10**12, 0.3, size=3, random_state=1),
    stats.hypergeom.mean(10**10, 10**9, n),
    stats.randint(0, 2**40).rvs(3, random_state=1),
    stats.poisson.ppf(0.5, 10**10),
    special.comb(n, 3, exact=True),
    special.comb([n], 3),
)

graph = sparse.coo_array((few + 1, (rng.integers(0, n, n), many)), (n, n))
rows = graph.tocsr()
rows, rows.indices, rows.indptr, rows.tocsc().indices, rows.sum(), rows.argmax(), rows.max(axis=1)

rows @ rows.T, rows * rows.T, rows - rows.T, rows @ many, rows[many[:999]][:, 80_000:], rows.T[7]

(
    graph.reshape(1, n * n),
    graph.reshape(n * n // 4, 4).tocsc(),
    sparse.kron(graph, sparse.eye_array(20_000, format="coo").tocsr()[:, :2], format="coo"),
    sparse.hstack([graph.reshape(1, n * n).tocsr()] * 2),
    sparse.random_array((n, n), density=1e-7, rng=1),
    rows.tobsr((2, 2)).indices,
    rows.count_nonzero(axis=0),
)

sparse.csr_array((np.ones(n, int), (few, few))).power(2), sparse.coo_array(([1], ([2**40],)))

(
    csgraph.connected_components(rows),
    csgraph.connected_components(rows, connection="strong"),
    csgraph.dijkstra(rows, False, many[0], return_predecessors=True),
    csgraph.breadth_first_order(rows, many[0], False),
    csgraph.minimum_spanning_tree(rows),
    csgraph.maximum_bipartite_matching(rows),
    csgraph.reverse_cuthill_mckee(rows),
)

band = sparse.diags_array([1.0, 4, 1], offsets=[-1, 0, 1], shape=(n, n), format="csc")
linalg.spsolve(band, x), linalg.cg(band, x, rtol=1e-12), linalg.splu(band).perm_c

tree = spatial.KDTree(points)
tree.indices, tree.query(points[:20_000] + 0.5, k=3, workers=-1), tree.count_neighbors(tree, 600)

(
    tree.query_ball_point(points[:20_000], 2, return_length=True, workers=2),
    tree.query_pairs(0.5, output_type="ndarray"),
    tree.sparse_distance_matrix(tree, 0.5, output_type="coo_array"),
    tree.count_neighbors(tree, [1, 600], weights=few * 1.0),
)

plane = np.column_stack([x, y])
spatial.ConvexHull(plane).vertices, spatial.Delaunay(plane[:200_000]).simplices

cluster.vq.kmeans2(plane, 4, iter=3, minit="++", rng=1), spatial.distance.cdist(plane, plane[:2])

(
    signal.find_peaks(few, plateau_size=2),
    signal.correlation_lags(n, n) ** 2,
    signal.correlate(many, many[:9]),
    signal.medfilt(few, 5),
    fft.rfft(x).real,
)

(
    ndimage.label(few.reshape(500, -1) > 2),
    ndimage.sum_labels(many, few, range(5)),
    ndimage.center_of_mass(many),
    ndimage.distance_transform_edt(many),
)

(
    integrate.cumulative_trapezoid(many),
    interpolate.CubicSpline(np.arange(n), x)([0.5, n - 1.5]),
    optimize.isotonic_regression(np.sort(x) + y / 99).blocks,
)
