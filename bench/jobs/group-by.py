import csv

revenue: dict[str, float] = {}
with open("sales.csv") as file:
    for row in csv.DictReader(file):
        amount = int(row["units"]) * float(row["price"])
        revenue[row["region"]] = revenue.get(row["region"], 0) + amount
print(round(max(revenue.values())))
