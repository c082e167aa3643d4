import matplotlib.pyplot as plt
import pandas as pd
import seaborn as sns
from scipy.spatial.distance import pdist
from sklearn.cluster import AgglomerativeClustering
from sklearn.datasets import make_blobs
from sklearn.preprocessing import MinMaxScaler

points, _ = make_blobs(150, n_features=3, random_state=4)
frame = pd.DataFrame(MinMaxScaler().fit_transform(points), columns=["age", "visits", "spend"])
print(f"{pdist(frame).mean():.6f}")
frame["segment"] = AgglomerativeClustering(3).fit_predict(frame)
print(frame["segment"].value_counts().sort_index().tolist())

figure, axes = plt.subplots(figsize=(5, 3))
sns.violinplot(frame, x="segment", y="spend", ax=axes)
figure.savefig("/tmp/segments.png")
plt.close(figure)
