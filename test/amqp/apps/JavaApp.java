import com.rabbitmq.client.*;
import java.io.IOException;
import java.math.BigDecimal;
import java.util.*;
import java.util.concurrent.*;

public class JavaApp {
  public static void main(String[] args) throws Exception {
    ConnectionFactory factory = new ConnectionFactory();
    factory.setUri(System.getenv("AMQP_URL"));
    try (Connection connection = factory.newConnection()) {
      Channel channel = connection.createChannel();
      channel.queueDeclare("work", true, false, false, Map.of("x-dead-letter-exchange", "", "x-dead-letter-routing-key", "wait"));
      channel.queueDeclare("wait", true, false, false,
          Map.of("x-dead-letter-exchange", "", "x-dead-letter-routing-key", "work", "x-message-ttl", 50));

      Map<String, Object> headers = Map.of("price", new BigDecimal("19.90"), "small", (short) 3, "at", new Date(5000));
      channel.txSelect();
      channel.basicPublish("", "work", new AMQP.BasicProperties.Builder().headers(headers).build(), new byte[0]);
      channel.txCommit();

      Channel worker = connection.createChannel();
      BlockingQueue<Delivery> deliveries = new LinkedBlockingQueue<>();
      CountDownLatch cancelled = new CountDownLatch(1);
      worker.basicConsume("work", false, (tag, delivery) -> deliveries.add(delivery), tag -> cancelled.countDown());
      for (int round = 0; round < 3; round++) worker.basicReject(deliveries.take().getEnvelope().getDeliveryTag(), false);
      Map<String, Object> got = deliveries.take().getProperties().getHeaders();
      Object count = ((Map<?, ?>) ((List<?>) got.get("x-death")).get(0)).get("count");
      System.out.println("deaths " + count + " " + count.getClass().getSimpleName());
      System.out.println("headers " + got.entrySet().containsAll(headers.entrySet()));

      channel.queueDelete("work");
      System.out.println("cancelled " + cancelled.await(20, TimeUnit.SECONDS));
      try {
        channel.queueDeclarePassive("work");
      } catch (IOException error) {
        AMQP.Channel.Close close = (AMQP.Channel.Close) ((ShutdownSignalException) error.getCause()).getReason();
        System.out.println("refused " + close.getReplyCode() + " " + close.getClassId() + " " + close.getMethodId());
      }
    }
  }
}
