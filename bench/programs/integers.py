import math

digits = math.isqrt(2 * 10**160_000)
print(digits % 10**9, math.factorial(60_000).bit_length(), pow(3, 2**2000 + 1, 2**3000 - 1) % 97)
