import pandas as pd

orders = pd.read_csv("orders.csv")
north = orders[orders["region"] == "north"]
print(north.groupby("product")["units"].sum().nlargest(3).to_dict())
