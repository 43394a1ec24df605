// Times VkFFT's forward complex transform: `ndgpu-peer-vkfft float32|float64 AXES EXTENT...`.
//
// The array is in C order, and its last AXES axes are transformed into a second array. It prints the median seconds of
// the faster of VkFFT's two sources of twiddle factors, among those whose result is right. If neither is, it fails.
// VKFFT_ADAPTER is part of the adapter's name, and VKFFT_CALLS the number of timed calls.

#include <vkFFT.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <complex>
#include <iostream>
#include <numeric>
#include <random>

#include "gpu.h"

static std::string variable(const char *name, const char *otherwise) {
    const char *value = std::getenv(name);
    return value ? value : otherwise;
}

struct Problem {
    // The transformed axes, the fastest first.
    std::vector<uint64_t> extents;
    uint64_t batches = 1;

    uint64_t points() const { return std::accumulate(extents.begin(), extents.end(), uint64_t{1}, std::multiplies()); }
};

// The term at `index` of the output, by the definition. Each axis in turn is summed away.
template <typename Real>
std::complex<double> expected_term(const Problem &problem, const std::vector<std::complex<Real>> &input, uint64_t index) {
    const auto first = input.begin() + index / problem.points() * problem.points();
    std::vector<std::complex<double>> partial(first, first + problem.points());
    for (const uint64_t n : problem.extents) {
        std::vector<std::complex<double>> roots(n), sums(partial.size() / n);
        for (uint64_t j = 0; j < n; j++) roots[j] = std::polar(1.0, -2 * M_PI * double(j * (index % n) % n) / double(n));
        for (uint64_t line = 0; line < sums.size(); line++) {
            sums[line] = std::inner_product(roots.begin(), roots.end(), &partial[line * n], std::complex<double>());
        }
        partial.swap(sums);
        index /= n;
    }
    return partial[0];
}

template <typename Real>
double median_seconds(Gpu &gpu, const Problem &problem) {
    std::mt19937_64 random(0);
    std::uniform_real_distribution<Real> uniform(-1, 1);
    std::vector<std::complex<Real>> points(problem.points() * problem.batches);
    for (auto &point : points) point = {uniform(random), uniform(random)};
    std::vector<std::pair<uint64_t, std::complex<double>>> samples;
    for (const uint64_t index : {points.size() - 1, random() % points.size(), random() % points.size(), uint64_t{0}}) {
        samples.emplace_back(index, expected_term(problem, points, index));
    }

    uint64_t bytes = points.size() * sizeof points[0];
    Buffer host = gpu.on_host(bytes), input = gpu.on_device(bytes), output = gpu.on_device(bytes);
    auto *const terms = static_cast<std::complex<Real> *>(host.mapped);
    std::copy(points.begin(), points.end(), terms);
    gpu.copy(host, input, bytes);

    double best = INFINITY;
    for (const bool has_table : {false, true}) {
        // In double precision it always has a table.
        if (sizeof(Real) == 8 && !has_table) continue;
        VkFFTConfiguration configuration{};
        configuration.FFTdim = problem.extents.size();
        std::copy(problem.extents.begin(), problem.extents.end(), configuration.size);
        configuration.numberBatches = problem.batches;
        configuration.doublePrecision = sizeof(Real) == 8;
        configuration.useLUT = has_table;
        configuration.makeForwardPlanOnly = 1;
        configuration.physicalDevice = &gpu.adapter;
        configuration.device = &gpu.device;
        configuration.queue = &gpu.queue;
        configuration.commandPool = &gpu.pool;
        configuration.fence = &gpu.fence;
        configuration.isInputFormatted = 1;
        configuration.inputBufferSize = configuration.bufferSize = &bytes;
        VkFFTApplication application{};
        CHECK(initializeVkFFT(&application, configuration));
        gpu.run([&](VkCommandBuffer commands) { vkCmdFillBuffer(commands, output.handle, 0, bytes, 0); });

        // The first call compiles, and is not counted.
        std::vector<double> seconds(1 + std::max(1, std::stoi(variable("VKFFT_CALLS", "9"))));
        for (double &taken : seconds) {
            const auto start = std::chrono::steady_clock::now();
            gpu.run([&](VkCommandBuffer commands) {
                VkFFTLaunchParams launch{};
                launch.commandBuffer = &commands;
                // If the plan is given these instead, it binds Bluestein's tables before it has made them.
                launch.inputBuffer = &input.handle;
                launch.buffer = &output.handle;
                CHECK(VkFFTAppend(&application, -1, &launch));
            });
            taken = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
        }
        deleteVkFFT(&application);
        std::sort(seconds.begin() + 1, seconds.end());
        const double median = seconds[(seconds.size() + 1) / 2];

        gpu.copy(output, host, bytes);
        const double tolerance = (sizeof(Real) == 8 ? 1e-10 : 1e-3) * std::sqrt(double(problem.points()));
        const bool is_right = std::all_of(samples.begin(), samples.end(), [&](const auto &sample) {
            return std::abs(std::complex<double>(terms[sample.first]) - sample.second) <= tolerance;
        });
        std::cerr << (has_table ? "with" : "without") << " a table: " << median << (is_right ? " s\n" : " s, wrong\n");
        if (is_right) best = std::min(best, median);
    }
    if (std::isinf(best)) throw std::runtime_error("VkFFT's result is wrong");
    return best;
}

int main(int count, char **given) try {
    const std::vector<std::string> arguments(given + 1, given + count);
    const size_t axes = arguments.size() > 2 ? std::stoul(arguments[1]) : 0;
    if (axes < 1 || axes > 3 || axes + 2 > arguments.size() || (arguments[0] != "float32" && arguments[0] != "float64")) {
        throw std::runtime_error("usage: ndgpu-peer-vkfft float32|float64 AXES EXTENT...");
    }
    Problem problem;
    for (size_t place = arguments.size(); place-- > 2;) {
        const long long extent = std::stoll(arguments[place]);
        if (extent < 1) throw std::runtime_error("an extent must be positive");
        if (problem.extents.size() < axes) problem.extents.push_back(extent);
        else problem.batches *= extent;
    }
    Gpu gpu(variable("VKFFT_ADAPTER", ""));
    std::cout << (arguments[0] == "float32" ? median_seconds<float>(gpu, problem) : median_seconds<double>(gpu, problem)) << '\n';
} catch (const std::exception &error) {
    std::cerr << "ndgpu-peer-vkfft: " << error.what() << '\n';
    return 1;
}
