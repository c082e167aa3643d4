import csv

units = 0
with open("sales.csv") as file:
    for row in csv.DictReader(file):
        if float(row["price"]) > 450 and row["region"] == "north":
            units += int(row["units"])
print(units)
