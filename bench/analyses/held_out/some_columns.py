import pandas as pd

x = pd.read_csv("x.csv", usecols=["id4", "v2", "v3"])
print(x.groupby("id4").median().sum().round(3).to_dict())
