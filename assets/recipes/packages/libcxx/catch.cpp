// Gives libc++abi an unwinder, and picks the clause that catches an exception. Natively libunwind
// and the personality routine do that, from tables that a WebAssembly module does not have.

#include <initializer_list>

#include "cxa_exception.h"
#include "private_typeinfo.h"

using namespace __cxxabiv1;

// These are in unwind.c.
extern "C" void mayfly_throw();
extern "C" void setTempRet0(int);

namespace {

_Unwind_Exception *in_flight;

// A Clause is the type that a catch names, or null for "catch (...)".
using Clause = const __shim_type_info *;

// find_clause returns the exception. Its second result is the first clause that matches, or null.
_Unwind_Exception *find_clause(std::initializer_list<Clause> clauses)
{
    // The object follows its header, unless it was thrown again from an exception_ptr.
    void *object = in_flight + 1;
    __cxa_exception *header = static_cast<__cxa_exception *>(object) - 1;
    if (__getExceptionClass(in_flight) == kOurDependentExceptionClass) {
        object = reinterpret_cast<__cxa_dependent_exception *>(header)->primaryException;
    }

    Clause found = nullptr;
    header->adjustedPtr = object;
    for (Clause clause : clauses) {
        if (clause == nullptr) {
            break;
        }
        void *adjusted = object;
        if (clause->can_catch(static_cast<Clause>(header->exceptionType), adjusted)) {
            header->adjustedPtr = adjusted;
            found = clause;
            break;
        }
    }
    setTempRet0(reinterpret_cast<int>(found));
    return in_flight;
}

} // namespace

extern "C" {

void __resumeException(_Unwind_Exception *exception)
{
    in_flight = exception;
    mayfly_throw();
}

_Unwind_Reason_Code _Unwind_RaiseException(_Unwind_Exception *exception)
{
    __resumeException(exception);
    return _URC_FATAL_PHASE1_ERROR; // It is never reached.
}

void _Unwind_DeleteException(_Unwind_Exception *exception)
{
    exception->exception_cleanup(_URC_FOREIGN_EXCEPTION_CAUGHT, exception);
}

// The compiler's code compares this with the second result of find_clause.
int llvm_eh_typeid_for(Clause clause)
{
    return reinterpret_cast<int>(clause);
}

// The compiler calls __cxa_find_matching_catch_N with N - 2 clauses. build.sh writes those.
#include "find_matching_catch.inc"

} // extern "C"
