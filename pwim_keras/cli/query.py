"""`pwim query`."""

import argparse
import json
from itertools import tee
from typing import TYPE_CHECKING

from pwim_keras.cli.read_flags import typed_pair
from pwim_keras.cli.scored_rows import add_pair_flags, scored_rows, show_one
from pwim_keras.cli.startup import start_tensorflow
from pwim_keras.errors import InputError, PwimError

if TYPE_CHECKING:
    from pwim_keras.serving.client import Client

_CLIENT_FLAGS = (
    "version version_label signature batch_size in_flight timeout retries tls ca_file cert_file "
    "key_file"
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_pair_flags(parser)
    add = parser.add_argument_group("the server").add_argument
    add("--server", metavar="HOST:PORT", required=True, help="its gRPC address")
    add("--model", metavar="NAME", required=True, help="the name that it knows the model by")
    add("--status", action="store_true", help="print the model's versions and signatures instead")
    add("--version", type=int, metavar="N", help="ask this version (default: the highest loaded)")
    add("--version-label", metavar="LABEL", help="ask the version with this label")
    add("--signature", default="serving_default", metavar="NAME", help="(default: %(default)s)")
    add("--batch-size", type=int, default=64, metavar="N", help="pairs a request (default: 64)")
    add("--in-flight", type=int, default=4, metavar="N", help="requests at once (default: 4)")
    add("--timeout", type=float, default=30, metavar="SECONDS", help="an attempt (default: 30)")
    add("--retries", type=int, default=4, metavar="N", help="while absent or busy (default: 4)")
    add("--tls", action="store_true", help="encrypt, trusting the system's authorities")
    add("--ca-file", metavar="PEM", help="encrypt, trusting these authorities")
    add("--cert-file", metavar="PEM", help="this client's certificate")
    add("--key-file", metavar="PEM", help="this client's key")


def run(args: argparse.Namespace) -> None:
    if (args.file is not None) + (args.pair is not None) + args.status != 1:
        raise InputError("give one of: a FILE of pairs, --pair A B, or --status.")
    if args.file is not None:
        _query_file(args)
        return
    if args.out is not None:
        raise InputError("--out goes with a FILE. Otherwise the answer is printed.")
    with _connect(args) as client:
        if args.status:
            report = {"versions": client.status(), "signatures": client.metadata()}
            print(json.dumps(report, indent=2))
        else:
            is_record = any(text.lstrip().startswith("{") for text in args.pair)
            a, b = typed_pair(args.pair, client.fields if is_record else ())
            show_one(client.predict([a], [b]))


def _query_file(args: argparse.Namespace) -> None:
    failure = None
    with _connect(args) as client, scored_rows(args, client.fields) as scored:
        to_send, to_write = tee(scored.batches(args.batch_size))
        try:
            for answer in client.stream((batch.text_a, batch.text_b) for batch in to_send):
                scored.add(next(to_write).rows, answer)
        except (PwimError, KeyboardInterrupt) as error:
            if not scored.count:
                raise
            failure = str(error) or "interrupted."  # leaving the block normally keeps the rows
    if failure is not None:
        raise PwimError(
            f"{failure} The output is incomplete: it has the first {scored.count:,} rows only."
        )
    scored.report()


def _connect(args: argparse.Namespace) -> "Client":
    start_tensorflow(args.verbose)
    from pwim_keras.serving.client import Client

    options = {name: getattr(args, name) for name in _CLIENT_FLAGS.split()}
    return Client(args.server, args.model, **options)
