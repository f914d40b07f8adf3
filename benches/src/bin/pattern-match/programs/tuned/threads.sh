# faults: 5
# Python's logging, from a pool of threads.
command -v python3 >/dev/null || exit 77
python3 - "$1" <<'END'
import concurrent.futures, logging, random, sys, time
fault = int(sys.argv[1])
logging.basicConfig(level="INFO", format="%(asctime)s %(levelname)-7s [%(threadName)s] %(message)s")
def work(job):
    logging.info("job %d started", job)
    start = time.time()
    time.sleep(random.random() / 200)
    if (fault, job) == (1, 5): logging.error("job %d lost its lock", job)
    result = job * job + ((fault, job) == (2, 7))
    if (fault, job) != (3, 2): logging.info("job %d gave %d in %.1f ms", job, result, 1e3 * (time.time() - start))
    return job * job
logging.info("pool is up")
with concurrent.futures.ThreadPoolExecutor(4) as pool:
    total = sum(pool.map(work, list(range(12)) + [0] * (fault == 4)))
logging.info("total %d", total - (fault == 5))
END
