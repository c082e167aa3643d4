# Programs whose counts, sums and products pass 2**31. Blank lines part them.
# Each is run on both engines.
n = 400_000
rng = np.random.default_rng(1)
df = pd.DataFrame(
    {"k": rng.integers(0, 5, n), "many": rng.integers(0, 90_000, n), "x": rng.normal(size=n)}
)
df["y"] = df.x + rng.normal(size=n)
df["small"] = rng.integers(0, 127, n, dtype="int8")
df["word"] = np.array(["a", "bb", "ccc"], object)[df.many % 3]
df["when"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(n) * 97, "s")

(
    np.arange(1_000_000).sum(),
    np.arange(10).dtype,
    np.array([1.5]).astype(int) * 10**18,
    np.int_,
    np.intp,
)

(
    np.dtype("l").itemsize,
    np.dtype("long").name,
    np.long(2**40),
    np.iinfo(int).max,
    np.zeros(1, "L").dtype.name,
)

(
    df.small.sum(),
    df.small[:9].prod(),
    df.small.values.cumsum(),
    (df.x > 0).sum() ** 2,
    df.small.values.astype("int32").sum(),
)

(
    np.argsort(df.x.values) ** 2,
    np.nonzero(df.k.values)[0] * n,
    np.bincount(df.k) ** 2,
    np.argmax(np.arange(n)) * n,
)

(
    np.unique(df.k, return_counts=True, return_inverse=True, return_index=True),
    np.count_nonzero(df.k) ** 2,
)

np.searchsorted(np.sort(df.x), df.y) * n, np.digitize(df.x, [0, 1]), np.histogram(df.x)[0] ** 2

(
    np.repeat([1, 2], np.array([3, n], "int64")),
    df.x.values.take(df.many.values),
    np.ravel_multi_index(([n - 1], [n - 1]), (n, n)),
)

np.unravel_index(n * n - 1, (n, n)), np.prod([n, n, n]), np.triu_indices(900)[0].sum() ** 2

(
    np.random.randint(0, 10**12, 5),
    np.random.randint(100, size=n),
    np.random.permutation(n),
    np.random.choice(n, 9),
)

(
    np.random.binomial(10**10, 0.5, 3),
    np.random.poisson(1e12, 3),
    np.random.multinomial(10**10, [0.5, 0.5]),
    np.random.geometric(1e-12, 3),
)

(
    rng.integers(10**15, size=3),
    rng.choice(10**12, 3),
    rng.permutation(n),
    rng.multinomial(10**10, [0.5, 0.5]),
    rng.zipf(1.1, 9),
)

(
    df[["x", "y", "k"]].corr("spearman"),
    df[["k", "many", "x"]].rank(),
    df.k.rank(pct=True),
    df.k.rank(method="dense", pct=True),
)

df[["x", "y", "many"]].cov()

(
    df.groupby("k").small.rank(),
    df.groupby("word").k.rank(method="max", pct=True),
    df[["k", "small"]].T[:2].iloc[:, :9].rank(axis=1),
)

df.groupby("k").agg({
    "many": ["sum", "count", "size", "nunique", "var", "sem", "median", "skew", "idxmax"],
    "small": ["sum", "mean"],
})

(
    df.groupby("k").many.cumsum(),
    df.groupby("k").cumcount() * n,
    df.groupby("many").ngroup() * n,
    df.groupby("k").x.quantile(0.3),
)

(
    df.groupby(["many", "when", "x"]).size(),
    df.groupby(["many", "small"]).x.mean(),
    df.groupby("k").x.shift(3),
)

(
    df.k.value_counts() ** 2,
    df.value_counts(["k", "word"]),
    pd.factorize(df.many)[0] * n,
    df.many.mode(),
    df.duplicated(["many", "small"]),
)

(
    df.x.rolling(100_000).agg(["count", "sum", "var", "skew", "kurt", "max"]).round(4),
    df.k.expanding().rank(),
    df.x.ewm(span=9).std(),
)

(
    df.x.skew(),
    df.x.kurt(),
    df.x.sem(),
    df.describe(),
    df.many.astype("Int64").sum(),
    df.size * df.shape[0],
)

(
    df.merge(df[["many", "y"]].drop_duplicates("many"), on="many", how="outer"),
    df.merge(df, on=["many", "when", "x"]).shape,
)

(
    df.pivot_table("many", "k", "word", "sum"),
    pd.crosstab(df.k, df.word) ** 2,
    df.melt("k", ["x", "y"]),
    pd.qcut(df.x, 4, labels=False),
)

(
    df.set_index("when").many.resample("W").agg(["sum", "count"]),
    df.when.diff().sum(),
    df.when.astype("int64"),
    df.when.mean(),
)

(
    df.sort_values("k").index,
    df.sort_values("many", ascending=False).index,
    df.k.nlargest(5),
    np.argpartition(df.small.values, 9)[:9],
)

(
    df.set_index(["many", "when"]).sort_index().index.codes[0],
    df.index.get_indexer([n - 1]) * n,
    df.sample(5, random_state=1),
)

(
    df.word.str.len() * 2**31,
    pd.RangeIndex(2**40)[-1],
    pd.util.hash_pandas_object(df[["k", "word"]]),
    df.word.astype("category").cat.codes.sum(),
)

(
    np.array([np.nan, np.inf, 1e30, -1.5]).astype(int),
    np.array([np.nan, 3e9, 300.0]).astype("int32"),
    np.array([300.0]).astype("uint8"),
)

(
    np.ones(2) / 0,
    np.zeros(1) / 0,
    np.log([0.0, -1.0]),
    np.exp([1e3]),
    np.float64(1) / 0,
    np.array([1]) // 0,
    np.mean([]),
)

with np.errstate(all="raise"):
    np.sqrt(np.array([-1.0]))

np.linalg.inv(np.zeros((2, 2)))

np.linalg.cholesky(-np.eye(2))

np.save("/tmp/a.npy", df.many.values)
np.savetxt("/tmp/a.txt", df.x.values[:99])
np.load("/tmp/a.npy"), np.loadtxt("/tmp/a.txt")
