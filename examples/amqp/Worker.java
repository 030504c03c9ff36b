import static java.nio.charset.StandardCharsets.UTF_8;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.Channel;
import com.rabbitmq.client.ConnectionFactory;

/** An ordinary RabbitMQ program. Only its URL says GlassMQ: AMQP_URL=amqp://billing:TOKEN@127.0.0.1:5672/%2F */
public class Worker {
  public static void main(String[] args) throws Exception {
    ConnectionFactory factory = new ConnectionFactory();
    factory.setUri(System.getenv("AMQP_URL"));
    // The console shows this name in the history of each message.
    Channel channel = factory.newConnection("billing-1").createChannel();
    channel.exchangeDeclare("orders", "topic", true);
    channel.queueDeclare("billing", true, false, false, null);
    channel.queueBind("billing", "orders", "order.*");

    // The console finds a message by its messageId.
    channel.confirmSelect();
    AMQP.BasicProperties properties = new AMQP.BasicProperties.Builder().messageId("1002").deliveryMode(2).build();
    channel.basicPublish("orders", "order.placed", properties, "1002".getBytes(UTF_8));
    channel.waitForConfirmsOrDie(10_000);

    channel.basicQos(20);
    channel.basicConsume("billing", false, (consumerTag, delivery) -> {
      long tag = delivery.getEnvelope().getDeliveryTag();
      try {
        System.out.println("Billing order " + Long.parseLong(new String(delivery.getBody(), UTF_8)));
        channel.basicAck(tag, false);
      } catch (NumberFormatException notAnOrder) {
        // It becomes a dead letter, which the console shows and can redrive.
        channel.basicReject(tag, false);
      }
    }, consumerTag -> System.exit(1));
  }
}
