import pandas as pd

orders = pd.read_csv("orders.csv")
orders["revenue"] = orders["units"] * orders["price"]
groups = orders.groupby(["region", "product"])
totals = groups.agg(revenue=("revenue", "sum"), orders=("id", "count"))
print(totals.sort_values("revenue", ascending=False).head(3).round().to_dict("index"))
