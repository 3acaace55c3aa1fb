window.BENCHMARK_DATA = {"lastUpdate": 1, "entries": {"Go": [
 {"commit": {"id": "bbbbbbbbbb", "message": "Slow down\n\nWhy", "timestamp": "2024-02-01T00:00:00Z"}, "date": 1706745700000, "tool": "go",
  "benches": [{"name": "Sort", "value": 300, "unit": "ns/op\t 4 B/op"}]},
 {"commit": {"id": "aaaaaaaaaa", "message": "Start", "timestamp": "2024-01-01T00:00:00Z"}, "date": 1706745800000, "tool": "go",
  "benches": [{"name": "Sort", "value": 0.2, "unit": "us"}]}],
 "Score": [{"commit": {"id": "bbbbbbbbbb"}, "date": 1706745700000, "tool": "customBiggerIsBetter", "benches": [{"name": "Quality", "value": 7, "unit": "points"}]}]}};
