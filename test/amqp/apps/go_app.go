package main

import (
	"context"
	"fmt"
	"os"
	"strconv"

	amqp "github.com/rabbitmq/amqp091-go"
)

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func main() {
	const count = 2000
	connection := must(amqp.Dial(os.Getenv("AMQP_URL")))
	defer connection.Close()
	out, in := must(connection.Channel()), must(connection.Channel())
	check(out.ExchangeDeclare("events", "fanout", true, false, false, false, nil))
	queue := must(out.QueueDeclare("audit", true, false, false, false, amqp.Table{"x-queue-type": "quorum"}))
	check(out.QueueBind(queue.Name, "", "events", false, nil))
	check(in.Qos(50, 0, false))
	deliveries := must(in.Consume(queue.Name, "", false, false, false, false, nil))

	check(out.Confirm(false))
	confirms := out.NotifyPublish(make(chan amqp.Confirmation, count))
	for n := 0; n < count; n++ {
		check(out.PublishWithContext(context.Background(), "events", "", true, false, amqp.Publishing{Body: []byte(strconv.Itoa(n))}))
	}
	confirmed, inOrder := 0, 0
	for n := 0; n < count; n++ {
		if (<-confirms).Ack {
			confirmed++
		}
		delivery := <-deliveries
		if string(delivery.Body) == strconv.Itoa(n) {
			inOrder++
		}
		check(delivery.Ack(false))
	}
	fmt.Println("confirmed", confirmed, "in order", inOrder)
	check(in.Close())
	fmt.Println("left", must(out.QueueInspect(queue.Name)).Messages)
}
