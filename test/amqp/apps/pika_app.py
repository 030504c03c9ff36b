import datetime
import decimal
import os

import pika

parameters = pika.URLParameters(os.environ["AMQP_URL"] + "?heartbeat=1")
connection = pika.BlockingConnection(parameters)
channel = connection.channel()
channel.confirm_delivery()
queue = channel.queue_declare("", exclusive=True).method.queue

headers = {"price": decimal.Decimal("19.90"), "at": datetime.datetime(2030, 1, 2), "raw": b"\xff", "list": [None, {"a": 2**40}]}
channel.basic_publish("", queue, b"\x00\xff" * 200_000, pika.BasicProperties(headers=headers))
_, properties, body = channel.basic_get(queue, auto_ack=True)
print("round trip", properties.headers == headers, len(body))

try:
    channel.basic_publish("amq.direct", "nowhere", "m", mandatory=True)
except pika.exceptions.UnroutableError as error:
    print("returned", error.messages[0].method.reply_text)

connection.sleep(4)
print("alive", connection.is_open)

for number in range(5):
    channel.basic_publish("", queue, str(number))
channel.basic_qos(prefetch_count=2)
for delivery, _, body in channel.consume(queue):
    channel.basic_ack(delivery.delivery_tag)
    if body == b"4":
        break
channel.cancel()
print("left", channel.queue_declare(queue, passive=True).method.message_count)

try:
    channel.queue_declare("missing", passive=True)
except pika.exceptions.ChannelClosedByBroker as error:
    print("refused", error.reply_code)
connection.close()
