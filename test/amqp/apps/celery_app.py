"""Run as a program, this starts workers for its own tasks and prints what becomes of them."""

import os
import signal
import subprocess
import sys
import tempfile
import time

from celery import Celery, group

app = Celery("celery_app", broker=os.environ["AMQP_URL"], backend="rpc://")
app.conf.update(worker_prefetch_multiplier=1, task_acks_late=True)


@app.task
def add(a, b):
    return a + b


@app.task(bind=True, max_retries=5)
def flaky(self):
    if self.request.retries < 2:
        raise self.retry(countdown=0.2)
    return self.request.retries


@app.task
def fail():
    raise ValueError("no stock")


@app.task(bind=True)
def hang_once(self, marker):
    if not os.path.exists(marker):
        open(marker, "w").close()
        time.sleep(600)
    return self.request.delivery_info["redelivered"]


def start_worker(name):
    command = [sys.executable, "-m", "celery", "-A", "celery_app", "worker", "-c", "1", "-n", name + "@test"]
    return subprocess.Popen(command, stdout=sys.stderr, start_new_session=True)


def main():
    # Tasks are named after the module that the workers import.
    from celery_app import add, app, fail, flaky, hang_once

    worker = start_worker("first")
    try:
        print("add", add.delay(2, 3).get(60))
        print("group", [one.get(60) for one in group(add.s(n, n) for n in range(4))().results])
        print("retries", flaky.delay().get(60))
        print("failure", repr(fail.delay().get(60, propagate=False)))
        print("ping", app.control.ping(["first@test"], timeout=10))

        # More countdowns than the prefetch must not hold up a task that is due.
        started = time.time()
        later = [add.apply_async((n, 0), countdown=5) for n in range(5)]
        add.delay(0, 0).get(60)
        print("overtook countdowns", time.time() - started < 5)
        print("countdowns", [one.get(60) for one in later], time.time() - started >= 5)

        with tempfile.TemporaryDirectory() as folder:
            result = hang_once.delay(folder + "/started")
            while not os.listdir(folder):
                time.sleep(0.05)
            os.killpg(worker.pid, signal.SIGKILL)
            worker = start_worker("second")
            print("redelivered after a kill", result.get(60))
    finally:
        os.killpg(worker.pid, signal.SIGKILL)


if __name__ == "__main__":
    main()
