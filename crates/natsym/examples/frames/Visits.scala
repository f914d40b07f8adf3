import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.functions._

object Visits {
  def main(args: Array[String]): Unit = {
    val spark = SparkSession.builder().master("yarn").getOrCreate()
    import spark.implicits._
    val isMobile = udf((agent: String) => agent != null && agent.contains("Mobile"))
    spark.table("web.visits")
      .where($"url".startsWith("/shop") && !$"status".isin(404, 500))
      .groupBy($"url", isMobile($"agent").as("mobile"))
      .agg(countDistinct($"visitor_id").as("visitors"))
      .write.saveAsTable("web.popular")
    spark.stop()
  }
}
