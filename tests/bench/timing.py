"""What the two peers in Python share. It needs only the standard library."""

import multiprocessing
import time


def summary(seconds):
    seconds = sorted(seconds)
    return {f"p{p}_ms": 1000 * seconds[len(seconds) * p // 100] for p in (50, 99)}


def _write(make_writer, job, number, barrier, results):
    write, taken, failed = make_writer(job), [], 0
    barrier.wait()
    start = time.monotonic()
    while (now := time.monotonic()) < start + job["seconds"]:
        try:
            write((len(taken) + failed) * job["writers"] + number)
            taken.append(time.monotonic() - now)
        except Exception as error:
            print(f"a commit failed: {error}"[:300])
            failed += 1
    results.put((taken, failed, now - start))


def commits(make_writer, job):
    """Each writer is a process. `make_writer` gives a function that makes a numbered commit."""
    context = multiprocessing.get_context("spawn")
    barrier, results = context.Barrier(job["writers"]), context.Queue()
    for number in range(job["writers"]):
        context.Process(target=_write, args=(make_writer, job, number, barrier, results)).start()
    taken, failed, spans = zip(
        *(results.get(timeout=900) for _ in range(job["writers"])), strict=True
    )
    done = [seconds for some in taken for seconds in some]
    rate = len(done) / max(spans)
    return {"per_second": rate, "commits": len(done), "failed": sum(failed)} | summary(done)


def plans(plan, job):
    """The first plan is apart from the rest, unless it leaves no time for another."""
    taken = []
    for low, high in job["filters"]:
        start = time.monotonic()
        found = plan(job["column"], low, high)
        taken.append(time.monotonic() - start)
        assert found == job["matches"], (found, low, high)
        if sum(taken) > job["seconds"]:
            break
    return {"first_ms": 1000 * taken[0]} | summary(taken[1:] or taken)
