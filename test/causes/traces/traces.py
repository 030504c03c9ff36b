import http.server, json, smtplib, sqlite3, threading, traceback, urllib.request, uuid


class Statuses(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_error(int(self.path[1:]))

    def log_message(self, *_):
        pass


server = http.server.HTTPServer(("127.0.0.1", 0), Statuses)
threading.Thread(target=server.serve_forever, daemon=True).start()


def fetch(status):
    urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"http://127.0.0.1:{server.server_port}/{status}")


def throw(error):
    raise error


def raise_from(order, work):
    try:
        work()
    except Exception as error:
        raise RuntimeError(f"order {order} was not saved") from error


def raise_while_handling(work):
    try:
        work()
    except Exception:
        raise ValueError("the rollback failed")


def group(count, work):
    errors = []
    for index in range(count):
        try:
            work(index)
        except Exception as error:
            errors.append(error)
    raise ExceptionGroup("the batch failed", errors)


def reserve(order):
    return order["stock"]


def charge(order):
    return order["price"]


def check(order):
    assert order > 0
    assert order < 0


def insert(column, order):
    database = sqlite3.connect(":memory:")
    database.execute(f"CREATE TABLE orders (id, {column} NOT NULL)")
    database.execute("INSERT INTO orders (id) VALUES (?)", [order])


causes = {
    "no key address1": lambda n: {}["address1"],
    "no key line2": lambda n: {}["line2"],
    "no key that is an id": lambda n: {}[f"user{n}"],
    "no attribute address1": lambda n: None.address1,
    "no attribute address2": lambda n: None.address2,
    "not a number": lambda n: int("abcdefgh"[n % 5 :]),
    "not JSON": lambda n: json.loads(" " * (n % 9) + "<html>"),
    "HTTP 401": lambda n: fetch(401),
    "HTTP 503": lambda n: fetch(503),
    "SMTP 550": lambda n: throw(smtplib.SMTPDataError(550, f"refused, id {uuid.uuid4()}".encode())),
    "SMTP 421": lambda n: throw(smtplib.SMTPDataError(421, f"refused, id {uuid.uuid4()}".encode())),
    "raised from HTTP 401": lambda n: raise_from(n, lambda: fetch(401)),
    "raised from HTTP 503": lambda n: raise_from(n, lambda: fetch(503)),
    "raised from a missing key": lambda n: raise_from(n, lambda: {}["zip"]),
    "raised while handling a missing key": lambda n: raise_while_handling(lambda: {}["zip"]),
    "raised while handling a missing file": lambda n: raise_while_handling(lambda: open(f"/invoices/{n}.pdf")),
    "a second line": lambda n: throw(ValueError(f"1 error in order {n}\nzip\n  Field required")),
    "another second line": lambda n: throw(ValueError(f"1 error in order {n}\ncity\n  Field required")),
    "a group of one kind": lambda n: group(1 + n % 3, lambda index: {}[n + index]),
    "a group of another kind": lambda n: group(1 + n % 3, lambda index: open(f"/invoices/{index}.pdf")),
    "a group without tracebacks": lambda n: throw(ExceptionGroup("the batch failed", [TimeoutError(f"order {n}")] * (1 + n % 3))),
    "None in reserve": lambda n: reserve(None),
    "None in charge": lambda n: charge(None),
    "the first assertion": lambda n: check(-n),
    "the second assertion": lambda n: check(n),
    "no address1 in SQL": lambda n: insert("address1", n),
    "no address2 in SQL": lambda n: insert("address2", n),
}

for name, work in causes.items():
    for n in (7, 503, 90412):
        try:
            work(n)
        except Exception:
            print(f"=== {name}\n{traceback.format_exc()}", end="")
