import csv

with open("sales.csv") as file:
    prices = [float(row["price"]) for row in csv.DictReader(file)]
print(round(sum(sorted(prices, reverse=True)[:10])))
