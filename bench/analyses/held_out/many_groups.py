import pandas as pd

x = pd.read_csv("x.csv")
spread = x.groupby("id3").agg(most=("v1", "max"), least=("v2", "min"))
print((spread["most"] - spread["least"]).value_counts().sort_index().to_dict())
