"""Functions from DataFrames to a DataFrame."""

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F


def clean(events: DataFrame) -> DataFrame:
    """Each user's latest event that has an amount, with its size."""
    latest = Window.partitionBy("user_id").orderBy(F.desc("day"))
    return (
        events.filter(F.col("amount") > 0)
        .withColumn("day", F.to_date("timestamp", "dd/MM/yyyy"))
        .withColumn("place", F.row_number().over(latest))
        .filter("place = 1")
        .select("user_id", "day", F.when(F.col("amount") >= 100, "large").otherwise("small").alias("size"))
    )
