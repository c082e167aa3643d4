import numpy as np
from sklearn.linear_model import LogisticRegression

random = np.random.default_rng(1)
features = random.normal(size=(200, 4))
bought = features @ [1, -2, 0.5, 0] + random.normal(size=200) > 0
model = LogisticRegression().fit(features, bought)
print(model.score(features, bought))
