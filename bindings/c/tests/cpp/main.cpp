// The headers from C++, the table of functions, and null arguments to every function.

#include <ndgpu_api.h>

#include <array>
#include <cstdlib>
#include <iostream>
#include <memory>
#include <string>
#include <type_traits>

extern "C" ndgpu_status plugin_square(const ndgpu_api *api, ndgpu_array *matrix, ndgpu_array **out);

namespace {

void check(bool holds, const std::string &what) {
    if (holds) return;
    std::cerr << "failed: " << what << "; the last error is: " << ndgpu_last_error() << '\n';
    std::exit(1);
}

template <typename T, typename... Parameters, typename... Arguments>
std::shared_ptr<T> make(ndgpu_status (*function)(Parameters...), Arguments... arguments) {
    T *handle = nullptr;
    check(function(arguments..., &handle) == NDGPU_OK, "making a handle");
    return {handle, ndgpu_release};
}

void a_plugin_shares_the_engine() {
    const std::array<double, 4> data{1, 2, 3, 4}, expected{7, 10, 15, 22};
    const std::array<size_t, 2> shape{2, 2};
    auto device = make<ndgpu_device>(ndgpu_default_device);
    auto a = make<ndgpu_array>(ndgpu_array_from_host, device.get(), data.data(), NDGPU_FLOAT64, shape.data(), nullptr,
                               shape.size());
    auto square = make<ndgpu_array>(plugin_square, ndgpu_get_api(), a.get());
    std::array<double, 4> result{};
    check(ndgpu_array_to_host(square.get(), result.data(), NDGPU_FLOAT64, sizeof result) == NDGPU_OK, "reading");
    check(result == expected, "the plug-in's product");

    ndgpu_api older = *ndgpu_get_api();
    older.function_count--;
    check(!ndgpu_api_is_compatible(&older), "a shorter table is refused");
}

// Null or zero, except that counts are 1 and results have somewhere to go, so that the inputs are looked at.
template <typename T>
T null_input() {
    using Target = std::remove_pointer_t<T>;
    if constexpr (std::is_same_v<T, size_t>) {
        return 1;
    } else if constexpr (std::is_pointer_v<T> && std::is_scalar_v<Target> && !std::is_const_v<Target>) {
        static Target room{};
        return &room;
    } else {
        return T{};
    }
}

template <typename... Parameters>
void refuses_nulls(const std::string &name, ndgpu_status (*function)(Parameters...)) {
    check(function(Parameters{}...) == NDGPU_ERROR_VALUE, name + " refuses zeros");
    check(std::string(ndgpu_last_error()).rfind(name + ": ", 0) == 0, name + " names itself");
    // The one function that has no input to be null.
    if (name == "ndgpu_default_device") return;
    check(function(null_input<Parameters>()...) == NDGPU_ERROR_VALUE, name + " refuses null inputs");
}

template <typename Result, typename... Parameters>
void check_function(const std::string &name, Result (*linked)(Parameters...), Result (*listed)(Parameters...)) {
    check(linked == listed, name + " has its place in the table");
    if constexpr (std::is_same_v<Result, ndgpu_status>) {
        if (name != "ndgpu_release") refuses_nulls(name, linked);
    }
}

}  // namespace

int main() {
    check(ndgpu_version_number() == NDGPU_VERSION_NUMBER, "the library and the header have one version");
    check(std::string(ndgpu_version()) == PACKAGE_VERSION, "pkg-config has the library's version");
    a_plugin_shares_the_engine();
#define FUNCTION(name) check_function(#name, name, ndgpu_get_api()->name);
#include "functions.inc"
    check(ndgpu_release(nullptr) == NDGPU_OK && ndgpu_live_handles() == 0, "no handle is left");
    std::cout << "the C++ tests passed, over " << ndgpu_get_api()->function_count << " functions\n";
}
