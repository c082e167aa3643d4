import pandas as pd

orders = pd.read_csv("orders.csv")
print(orders["region"].value_counts().to_dict(), orders["product"].nunique())
