<?php
require "Symfony/Component/Messenger/Bridge/Amqp/autoload.php";

use Symfony\Component\Messenger\Bridge\Amqp\Transport\AmqpTransport;
use Symfony\Component\Messenger\Bridge\Amqp\Transport\Connection;
use Symfony\Component\Messenger\Envelope;
use Symfony\Component\Messenger\Stamp\DelayStamp;

class Order
{
    public function __construct(public string $name) {}
}

$transport = new AmqpTransport(Connection::fromDsn(getenv("AMQP_URL") . "/messages", ["confirm_timeout" => 30]));
$transport->send(new Envelope(new Order("now")));
// A delay is a queue of its own, with a TTL and an expiry.
$transport->send(new Envelope(new Order("later"), [new DelayStamp(500)]));

for ($handled = 0; $handled < 2; usleep(20_000)) {
    foreach ($transport->get() as $envelope) {
        echo "handled {$envelope->getMessage()->name}\n";
        $transport->ack($envelope);
        $handled++;
    }
}
echo "left {$transport->getMessageCount()}\n";
