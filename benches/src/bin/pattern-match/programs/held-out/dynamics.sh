# faults: 4
# A chain of springs in C++, whose forces are summed in a random order.
[ -x chain ] || c++ -O1 -x c++ - -o chain <<'END' || exit 77
#include <algorithm>
#include <chrono>
#include <iomanip>
#include <iostream>
#include <numeric>
#include <random>
int main(int, char **argv) {
  int fault = std::atoi(argv[1]), n = 64;
  std::vector<double> x(n), v(n); std::vector<int> order(n - 1);
  std::iota(order.begin(), order.end(), 0); x[n / 2] = 1;
  std::mt19937 random(std::random_device{}());
  auto start = std::chrono::steady_clock::now();
  std::cout << "Step KinEng Momentum\n" << std::setprecision(14);
  double dt = fault == 1 ? 0.0101 : fault == 2 ? 2 : 0.01;
  for (int step = 1; step <= (fault == 3 ? 800 : 1000); step++) {
    std::shuffle(order.begin(), order.end(), random);
    for (int i : order) { double f = (x[i + 1] - x[i]) * dt; v[i] += f; v[i + 1] -= fault == 4 ? f * 0.9999 : f; }
    for (int i = 0; i < n; i++) x[i] += v[i] * dt;
    if (step % 200 == 0) std::cout << std::setw(6) << step << std::setw(22) << std::inner_product(v.begin(), v.end(), v.begin(), 0.0) / 2
        << std::setw(24) << std::accumulate(v.begin(), v.end(), 0.0) << "\n";
  }
  std::chrono::duration<double> loop = std::chrono::steady_clock::now() - start;
  std::cout << std::setprecision(4) << "Loop of " << n << " atoms done in " << loop.count() << "\nPerformance: " << 1000 / loop.count() << " timesteps/s\n";
}
END
./chain "$1"
