import pandas as pd

orders = pd.read_csv("orders.csv", parse_dates=["day"])
orders["revenue"] = orders["units"] * orders["price"]
print(orders.groupby(orders["day"].dt.month)["revenue"].sum().round().to_dict())
