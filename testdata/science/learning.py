# case: seeded models of scikit-learn
import numpy as np
from scipy import sparse
from sklearn import cluster, datasets, decomposition, ensemble, linear_model, svm, tree, utils
from sklearn.model_selection import cross_val_score, train_test_split

x, y = datasets.load_wine(return_X_y=True)
x = ((x - x.mean(0)) / x.std(0)).round(3)
train, test, known, truth = train_test_split(x, y, stratify=y, random_state=1)
for kind in [
    tree.DecisionTreeClassifier,
    ensemble.RandomForestClassifier,
    ensemble.ExtraTreesClassifier,
    ensemble.GradientBoostingClassifier,
    ensemble.HistGradientBoostingClassifier,
    ensemble.AdaBoostClassifier,
]:
    model = kind(random_state=2).fit(train, known)
    assert model.score(test, truth) > 0.8
    print(kind.__name__, model.predict_proba(test).sum(0).round(6))
for model in [
    svm.LinearSVC(dual=True, random_state=3),
    linear_model.SGDClassifier(random_state=3),
    linear_model.LogisticRegression(solver="saga", max_iter=999, random_state=3),
    linear_model.Lasso(0.01, selection="random", random_state=3),
]:
    print(model.fit(x, y).n_iter_, model.coef_.ravel()[:3].round(6))
for rows in [x, sparse.csr_array(x)]:
    machine = svm.SVC().fit(rows, y)
    print(machine.n_support_, machine.support_[:5], machine.decision_function(rows[:1]).round(6))
means = cluster.KMeans(4, random_state=4).fit(x)
print(np.bincount(means.labels_), round(means.inertia_, 6), means.labels_.dtype)
print(ensemble.IsolationForest(random_state=5).fit(x).score_samples(x[:3]).round(9))
print(decomposition.NMF(2, init="random", random_state=6).fit(abs(x)).components_[0, :3].round(6))
print(cross_val_score(tree.DecisionTreeRegressor(random_state=7), x[:, 1:], x[:, 0], n_jobs=1).round(9))
print(utils.random.sample_without_replacement(2**40, 3, random_state=8))

# case: ties in scikit-learn
import numpy as np
from sklearn import cluster, ensemble, neighbors, tree

rng = np.random.default_rng(1)
points = rng.integers(0, 6, (500, 2)).astype(float)
for algorithm in ["kd_tree", "ball_tree", "brute"]:
    index = neighbors.NearestNeighbors(algorithm=algorithm).fit(points)
    print(index.kneighbors(points[:3])[1], index.radius_neighbors(points[:1], 0.5)[1][0])
print(cluster.DBSCAN(0.5, min_samples=15).fit_predict(points)[:20])
print(cluster.AgglomerativeClustering(5).fit_predict(points)[:20])

# Every leaf at one depth gains as much from being split.
steps = np.arange(64.0)
stairs = tree.DecisionTreeRegressor(max_leaf_nodes=13).fit(steps[:, None], steps).tree_
assert stairs.n_leaves == 13
print(stairs.threshold, stairs.children_left.dtype, stairs.__getstate__()["nodes"].dtype)

# Eight categories have the same mean, and the least size of a leaf makes the split part them.
kinds = np.arange(1200)[:, None] % 12
booster = ensemble.HistGradientBoostingRegressor(
    max_iter=1, max_depth=1, min_samples_leaf=500, categorical_features=[0]
)
booster.fit(kinds, np.digitize(kinds[:, 0], [2, 10]))
print(booster.predict(kinds[:12]).round(6))

# case: scikit-learn's counts and indices past 32 bits
import io

import numpy as np
from scipy import sparse
from sklearn import datasets, feature_extraction, isotonic, metrics, preprocessing, tree

n = 200_000
halves = np.arange(n) // (n // 2)
assert metrics.pair_confusion_matrix(halves, halves)[0, 0] == n * n // 2
assert metrics.adjusted_rand_score(halves, 1 - halves) == 1
print(f"{metrics.adjusted_mutual_info_score(halves, np.arange(n) // 70_000):.6f}")
stump = tree.DecisionTreeClassifier().fit(np.arange(n)[:, None], halves).tree_
assert stump.threshold[0] == n / 2 - 0.5 and stump.n_node_samples.tolist() == [n, n // 2, n // 2]

wide = sparse.csr_array(([2.0, 3.0], ([0, 0], [5, n - 1])), shape=(1, n))
squares = preprocessing.PolynomialFeatures(include_bias=False).fit_transform(wide)
assert squares.indices[-1] == squares.shape[1] - 1 == n * (n + 3) // 2 - 1
print(squares.indices, squares.indices.dtype, squares.data)
hashed = feature_extraction.FeatureHasher(2**31 - 1).transform([{"a": 1, "b": 2}])
print(hashed.indices, hashed.data, isotonic.isotonic_regression([1.0, 3, 2]))
file = io.BytesIO()
datasets.dump_svmlight_file(np.array([[2**40, 0, 1]]), [1], file)
print(file.getvalue(), datasets.load_svmlight_file(io.BytesIO(file.getvalue()))[0].indices.dtype)
