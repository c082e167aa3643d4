import pandas as pd

orders = pd.read_csv("orders.csv")
best = orders.loc[orders.groupby("region")["price"].idxmax()]
print(best.sort_values("region")[["region", "id", "price"]].to_numpy().tolist())
