# Models and metrics of 200,000 rows and more, whose counts and products pass 2**31.
# Blank lines part the programs. Each is run on both engines.
from scipy import sparse
from sklearn import cluster, decomposition, ensemble, feature_extraction, isotonic, linear_model
from sklearn import metrics, model_selection, naive_bayes, neighbors, preprocessing, svm, tree
n = 250_000
rng = np.random.default_rng(1)
x = rng.normal(size=(n, 4)).round(2)
amount = (x @ [3, -2, 1, 0] + rng.normal(size=n)).round(1)
label = (amount > 0).astype(int)
group = rng.integers(0, 3, n)
places = (np.arange(2 * n) // 2, rng.integers(0, 100_000, 2 * n))
wide = sparse.csr_array((rng.integers(1, 9, 2 * n) * 1.0, places), shape=(n, 100_000))
narrow = sparse.csr_array((wide.data, wide.indices.astype("int32"), wide.indptr.astype("int32")))
def shape_of(grown):
    return grown.node_count, grown.feature, grown.threshold, grown.n_node_samples, grown.value

shape_of(tree.DecisionTreeClassifier(random_state=1).fit(x, label).tree_)

shape_of(tree.DecisionTreeRegressor(max_leaf_nodes=300, random_state=1).fit(x, amount).tree_)

shape_of(tree.DecisionTreeRegressor(criterion="absolute_error", max_depth=2, random_state=1).fit(x, amount).tree_)

shape_of(tree.DecisionTreeClassifier(max_depth=3, random_state=1).fit(narrow, label).tree_)

forest = ensemble.RandomForestClassifier(3, max_depth=9, oob_score=True, random_state=1).fit(x, label)
forest.apply(x), forest.decision_path(x)[0], forest.feature_importances_

ensemble.ExtraTreesRegressor(2, min_samples_leaf=9, random_state=1).fit(x, amount).predict(x)

ensemble.GradientBoostingClassifier(n_estimators=2, subsample=0.9, random_state=1).fit(x, label).predict_proba(x)

booster = ensemble.HistGradientBoostingRegressor(max_iter=5, categorical_features=[4], random_state=1)
booster.fit(np.c_[x, group], amount).predict(np.c_[x, group])

ensemble.IsolationForest(n_estimators=5, random_state=1).fit(x).score_samples(x)

(
    metrics.pair_confusion_matrix(label, group),
    metrics.rand_score(label, group),
    metrics.adjusted_rand_score(label, group + label),
    metrics.fowlkes_mallows_score(label, group),
    metrics.adjusted_mutual_info_score(label, group + label),
    metrics.v_measure_score(label, group + label),
)

guess = (x[:, 0] > 0).astype(int)
(
    metrics.confusion_matrix(label, guess) ** 2,
    metrics.matthews_corrcoef(label, guess),
    metrics.cohen_kappa_score(label, guess),
    metrics.classification_report(label, guess),
    metrics.roc_auc_score(label, x[:, 0]),
    metrics.precision_recall_curve(label, x[:, 0]),
    metrics.ndcg_score([group], [x[:, 0]]),
)

[kind(x).query(x[:500], 4) for kind in (neighbors.KDTree, neighbors.BallTree)]

neighbors.KDTree(x).two_point_correlation(x, [100]), neighbors.KDTree(x).query_radius(x[:3], 0.1)

neighbors.NearestNeighbors(algorithm="brute", p=1).fit(x).kneighbors_graph(x[:50])

[cluster.KMeans(3, algorithm=way, max_iter=5, random_state=1).fit(x) for way in ("lloyd", "elkan")]

cluster.MiniBatchKMeans(3, random_state=1).fit(x), cluster.DBSCAN(0.001).fit(x[:, :2])

(
    linear_model.SGDClassifier(max_iter=3, tol=None, random_state=1).fit(narrow, label),
    linear_model.Lasso(1e-5, fit_intercept=False, max_iter=9).fit(narrow, amount).coef_,
    linear_model.LogisticRegression().fit(x, label),
    svm.LinearSVC(random_state=1).fit(x, label),
    naive_bayes.MultinomialNB().fit(wide, group),
)

(
    wide.indices.dtype,
    preprocessing.StandardScaler(with_mean=False).fit(wide),
    preprocessing.normalize(wide),
    preprocessing.PolynomialFeatures(include_bias=False).fit_transform(wide),
    preprocessing.OneHotEncoder().fit_transform(np.arange(n)[:, None]),
    preprocessing.TargetEncoder().fit(group[:, None], amount).encodings_,
)

words = [f"w{i} w{i * i % 99_991} w{i % 7}" for i in range(200_000)]
(
    feature_extraction.text.TfidfVectorizer().fit_transform(words),
    feature_extraction.text.HashingVectorizer(n_features=2**31 - 1).transform(words),
)

decomposition.PCA(2).fit(x), isotonic.IsotonicRegression().fit(x[:, 0], amount).y_thresholds_

(
    model_selection.train_test_split(np.arange(n), stratify=group, random_state=1),
    next(model_selection.StratifiedKFold(shuffle=True, random_state=1).split(x, group)),
)
