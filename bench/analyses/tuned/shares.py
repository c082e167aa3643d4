import pandas as pd

x = pd.read_csv("x.csv")
x["share"] = x["v3"] / x.groupby("id1")["v3"].transform("sum")
chosen = x[x["id2"].isin(["id001", "id002", "id003"])]
print(chosen.groupby("id2")["share"].sum().round(5).to_dict())
