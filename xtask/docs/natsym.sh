# The pages' job is the example, so that the tests of either fit the other.
cp crates/natsym/examples/grades.* .
cp grades.scala Job.scala
cp grades.config Job.config
printf 'alice,20\nbob,45\n' | tee input1.csv >orders.csv
printf 'alice,30\nbob,50\n' | tee input2.csv >customers.csv
