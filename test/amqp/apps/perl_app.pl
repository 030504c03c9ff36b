use v5.36;
use AnyEvent::RabbitMQ;

my ($user, $pass, $host, $port, $vhost) = $ENV{AMQP_URL} =~ m{//(.*?):(.*?)@(.*?):(\d+)/(.*)};

# Calls a method, and waits for its answer.
sub call ($target, $method, %options) {
  my $answer = AE::cv;
  my $fail = sub { $answer->croak("@_") };
  $target->$method(%options, on_success => $answer, on_failure => $fail, on_read_failure => $fail);
  return scalar $answer->recv;
}

my $connection = AnyEvent::RabbitMQ->new->load_xml_spec;
call($connection, "connect", host => $host, port => $port, user => $user, pass => $pass, vhost => $vhost);
my $channel = call($connection, "open_channel");
call($channel, "declare_queue", queue => "orders", durable => 1);
$channel->publish(exchange => "", routing_key => "orders", body => "order", header => { headers => { tenant => "a" } });
my $delivered = AE::cv;
call($channel, "consume", queue => "orders", on_consume => $delivered);
my $delivery = $delivered->recv;
say "got ", $delivery->{body}->payload, " for ", $delivery->{header}->headers->{tenant};
