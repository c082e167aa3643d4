import pandas as pd

x = pd.read_csv("x.csv")
sums = x.groupby(["id1", "id2"], as_index=False).agg({"v1": "sum", "v3": "mean"})
print(len(sums), sums["v1"].max(), round(sums["v3"].min(), 4))
