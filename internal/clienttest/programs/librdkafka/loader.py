"""Writes transactions of the given lengths in turn. After a failure it starts again with a new producer."""

import argparse
import itertools
import signal
import threading
import time
import uuid

from confluent_kafka import KafkaException, Producer

parser = argparse.ArgumentParser()
for name in "servers", "application", "topic":
    parser.add_argument("--" + name)
parser.add_argument("--timeout-ms", type=int)
parser.add_argument("--length-ms", type=int, action="append")
parser.add_argument("--write-every-ms", type=int)
args = parser.parse_args()

stopping = threading.Event()
signal.signal(signal.SIGTERM, lambda *_: stopping.set())
settings = {
    "bootstrap.servers": args.servers,
    "transactional.id": f"{args.application}-{uuid.uuid4()}",
    "transaction.timeout.ms": args.timeout_ms,
}


def transact(producer, length):
    producer.begin_transaction()
    end = time.monotonic() + length
    while time.monotonic() < end and not stopping.is_set():
        producer.produce(args.topic, b"row", partition=0)
        producer.flush()
        stopping.wait(min(args.write_every_ms / 1000, end - time.monotonic()))
    producer.commit_transaction()


lengths = itertools.cycle(args.length_ms)
while not stopping.is_set():
    try:
        producer = Producer(settings)
        producer.init_transactions()
        while not stopping.is_set():
            transact(producer, next(lengths) / 1000)
    except (KafkaException, SystemError) as error:
        print(error, flush=True)
        stopping.wait(1)
