from datetime import date, timedelta
from decimal import Decimal

balance = Decimal("1000.00")
months: dict[str, Decimal] = {}
for days in range(120_000):
    day = date(1900, 1, 1) + timedelta(days=days)
    if day.weekday() < 5:
        balance += (balance * Decimal("0.0001")).quantize(Decimal("0.01"))
    months[day.isoformat()[:7]] = balance
print(len(months), f"{balance:,}")
