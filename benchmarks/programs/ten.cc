// Ten benchmarks. If the program's name ends in a digit, the benchmark of that number does 5% more work.
#include <benchmark/benchmark.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <functional>
#include <map>
#include <numeric>
#include <random>
#include <string>
#include <unordered_map>
#include <vector>

int main(int argc, char** argv) {
  const int slow = argv[0][std::strlen(argv[0]) - 1] - '0';
  std::vector<unsigned> data(4096), copy(4096);
  std::generate(data.begin(), data.end(), std::mt19937(1));
  std::map<unsigned, unsigned> tree;
  std::unordered_map<unsigned, unsigned> table;
  for (unsigned key : data) tree[key] = table[key] = key;
  const std::string text = std::string(4000, 'a') + "needle";
  auto first = [&](int count, auto term) {
    double sum = 0;
    for (int i = 0; i < count; i++) sum += term(data[i]);
    return sum;
  };
  const std::function<double()> kernels[] = {
      [&] { return std::accumulate(data.begin(), data.end(), 0u); },
      [&] { return std::accumulate(data.begin(), data.end(), 1u, [](unsigned h, unsigned x) { return h * 31 ^ x; }); },
      [&] { std::copy_n(data.begin(), 256, copy.begin()); std::sort(copy.begin(), copy.begin() + 256); return copy[9]; },
      [&] { std::copy(data.begin(), data.end(), copy.begin()); return copy[9]; },
      [&] { return first(256, [&](unsigned key) { return tree.find(key)->second; }); },
      [&] { return first(512, [&](unsigned key) { return table.find(key)->second; }); },
      [&] { return first(512, [](unsigned x) { return std::log(x + 1.0); }); },
      [&] { return first(256, [](unsigned x) { return std::to_string(x).size(); }); },
      [&] { return first(128, [](unsigned x) { std::vector<int> v(x % 99 + 1); benchmark::DoNotOptimize(v.data()); return v[0]; }); },
      [&] { return text.find("aneedle"); },
  };
  for (int number = 0; number < 10; number++) {
    benchmark::RegisterBenchmark(("Kernel" + std::to_string(number)).c_str(), [&, number](benchmark::State& state) {
      for (auto _ : state)
        for (int turn = number == slow ? 21 : 20; turn; turn--) benchmark::DoNotOptimize(kernels[number]());
    });
  }
  benchmark::Initialize(&argc, argv);
  benchmark::RunSpecifiedBenchmarks();
}
