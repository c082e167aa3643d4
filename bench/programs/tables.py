import csv
import io
from collections import defaultdict

text = "region,units,price\n" + "".join(
    f"r{i % 9},{i % 50},{i % 700 / 4}\n" for i in range(150_000)
)
revenue: dict[str, float] = defaultdict(float)
for row in csv.DictReader(io.StringIO(text)):
    revenue[row["region"]] += int(row["units"]) * float(row["price"])
print(sorted(revenue.items()))
