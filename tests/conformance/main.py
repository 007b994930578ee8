# SPDX-License-Identifier: MIT
"""Runs piglit or the Vulkan CTS with the passes off and on, and reports what differs."""

import argparse
import os
import random
import sys
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .cts import Cts
from .piglit import Piglit
from .report import Results, read_list
from .suite import FAILURES, Runner, Suite

HERE = Path(__file__).parent


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="tools/conformance", description=__doc__)
    add = parser.add_argument
    add("suite", choices=("piglit", "cts"))
    add("patterns", nargs="*", metavar="PATTERN", help="case names, in which * stands for any text")
    add("--cases", type=Path, metavar="FILE", help="more patterns, one a line")
    add("--sample", type=positive, metavar="N", help="run N of the cases, always the same ones")
    add("--all", action="store_true", help="piglit: every shader test, not only those that compute")
    add("--gpu", action="store_true", help="use the real GPU, not the simulator")
    add("--stock-on-failure", action="store_true",
        help="run with the passes off only those cases that fail with them on")
    add("--expected", type=Path, metavar="FILE",
        help="patterns of cases known to fail with the passes off (default: SUITE-expected.txt)")
    add("--results", type=Path, metavar="FILE", help="default: conformance-results/SUITE.jsonl")
    add("--resume", action="store_true", help="keep the results that the file already holds")
    add("--jobs", type=positive, default=os.cpu_count())
    add("--timeout", type=positive, default=120, metavar="SECONDS", help="for each case")
    add("--memlift", type=Path, required=True, help="the program whose drivers to test")
    add("--deqp", type=Path, metavar="PROGRAM", help="cts: the deqp-vk to run")
    add("--piglit", type=Path, metavar="FOLDER", help="piglit: where bin/ and tests/ are")
    return parser


def batches(suite: Suite, cases: Sequence[str]) -> list[list[str]]:
    groups = defaultdict(list)
    for case in cases:
        groups[suite.group(case)].append(case)
    return [group[start:start + suite.batch_size] for group in groups.values()
            for start in range(0, len(group), suite.batch_size)]


def run(runner: Runner, cases: Sequence[str], results: Results,
        options: argparse.Namespace) -> None:
    def is_due(case: str, side: str) -> bool:
        return not results.status(case, side) and (
            side == "memlift" or not options.stock_on_failure or
            results.status(case, "memlift") in FAILURES)

    def run_batch(batch: Sequence[str]) -> int:
        with tempfile.TemporaryDirectory() as scratch:
            for side in ("memlift", "stock"):
                for result in runner.run([case for case in batch if is_due(case, side)], side,
                                         Path(scratch)):
                    results.add(result)
        return len(batch)

    done = 0
    pool = ThreadPoolExecutor(options.jobs)
    try:
        for count in pool.map(run_batch, batches(runner.suite, cases)):
            done += count
            failed = sum(results.status(case, "memlift") in FAILURES for case in cases)
            print(f"{done}/{len(cases)} cases, {failed} failed", file=sys.stderr,
                  end="\r" if sys.stderr.isatty() else "\n")
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def choose_cases(suite: Suite, options: argparse.Namespace) -> list[str]:
    patterns = options.patterns + (read_list(options.cases) if options.cases else [])
    if options.suite == "cts" and not options.patterns and not options.cases:
        patterns = read_list(HERE / "cts-cases.txt")
    cases = suite.cases(patterns) if patterns or not options.cases else []
    chosen = set(random.Random(0).sample(cases, min(options.sample or len(cases), len(cases))))
    return [case for case in cases if case in chosen]


def main(arguments: Sequence[str] | None = None) -> int:
    parser = make_parser()
    options = parser.parse_intermixed_args(arguments)
    suite: Suite
    if options.suite == "cts" and options.deqp and options.deqp.is_file():
        suite = Cts(options.deqp, options.memlift, not options.gpu)
    elif options.suite == "piglit" and options.piglit:
        suite = Piglit(options.piglit, not options.gpu, not options.all)
    else:
        parser.error("cts needs the path of deqp-vk in --deqp, and piglit its folder in --piglit")

    try:
        cases = choose_cases(suite, options)
        if not cases:
            parser.error("no case matches")
        expected = read_list(options.expected or HERE / f"{options.suite}-expected.txt")
        results = Results(options.results or Path("conformance-results", f"{options.suite}.jsonl"),
                          options.resume)
    except (OSError, ValueError) as error:
        parser.error(str(error))

    run(Runner(suite, options.memlift, not options.gpu, options.timeout), cases, results, options)
    problems = list(results.problems(cases, expected))
    print(*(problem.rstrip().replace("\n", "\n    ") + "\n" for problem in problems),
          *results.summary(cases), sep="\n")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
