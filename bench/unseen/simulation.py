import math
import random
import statistics

generator = random.Random(7)
finals = []
for _ in range(2500):
    price = 100.0
    for _ in range(250):
        price *= math.exp(generator.gauss(0.0002, 0.01))
    finals.append(price)
print(f"{statistics.mean(finals):.4f} {statistics.stdev(finals):.4f}")
