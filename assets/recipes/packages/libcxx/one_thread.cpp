// Threads for a guest that has only one. Starting another fails as it does on a machine that has
// run out of them, and a wait that only another thread could end is an error.

#include <chrono>
#include <cstdlib>
#include <thread>

extern "C" int __cxa_atexit(void (*destructor)(void *), void *object, void *library);

// The thread's variables last as long as the program does.
extern "C" int __cxa_thread_atexit(void (*destructor)(void *), void *object, void *library)
{
    return __cxa_atexit(destructor, object, library);
}

_LIBCPP_BEGIN_NAMESPACE_STD

int __libcpp_mutex_lock(__libcpp_mutex_t *locked)
{
    return __libcpp_mutex_trylock(locked) ? 0 : EDEADLK;
}

bool __libcpp_mutex_trylock(__libcpp_mutex_t *locked)
{
    bool was_free = !*locked;
    *locked = true;
    return was_free;
}

int __libcpp_mutex_unlock(__libcpp_mutex_t *locked)
{
    *locked = false;
    return 0;
}

int __libcpp_mutex_destroy(__libcpp_mutex_t *) { return 0; }

// The one thread can always take a recursive mutex.
int __libcpp_recursive_mutex_init(__libcpp_recursive_mutex_t *) { return 0; }
int __libcpp_recursive_mutex_lock(__libcpp_recursive_mutex_t *) { return 0; }
bool __libcpp_recursive_mutex_trylock(__libcpp_recursive_mutex_t *) { return true; }
int __libcpp_recursive_mutex_unlock(__libcpp_recursive_mutex_t *) { return 0; }
int __libcpp_recursive_mutex_destroy(__libcpp_recursive_mutex_t *) { return 0; }

int __libcpp_condvar_signal(__libcpp_condvar_t *) { return 0; }
int __libcpp_condvar_broadcast(__libcpp_condvar_t *) { return 0; }
int __libcpp_condvar_wait(__libcpp_condvar_t *, __libcpp_mutex_t *) { return EDEADLK; }
int __libcpp_condvar_destroy(__libcpp_condvar_t *) { return 0; }

int __libcpp_condvar_timedwait(__libcpp_condvar_t *, __libcpp_mutex_t *, __libcpp_timespec_t *until)
{
    auto deadline = chrono::seconds(until->tv_sec) + chrono::nanoseconds(until->tv_nsec);
    this_thread::sleep_for(deadline - chrono::system_clock::now().time_since_epoch());
    return ETIMEDOUT;
}

bool __libcpp_thread_id_equal(__libcpp_thread_id a, __libcpp_thread_id b) { return a == b; }
bool __libcpp_thread_id_less(__libcpp_thread_id a, __libcpp_thread_id b) { return a < b; }
bool __libcpp_thread_isnull(const __libcpp_thread_t *thread) { return *thread == _LIBCPP_NULL_THREAD; }
int __libcpp_thread_create(__libcpp_thread_t *, void *(*)(void *), void *) { return EAGAIN; }
__libcpp_thread_id __libcpp_thread_get_current_id() { return 1; }
__libcpp_thread_id __libcpp_thread_get_id(const __libcpp_thread_t *thread) { return *thread; }
int __libcpp_thread_join(__libcpp_thread_t *) { return ESRCH; }
int __libcpp_thread_detach(__libcpp_thread_t *) { return ESRCH; }
void __libcpp_thread_yield() {}

void __libcpp_thread_sleep_for(const chrono::nanoseconds &duration)
{
    auto seconds = chrono::duration_cast<chrono::seconds>(duration);
    timespec time = {seconds.count(), static_cast<long>((duration - seconds).count())};
    nanosleep(&time, nullptr);
}

// A key is the address of its one value.
int __libcpp_tls_create(__libcpp_tls_key *key, void (*)(void *))
{
    *key = static_cast<void **>(calloc(1, sizeof(void *)));
    return *key == nullptr ? ENOMEM : 0;
}

void *__libcpp_tls_get(__libcpp_tls_key key) { return *key; }

int __libcpp_tls_set(__libcpp_tls_key key, void *value)
{
    *key = value;
    return 0;
}

_LIBCPP_END_NAMESPACE_STD
