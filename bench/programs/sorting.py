import random

generator = random.Random(1)
records = [(generator.randrange(1000), generator.random(), str(i)) for i in range(150_000)]
print(sorted(records)[7], sorted(records, key=lambda record: record[2])[7])
