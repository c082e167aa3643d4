import numpy as np
from sklearn.ensemble import RandomForestClassifier

random = np.random.default_rng(1)
features = random.normal(size=(10_000, 10))
bought = features[:, 0] * features[:, 1] + features[:, 2] + random.normal(size=10_000) > 0
forest = RandomForestClassifier(random_state=1).fit(features, bought)
print(forest.feature_importances_.round(6).tolist())
