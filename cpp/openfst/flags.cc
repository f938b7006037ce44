// OpenFst's process-wide state. This file is compiled with -fno-gnu-unique.

// Pynini brings its own copy of OpenFst. The two would share the registries of flags, whose locks
// differ between versions, and the second import would hang. Exporting our own registries makes
// the library that we link bind to them instead.
#pragma GCC visibility push(default)
#include <fst/flags.h>

#include <cstdint>
#include <string>

template FlagRegister<bool>* FlagRegister<bool>::GetRegister();
template FlagRegister<std::string>* FlagRegister<std::string>::GetRegister();
template FlagRegister<int32_t>* FlagRegister<int32_t>::GetRegister();
template FlagRegister<int64_t>* FlagRegister<int64_t>::GetRegister();
template FlagRegister<uint64_t>* FlagRegister<uint64_t>::GetRegister();
template FlagRegister<double>* FlagRegister<double>::GetRegister();

DECLARE_bool(fst_error_fatal);
#pragma GCC visibility pop

// By default an error in OpenFst ends the process.
#ifdef STRINGBP_FST_PREFIXED_FLAGS
[[maybe_unused]] static const bool errors_are_fatal = FST_FLAGS_fst_error_fatal = false;
#else
[[maybe_unused]] static const bool errors_are_fatal = FLAGS_fst_error_fatal = false;
#endif
