# faults: 4
# Stochastic gradient descent on shuffled data.
command -v python3 >/dev/null || exit 77
python3 - "$1" <<'END'
import random, sys, tempfile, time, uuid
fault, w, b = int(sys.argv[1]), 0.0, 0.0
data = [(x / 100, 3 * x / 100 + (2 if fault == 1 else 1) + (x % 7 - 3) / 30) for x in range(200)]
print("run", uuid.uuid4())
for epoch in range(1, 6 if fault == 2 else 9):
    start = time.time()
    random.shuffle(data)
    for x, y in data:
        error = w * x + b - y
        rate = {3: 1e-4, 4: 5.0}.get(fault, 0.02)
        w, b = w - rate * error * x, b - rate * error
    loss = sum((w * x + b - y) * (w * x + b - y) for x, y in data) / len(data)
    print(f"Epoch {epoch}/8 - {1e6 * (time.time() - start):.0f}us - loss: {loss:.4f}")
print({"w": round(w, 4), "b": round(b, 4)})
with tempfile.NamedTemporaryFile(suffix=".bin") as file: print("saved to", file.name)
END
