import pandas as pd

orders = pd.read_csv("orders.csv").dropna()
orders = orders[orders["units"] >= 5]
summary = orders.groupby("region")[["units", "price"]].agg(["mean", "std"])
print(orders.head().shape, summary.round(3).to_numpy().tolist())
