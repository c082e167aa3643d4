"""Revenue by region, from made-up figures: mayfly run sales.py --file sales.csv"""

import csv
from collections import defaultdict
from decimal import Decimal

revenue: dict[str, Decimal] = defaultdict(Decimal)
with open("sales.csv", newline="") as file:
    for row in csv.DictReader(file):
        revenue[row["region"]] += int(row["units"]) * Decimal(row["price"])

for region in sorted(revenue, key=revenue.__getitem__, reverse=True):
    print(f"{region:<8}{revenue[region]:>10,}")

float(sum(revenue.values()))
