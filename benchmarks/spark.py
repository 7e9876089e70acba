"""Time and memory of one GX validation of a large Spark table.

    python -m benchmarks.spark [--rows 1000000 10000000] [--one-process]

Two executors run in processes of their own, on this machine's loopback interface. One store loses
200 weights, which the test must find. It needs pyspark, Java and psutil.
"""

import argparse
import multiprocessing
import os
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any
from unittest import mock

import psutil
import pyspark
from pyspark.sql import DataFrame, SparkSession, functions

from benchmarks.lost_weights import LOST, memory_and_verdict
from missingness.sources.lazy.source import LazySource


def start_spark(folder: str, one_process: bool) -> SparkSession:
    home = Path(pyspark.__file__).parent
    scala = next(home.glob("jars/spark-core_*.jar")).name.split("_")[1].split("-")[0]
    os.environ.update(
        SPARK_HOME=str(home),
        SPARK_SCALA_VERSION=scala,
        SPARK_LOCAL_IP="127.0.0.1",
        SPARK_LOCAL_HOSTNAME="localhost",
        SPARK_WORKER_DIR=folder,
    )
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.executor.memory": "2g",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.shuffle.partitions": "8",
        "spark.sql.warehouse.dir": folder,
    }
    master = "local[2]" if one_process else "local-cluster[2,1,2048]"
    return SparkSession.builder.master(master).config(map=settings).getOrCreate()


def sales(spark: SparkSession, rows: int, path: str) -> DataFrame:
    spark.range(rows, numPartitions=4).selectExpr(
        "id",
        "concat('store ', id % 500) AS store",
        "element_at(array('web', 'shop', 'phone'), 1 + int(rand(1) * 3)) AS channel",
        "timestamp_seconds(1704067200 + int(rand(2) * 365 * 86400)) AS sold_at",
        "if(rand(3) > 0.1, cast(rand(4) * 100 AS decimal(10, 2)), null) AS price",
        "if(rand(5) > 0.05, 1 + int(rand(6) * 9), null) AS quantity",
        "rand(7) > 0.3 AS paid",
        f"if(id % {rows // LOST} <> 7, rand(8), null) AS weight",
    ).write.parquet(path)
    return spark.read.parquet(path)


def timed(run: Callable[[], object]) -> tuple[float, float]:
    """Seconds on the clock, and on the processors for Python, the driver and the executors."""

    def processor_seconds() -> float:
        family = [psutil.Process(), *psutil.Process().children(recursive=True)]
        return sum(sum(process.cpu_times()[:2]) for process in family)

    before, start = processor_seconds(), time.perf_counter()
    run()
    return time.perf_counter() - start, processor_seconds() - before


def measure(rows: int, one_process: bool) -> str:
    import great_expectations as gx

    from gx_missingness import ExpectMissingnessToBeCompletelyAtRandom

    with tempfile.TemporaryDirectory() as folder, start_spark(folder, one_process) as spark:
        frame = sales(spark, rows, f"{folder}/sales")
        nulls = [functions.count_if(functions.isnull(name)) for name in frame.columns]
        count = min(timed(lambda: frame.agg(*nulls).collect()) for _ in range(2))

        source = gx.get_context(mode="ephemeral").data_sources.add_spark("spark", persist=False)
        definition = source.add_dataframe_asset("sales").add_batch_definition_whole_dataframe("all")
        batch = definition.get_batch({"dataframe": frame})
        expectation, outcomes = ExpectMissingnessToBeCompletelyAtRandom(), []
        first = timed(lambda: batch.validate(expectation))
        exact, outliers = [], LazySource.outliers

        def timed_outliers(*arguments: Any) -> Any:
            found = []
            exact.append(timed(lambda: found.append(outliers(*arguments)))[1])
            return found[0]

        with mock.patch.object(LazySource, "outliers", timed_outliers):
            test = timed(lambda: outcomes.append(batch.validate(expectation)))
    details = outcomes[0].result["details"]
    return (
        f"| {details['rows']:,} | {count[1]:.1f} s | {first[1]:.1f} s | {test[1]:.1f} s "
        f"| {(test[1] - sum(exact)) / count[1]:.1f} | {sum(exact) / count[1]:.1f} "
        f"| {memory_and_verdict(details)} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[1_000_000, 10_000_000])
    parser.add_argument("--one-process", action="store_true", help="use Spark's local mode")
    arguments = parser.parse_args()
    print(
        "| Rows | Null count | First validation | Second | Its sample and test, as a ratio "
        "| Exact counts add | Python's peak memory | Store found |\n" + "|---" * 8 + "|"
    )
    for rows in arguments.rows:
        # A fresh process for each size, so that each has its own peak.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            print(pool.submit(measure, rows, arguments.one_process).result(), flush=True)


if __name__ == "__main__":
    main()
