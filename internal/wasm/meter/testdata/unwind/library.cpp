// The cases for the C++ library. Messages differ between libraries, so these print only types.

#include <atomic>
#include <condition_variable>
#include <filesystem>
#include <fstream>
#include <functional>
#include <future>
#include <iostream>
#include <map>
#include <mutex>
#include <optional>
#include <shared_mutex>
#include <sstream>
#include <thread>
#include <vector>

#include "cases.h"

namespace {

template <class Error, class Function> void expect(const char *what, Function function)
{
    try {
        function();
        std::cout << what << " did not throw\n";
    } catch (const Error &) {
        std::cout << what << " threw\n";
    }
}

} // namespace

CASE(library_errors)
{
    expect<std::invalid_argument>("stoi", [] { return std::stoi("x"); });
    expect<std::out_of_range>("stod", [] { return std::stod("1e999"); });
    expect<std::out_of_range>("vector::at", [] { return std::vector<int>(2).at(2); });
    expect<std::out_of_range>("map::at", [] { return std::map<int, int>().at(2); });
    expect<std::out_of_range>("substr", [] { return std::string("a").substr(2); });
    expect<std::length_error>("reserve", [] { std::vector<int>().reserve(SIZE_MAX); });
    expect<std::bad_function_call>("function", [] { std::function<void()>()(); });
    expect<std::bad_optional_access>("optional", [] { return std::optional<int>().value(); });
    expect<std::bad_cast>("dynamic_cast", [] {
        std::logic_error error("");
        std::exception *volatile base = &error;
        use(&dynamic_cast<std::runtime_error &>(*base));
    });
}

CASE(bad_alloc)
{
    volatile size_t too_much = SIZE_MAX / 2;
    expect<std::bad_alloc>("new", [&] { use(new char[too_much]); });
    void *volatile memory = new (std::nothrow) char[too_much];
    std::cout << (memory == nullptr) << '\n';
}

CASE(streams)
{
    std::istringstream in("12 2.5 x");
    int whole;
    double real;
    in.exceptions(std::ios::failbit);
    in >> whole >> real;
    std::cout << whole << ' ' << real << '\n';
    expect<std::ios::failure>("reading", [&] { in >> whole; });
    std::cout << std::ifstream("/no/such/file").is_open() << '\n';
    expect<std::filesystem::filesystem_error>("file_size", [] { return std::filesystem::file_size("/no/such/file"); });
}

CASE(locks)
{
    static thread_local std::string local = "a thread's own";
    std::mutex mutex;
    std::recursive_mutex recursive;
    std::shared_mutex shared;
    std::condition_variable condition;
    std::atomic<int> calls{0};

    std::unique_lock<std::mutex> lock(mutex);
    std::lock_guard<std::recursive_mutex> once(recursive), twice(recursive);
    std::shared_lock<std::shared_mutex> reading(shared);
    bool woken = condition.wait_for(lock, std::chrono::milliseconds(1), [] { return false; });
    std::cout << local << ' ' << woken << ' ' << shared.try_lock() << '\n';

    std::once_flag flag;
    for (int i = 0; i < 2; i++) {
        std::call_once(flag, [&] { calls++; });
    }
    std::cout << calls << '\n';
}

CASE(futures)
{
    std::cout << std::async([] { return 42; }).get() << '\n';
    expect<int>("async", [] { std::async(std::launch::deferred, throw_seven).get(); });
    expect<std::future_error>("a broken promise", [] {
        std::future<int> future = std::promise<int>().get_future();
        future.get();
    });
}

CASE(one_thread)
{
    std::cout << std::thread::hardware_concurrency() << '\n';
    expect<std::system_error>("thread", [] { std::thread([] {}).join(); });
    expect<std::system_error>("a deadlock", [] {
        std::mutex mutex;
        std::lock_guard<std::mutex> once(mutex), twice(mutex);
    });
}
