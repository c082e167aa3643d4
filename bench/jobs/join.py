import csv

with open("products.csv") as file:
    weights = {row["product"]: int(row["weight"]) for row in csv.DictReader(file)}
with open("sales.csv") as file:
    print(sum(int(row["units"]) * weights[row["product"]] for row in csv.DictReader(file)))
