require "bunny"

connection = Bunny.new(ENV["AMQP_URL"]).start
channel = connection.create_channel(nil, 4)
channel.confirm_select
to = ->(queue) { { "x-dead-letter-exchange" => "", "x-dead-letter-routing-key" => queue } }
channel.queue("retry", durable: true, arguments: to["work"].merge("x-message-ttl" => 100))
work = channel.queue("work", durable: true, arguments: to["retry"])

done = Queue.new
work.subscribe(manual_ack: true) do |delivery, properties, _body|
  deaths = properties.headers&.fetch("x-death") || []
  next channel.reject(delivery.delivery_tag, false) if deaths.none? { |death| death["count"] == 2 }

  channel.ack(delivery.delivery_tag)
  done << deaths.map { |death| "#{death["reason"]} #{death["count"]}" }
end
work.publish("order")
puts "confirmed #{channel.wait_for_confirms}"
puts "deaths #{done.pop.join(", ")}"
puts "exists #{connection.queue_exists?("work")} #{connection.queue_exists?("missing")}"
connection.close
