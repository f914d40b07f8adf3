"""A script that reads two files and writes a third."""

import sys

from pyspark.sql import SparkSession
from pyspark.sql import functions as F


@F.udf("string")
def tier(points: int) -> str:
    return "gold" if points is not None and points > 500 else "basic"


spark = SparkSession.builder.appName("baskets").getOrCreate()
baskets = spark.read.json("s3a://shop/raw/baskets/*.json")
members = spark.read.parquet("s3a://shop/members").where(F.col("points") >= 0)

items = baskets.select("member_id", F.explode("items").alias("item"))
sales = (
    items.join(members, items.member_id == members.id, "left")
    .where(tier("points") == "gold")
    .groupBy(F.coalesce("city", F.lit("unknown")).alias("city"))
    .agg(F.sum(F.col("item.price") / F.col("item.quantity")).alias("unit_prices"))
)
sales.write.mode("overwrite").parquet(sys.argv[1])
spark.stop()
