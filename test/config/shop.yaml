x-patient: &patient
  maxRetries: 8
  retryDelayMs: 1m 30s

topics:
  orders:
    description: "订单: placed and paid"
    keyPath: order.id
    groups:
      stock:
        <<: *patient
        deadLetter: { topic: orders.dead }
      mail:
        filter:
          routingKeys: ["order.#"]
      007:
    schedules:
      nightly:
        cron: "0 3 * * *"
        timeZone: Asia/Shanghai
        message:
          key: 42
          data: { account: 12345678901234567890, fee: 1.10, zip: 01234 }
  orders.dead:
  clicks:
    stream: { maxAgeMs: 7d }
  legacy:
    defaultQueueType: quorum
    policies:
      short: { pattern: ^work, definition: { message-ttl: 60000 } }
    exchanges:
      events: { type: topic }
    queues:
      work queue:
        arguments: { x-delivery-limit: 5 }
      log: { type: stream }
    groups:
      work queue: { ratePerSecond: 50 }
    bindings:
      - { source: events, destination: work queue, routingKey: "order.*" }
      - { source: amq.fanout, destination: events, destinationType: exchange }

alertRules:
  - { kind: backlog, topic: orders, group: stock, threshold: 500, channels: [on-call] }
