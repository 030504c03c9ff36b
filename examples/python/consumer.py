"""A GlassMQ consumer in Python's standard library: python3 consumer.py TOPIC GROUP"""

import http.client
import json
import os
import signal
import socket
import sys
import threading
import time
import traceback
import urllib.error
import urllib.parse
import urllib.request

stopping = threading.Event()


def handle(delivery):
    """Your work. Raising an exception means retry.

    A message comes again if this process dies between the work and the ack. So make the work safe to repeat: give the
    order number to the carrier as an idempotency key, or record it under a unique index.
    """
    order = json.loads(delivery["data"])
    print(f"Shipping order {order['orderNo']}", flush=True)


def post(url, body, timeout=30):
    """One try. Returns None if another try may work."""
    headers = {"Authorization": f"Bearer {os.environ['GLASSMQ_TOKEN']}", "Content-Type": "application/json"}
    request = urllib.request.Request(url, json.dumps(body).encode(), headers)
    try:
        with urllib.request.urlopen(request, timeout=timeout) as response:
            return json.load(response)
    except urllib.error.HTTPError as error:
        if error.code not in (408, 429) and error.code < 500:
            sys.exit(f"The broker refused: {error.read().decode()}")
        print(f"The broker answered {error.code}", file=sys.stderr)
    except (OSError, http.client.HTTPException) as error:
        print(f"No answer from the broker ({error})", file=sys.stderr)
    return None


def post_until_answered(url, body):
    """Keeps trying while the broker restarts."""
    while (answer := post(url, body)) is None:
        if stopping.is_set():
            sys.exit("Stopped while the broker was away.")
        time.sleep(1)
    return answer


def keep_lease(url, receipt, lease_ms, done):
    """Extends the lease until the work is done. Without this, a slow handler's message would go to another consumer."""
    while not done.wait(lease_ms / 4000):
        post(f"{url}/extend", {"receipts": [receipt], "leaseMs": lease_ms}, timeout=lease_ms / 4000)


def attempt(delivery):
    try:
        handle(delivery)
        return {"receipt": delivery["receipt"], "outcome": "success"}
    except Exception:
        return {"receipt": delivery["receipt"], "outcome": "retry", "error": traceback.format_exc()}


def process(url, delivery, lease_ms):
    done = threading.Event()
    threading.Thread(target=keep_lease, args=(url, delivery["receipt"], lease_ms, done), daemon=True).start()
    try:
        [result] = post_until_answered(f"{url}/ack", {"acks": [attempt(delivery)]})["results"]
    finally:
        done.set()
    if result["status"] != "ok":
        print(f"The ack of message {delivery['id']} was {result['status']}, so it may come again", file=sys.stderr)


def consume(topic, group):
    broker = os.environ.get("GLASSMQ_URL", "http://127.0.0.1:8080").split(",")[0].strip().rstrip("/")
    url = f"{broker}/api/v1/topics/{urllib.parse.quote(topic)}/groups/{urllib.parse.quote(group)}"
    # One at a time, so that no lease runs out while its message waits for the handler. For more speed, run more copies.
    pull = {"max": 1, "waitMs": 2000, "consumer": f"{socket.gethostname()}-{os.getpid()}"}
    while not stopping.is_set():
        pulled = post_until_answered(f"{url}/pull", pull)
        for delivery in pulled["deliveries"]:
            process(url, delivery, pulled["leaseMs"])


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    for name in (signal.SIGINT, signal.SIGTERM):
        signal.signal(name, lambda *_: stopping.set())
    consume(*sys.argv[1:])
