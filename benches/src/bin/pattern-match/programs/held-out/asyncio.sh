# faults: 4
# Tasks that log lines of JSON.
command -v python3 >/dev/null || exit 77
python3 - "$1" <<'END'
import asyncio, json, os, random, sys, time
fault = int(sys.argv[1])
def log(**fields): print(json.dumps({"ts": time.time(), "pid": os.getpid(), **fields}))
async def serve(number, route):
    start = time.perf_counter()
    await asyncio.sleep(random.random() / 100)
    status = 500 if (fault, number) == (1, 3) else 200
    log(request=number, route=route, status=status, size=100 * number + ((fault, number) == (2, 5)), latency_ms=round(1e3 * (time.perf_counter() - start), 2))
async def main():
    log(event="up")
    routes = ["/users", "/orders", "/health", "/users"] * 2
    await asyncio.gather(*(serve(*it) for it in enumerate(routes[: 7 if fault == 3 else 8])))
    log(event="crashed" if fault == 4 else "down")
asyncio.run(main())
END
