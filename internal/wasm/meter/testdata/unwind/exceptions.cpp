// The cases for the language's own part in exceptions. This file must not use setjmp or longjmp,
// since the compiler's code differs in one that does.

#include <cstdio>
#include <cstdlib>
#include <exception>
#include <stdexcept>
#include <typeinfo>

#include "cases.h"

namespace {

// A Noisy says when it ends.
struct Noisy {
    const char *name;
    Noisy(const char *name) : name(name) {}
    Noisy(const Noisy &) : name("a copy") {}
    ~Noisy() { printf("~%s, with %d uncaught\n", name, std::uncaught_exceptions()); }
};

struct Left {
    int left = 1;
    virtual ~Left() = default;
};

struct Right {
    int right = 2;
    virtual ~Right() = default;
};

struct Both : Left, Right {};
struct Upper : virtual Right {};
struct Lower : virtual Right {};
struct Diamond : Upper, Lower {};

struct Thrower {
    virtual long long wide() { throw_seven(); return 1; }
    virtual float narrow() { throw_seven(); return 1; }
    virtual Noisy object() { throw_seven(); return "never made"; }
};

__attribute__((noinline)) int throw_from_depth(int depth)
{
    char frame[100];
    use(frame);
    if (depth == 0) {
        throw_seven();
        return 0;
    }
    printf("carried on with %d\n", throw_from_depth(depth - 1));
    return 1;
}

__attribute__((noinline)) void throw_past_destructors()
{
    Noisy first("first");
    Noisy second("second");
    throw Noisy("the exception");
}

template <class Function> void report(Function function)
{
    try {
        function();
        puts("nothing thrown");
    } catch (const std::exception &error) {
        printf("caught %s\n", error.what());
    } catch (int value) {
        printf("caught %d\n", value);
    } catch (const Noisy &noisy) {
        printf("caught %s\n", noisy.name);
    } catch (...) {
        puts("caught something else");
    }
}

void exit_on_terminate()
{
    std::set_terminate([] {
        puts("terminate");
        exit(0);
    });
}

} // namespace

__attribute__((noinline)) void throw_seven()
{
    throw 7;
}

void call_inside_try(void (*function)())
{
    report(function);
}

CASE(destructors)
{
    report(throw_past_destructors);
}

CASE(clauses)
{
    report([] { throw std::out_of_range("by its base"); });
    report([] { throw 1.5; });
    report([] {});
    try {
        throw_past_destructors();
    } catch (Noisy copy) {
        puts(copy.name);
    }
}

CASE(multiple_inheritance)
{
    static Both both;
    try {
        throw Both();
    } catch (const Right &right) {
        printf("%d %d\n", right.right, typeid(right) == typeid(Both));
    }
    try {
        throw &both;
    } catch (const Right *right) {
        printf("%d %d\n", right->right, right == &both);
    }
    try {
        throw Diamond();
    } catch (const Left &) {
        puts("the wrong clause");
    } catch (const Right &right) {
        printf("%d\n", right.right);
    }
    try {
        throw nullptr;
    } catch (const Right *right) {
        printf("%d\n", right == nullptr);
    }
}

CASE(rethrow)
{
    report([] {
        try {
            throw_past_destructors();
        } catch (Noisy &noisy) {
            noisy.name = "the changed exception";
            report([] { throw; });
            throw;
        }
    });
}

CASE(exception_ptr)
{
    std::exception_ptr kept;
    try {
        throw_past_destructors();
    } catch (...) {
        kept = std::current_exception();
    }
    report([&] { std::rethrow_exception(kept); });
    report([&] { std::rethrow_exception(kept); });
    kept = std::make_exception_ptr(std::runtime_error("what was made"));
    report([&] { std::rethrow_exception(kept); });
}

CASE(nested_exceptions)
{
    try {
        try {
            throw std::logic_error("the cause");
        } catch (...) {
            std::throw_with_nested(std::runtime_error("the effect"));
        }
    } catch (const std::exception &error) {
        puts(error.what());
        report([&] { std::rethrow_if_nested(error); });
    }
}

CASE(throw_in_a_handler)
{
    report([] {
        try {
            throw_past_destructors();
        } catch (const Noisy &) {
            throw_seven();
        }
    });
}

CASE(catch_in_a_destructor)
{
    struct Catcher {
        ~Catcher() { report([] { throw std::runtime_error("another, meanwhile"); }); }
    };
    report([] {
        Catcher catcher;
        throw_past_destructors();
    });
}

CASE(throw_in_a_constructor)
{
    struct Half {
        Noisy member{"the member"};
        Half() { throw_seven(); }
    };
    report([] { use(new Half); });
    for (int i = 0; i < 2; i++) {
        report([] { static Half tried_again; });
    }
}

CASE(virtual_calls)
{
    Thrower *volatile thrower = new Thrower;
    report([&] { printf("%lld\n", thrower->wide()); });
    report([&] { printf("%f\n", thrower->narrow()); });
    report([&] { puts(thrower->object().name); });
}

CASE(stack_pointer)
{
    char *top = stack_top();
    int sum = 0;
    for (int i = 0; i < 100000; i++) {
        try {
            throw_from_depth(5);
        } catch (int value) {
            sum += value;
        }
    }
    printf("%d, and the stack moved by %d\n", sum, static_cast<int>(top - stack_top()));
}

CASE(caught_before_reaching_outside)
{
    report([] { call_from_outside([] { report(throw_seven); }); });
}

CASE(throw_in_noexcept)
{
    exit_on_terminate();
    report([]() noexcept { throw_seven(); });
}

CASE(throw_out_of_a_destructor)
{
    struct Bad {
        ~Bad() noexcept(false) { throw_seven(); }
    };
    exit_on_terminate();
    report([] {
        Bad bad;
        throw_seven();
    });
}

CASE(escape_by_a_pointer)
{
    report([] { call_from_outside(throw_seven); });
}

CASE(escape_by_a_direct_call)
{
    report(throw_from_outside);
}

CASE(escape_after_a_checked_call)
{
    try {
        throw_seven();
    } catch (int) {
    }
    throw_from_outside();
}

CASE(escape_uncaught)
{
    throw_seven();
}

CASE(endless_throwing)
{
    for (;;) {
        try {
            throw_seven();
        } catch (int) {
        }
    }
}
