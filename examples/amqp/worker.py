"""An ordinary pika program. Only its URL says GlassMQ: AMQP_URL=amqp://shipping:TOKEN@127.0.0.1:5672/%2F"""

import json
import os

import pika


def on_order(channel, delivery, properties, body):
    try:
        print(f"Shipping order {json.loads(body)['orderNo']}", flush=True)
    except (ValueError, KeyError):
        # It becomes a dead letter, which the console shows and can redrive.
        channel.basic_reject(delivery.delivery_tag, requeue=False)
    else:
        channel.basic_ack(delivery.delivery_tag)


channel = pika.BlockingConnection(pika.URLParameters(os.environ["AMQP_URL"])).channel()
channel.exchange_declare("orders", "topic", durable=True)
channel.queue_declare("shipping", durable=True)
channel.queue_bind("shipping", "orders", "order.paid")

# The console finds a message by its message_id.
channel.confirm_delivery()
properties = pika.BasicProperties(message_id="1001", content_type="application/json", delivery_mode=2)
channel.basic_publish("orders", "order.paid", json.dumps({"orderNo": 1001}), properties)

channel.basic_qos(prefetch_count=20)
channel.basic_consume("shipping", on_order)
channel.start_consuming()
