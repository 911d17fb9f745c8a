"""The `kadray-dask` command."""

import argparse
import json
import os
import signal
import sys
from collections import Counter
from contextlib import closing
from typing import Any

from distributed import Client

from ..errors import Error
from ._batch import stream
from ._image import render


def _parser() -> argparse.ArgumentParser:
    common = argparse.ArgumentParser(add_help=False)
    where = common.add_mutually_exclusive_group(required=True)
    where.add_argument("--scheduler", metavar="ADDRESS", help="such as tcp://HOST:8786")
    where.add_argument("--scheduler-file", metavar="FILE.json", help="the file that the scheduler wrote")
    common.add_argument("--resume", action="store_true", help="skip what an earlier run finished")
    common.add_argument("--fetch", action="store_true", help="write the files here, and not on the workers")
    common.add_argument("--log", metavar="FILE.jsonl", help="where a line for each job gives its status and timings")
    common.add_argument("-q", "--quiet", action="store_true", help="print no summary")

    parser = argparse.ArgumentParser("kadray-dask", description="Render on a dask.distributed cluster")
    commands = parser.add_subparsers(dest="command", required=True)
    batch = commands.add_parser("batch", parents=[common], allow_abbrev=False, help="render a list of jobs")
    batch.add_argument("jobs", metavar="JOBS.jsonl", help="a job a line, as for kadray batch")
    batch.add_argument("--job-timeout", type=float, metavar="SECONDS", help="stop a job that takes longer")
    one = commands.add_parser(
        "render",
        parents=[common],
        allow_abbrev=False,
        help="share one job among the workers",
        epilog="The flags of kadray render may follow the scene.",
    )
    one.add_argument("scene")
    one.add_argument("-o", "--output", required=True, metavar="IMAGE")
    one.add_argument("--parts", type=int, metavar="N", help="default: 4 for each worker, and at least 16")
    return parser


def _as_keys(flags: list[str], parser: argparse.ArgumentParser) -> dict[str, Any]:
    keys: dict[str, Any] = {}
    open_key = None
    for word in flags:
        if word.startswith("--"):
            name, has_value, value = word[2:].partition("=")
            keys[name] = value if has_value else True
            open_key = None if has_value else name
        elif open_key is None:
            parser.error(f"unexpected argument {word!r}")
        else:
            keys[open_key], open_key = word, None
    return keys


def _batch(client: Client, arguments: argparse.Namespace) -> int:
    counts = Counter[str]()
    options = {key: getattr(arguments, key) for key in ("resume", "fetch", "log", "job_timeout")}
    with closing(stream(client, arguments.jobs, **options)) as finished:
        for record, error in finished:
            counts["failed" if error else record["status"]] += 1
            if arguments.log is None:
                print(json.dumps(record), flush=True)
            if error:
                place = f"{arguments.jobs}:{record['line']}:"
                _say(f"error: {'' if record['error'].startswith(place) else place + '1: '}{record['error']}")
    if not arguments.quiet:
        _say(f"{arguments.jobs}: {counts['ok']} done, {counts['skipped']} finished before, {counts['failed']} failed")
    return 1 if counts["failed"] else 0


def _render(client: Client, arguments: argparse.Namespace, keys: dict[str, Any]) -> int:
    options = {key: getattr(arguments, key) for key in ("parts", "resume", "fetch", "log")}
    records = render(client, arguments.scene, arguments.output, **options, **keys)
    # These change the picture, so they show even when quiet.
    for substitution in dict.fromkeys(line for record in records for line in record.get("substitutions", [])):
        _say(f"approximated: {substitution}")
    if not arguments.quiet:
        done = [record for record in records if record["status"] == "ok"]
        _say(f"{arguments.output}: {len(done)} parts on {len({record['worker'] for record in done})} workers")
    return 0


def _say(message: str) -> None:
    print(message, file=sys.stderr)


def main() -> None:
    """Runs the command line, and exits with a status as `kadray` does."""
    parser = _parser()
    arguments, flags = parser.parse_known_args()
    if arguments.command == "batch" and flags:
        parser.error(f"unexpected argument {flags[0]!r}")
    keys = _as_keys(flags, parser)
    # Dask would wait for it for ever, and say nothing.
    if arguments.scheduler_file is not None and not os.path.exists(arguments.scheduler_file):
        _say(f"waiting for the scheduler to write {arguments.scheduler_file}")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with Client(arguments.scheduler, scheduler_file=arguments.scheduler_file) as client:
            status = _batch(client, arguments) if arguments.command == "batch" else _render(client, arguments, keys)
    except KeyboardInterrupt:
        _say("interrupted; --resume goes on from here")
        status = 130
    except (Error, OSError) as error:
        _say(f"error: {error}")
        status = 1
    sys.exit(status)


if __name__ == "__main__":
    main()
