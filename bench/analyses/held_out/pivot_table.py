import pandas as pd

orders = pd.read_csv("orders.csv")
table = orders.pivot_table("price", index="product", columns="region", aggfunc="mean")
print(table.max().round(3).to_dict())
