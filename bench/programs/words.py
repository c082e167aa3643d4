from collections import Counter

syllables = ["ka", "lo", "mi", "su", "te", "ra", "no"]
text = " ".join(syllables[i % 7] + syllables[i // 7 % 7] + str(i % 97) for i in range(500_000))
counts = Counter(word.upper().strip("0") for word in text.split())
print(len(counts), counts.most_common(3))
