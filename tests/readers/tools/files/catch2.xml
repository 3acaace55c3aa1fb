<?xml version="1.0" encoding="UTF-8"?>
<Catch2TestRun name="t">
  <TestCase name="small"><BenchmarkResults name="sort" samples="100"><mean value="3500"/><standardDeviation value="100"/></BenchmarkResults></TestCase>
  <TestCase name="large"><Section name="cold"><BenchmarkResults name="sort" samples="100"><failed message="no memory"/></BenchmarkResults></Section></TestCase>
</Catch2TestRun>
