// Each benchmark reports a time of its own choosing. SLOW scales one of them, and CRASH makes one abort.
#include <benchmark/benchmark.h>

#include <cstdlib>
#include <fstream>

static void takes(benchmark::State& state, const char* name, double seconds) {
  if (const char* log = std::getenv("LOG")) std::ofstream(log, std::ios::app) << name << "\n";
  for (auto _ : state) state.SetIterationTime(seconds);
}

int main(int argc, char** argv) {
  const double slow = std::getenv("SLOW") ? std::atof(std::getenv("SLOW")) : 1;
  auto add = [](const char* name, auto body) { return benchmark::RegisterBenchmark(name, body)->UseManualTime(); };
  add("sum", [=](benchmark::State& s) { takes(s, "sum", 1e-3 * s.range(0)); })->Arg(1)->Arg(10);
  add("sum<a[i]+(b*c)|{d}>", [=](benchmark::State& s) { takes(s, "odd", 2e-3 * slow); });
  add("fragile", [=](benchmark::State& s) {
    if (std::getenv("CRASH")) std::abort();
    takes(s, "fragile", 3e-3);
  });
  add("last", [=](benchmark::State& s) { takes(s, "last", 4e-3); });
  benchmark::Initialize(&argc, argv);
  benchmark::RunSpecifiedBenchmarks();
}
