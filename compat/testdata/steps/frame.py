import numpy as np
import pandas as pd

frame = pd.read_csv("sales.csv")
frame["region"] = frame["region"].astype("category")
frame["day"] = pd.to_datetime(["2024-01-01", "2024-01-02", "2024-01-03"])
frame.index = ["a", "b", "c"]
matrix = np.arange(6, dtype="int16").reshape(2, 3)
version = 3
