import pandas as pd

orders = pd.read_csv("orders.csv")
print(orders.groupby("region")["price"].sum().round().to_dict())
