// OpenFst's reader trusts the counts, lengths, states and property bits in a file, so each of them
// would have to be checked first. This walk checks them, and keeps what it has seen on the way.
#include <cstring>
#include <limits>

#include "base/append.h"
#include "base/errors.h"
#include "openfst/files.h"

namespace stringbp {
namespace {

constexpr int32_t kFstMagic = 2125659606;
constexpr int32_t kSymbolTableMagic = 2125658996;
constexpr int32_t kHasInputSymbols = 1, kHasOutputSymbols = 2, kIsAligned = 4;
constexpr int32_t kVersion = 2, kAlignedVersion = 1;
constexpr size_t kAlignment = 16;
constexpr int64_t kUnknown = -1;

[[noreturn, gnu::noinline]] void FailAt(size_t offset) {
  throw InputError("the file is cut short or damaged at byte " + std::to_string(offset));
}

class Cursor {
 public:
  explicit Cursor(std::string_view bytes) : bytes_(bytes) {}

  size_t offset() const { return offset_; }
  size_t left() const { return bytes_.size() - offset_; }

  // Refuses a count of things that cannot all fit in the rest of the file.
  size_t Count(int64_t count, size_t bytes_each) const {
    if (count >= 0 && static_cast<uint64_t>(count) <= left() / bytes_each) return count;
    FailAt(offset_);
  }
  std::string_view Take(int64_t count) {
    const std::string_view taken(bytes_.data() + offset_, Count(count, 1));
    offset_ += taken.size();
    return taken;
  }
  template <class T>
  T Read() {
    T value;
    ReadAll(value);
    return value;
  }
  template <class... T>
  void ReadAll(T&... values) {
    const char* next = Take((sizeof values + ...)).data();
    ((std::memcpy(&values, next, sizeof values), next += sizeof values), ...);
  }
  std::string_view ReadString() { return Take(Read<int32_t>()); }
  void Align() { Take(-offset_ % kAlignment); }

 private:
  std::string_view bytes_;
  size_t offset_ = 0;
};

struct Header {
  std::string_view fst_type, arc_type;
  int32_t version, flags;
  uint64_t properties;  // Never trusted.
  int64_t start, num_states, num_arcs;
};

// A name from the file, made safe to show.
std::string Quoted(std::string_view name) {
  std::string shown(name.substr(0, 40));
  for (char& letter : shown) letter = letter >= ' ' && letter <= '~' ? letter : '?';
  return "'" + shown + "'";
}

Header ReadHeader(Cursor& in) {
  if (in.left() < sizeof kFstMagic || in.Read<int32_t>() != kFstMagic) {
    throw InputError("no OpenFst machine is where one should begin");
  }
  return {in.ReadString(),     in.ReadString(),    in.Read<int32_t>(), in.Read<int32_t>(),
          in.Read<uint64_t>(), in.Read<int64_t>(), in.Read<int64_t>(), in.Read<int64_t>()};
}

SymbolTable ReadSymbols(Cursor& in) {
  if (in.Read<int32_t>() != kSymbolTableMagic) throw InputError("a symbol table is damaged");
  in.ReadString();     // Its name.
  in.Read<int64_t>();  // Its next free key.
  SymbolTable table(in.Count(in.Read<int64_t>(), sizeof(int32_t) + sizeof(int64_t)));
  for (auto& [key, text] : table) {
    text = in.ReadString();
    key = in.Read<int64_t>();
  }
  return table;
}

template <class Weight>
[[gnu::always_inline]] inline Arc ReadArc(Cursor& in, State source) {
  int32_t input, output;
  Weight weight;
  State target;
  in.ReadAll(input, output, weight, target);
  if (input < 0 || output < 0) throw InputError("an arc has a negative label");
  return {source, target, static_cast<Symbol>(input), static_cast<Symbol>(output), -weight};
}

// Each state is followed by its arcs.
template <class Weight>
void ReadVectorBody(Cursor& in, const Header& header, Machine& machine) {
  constexpr size_t kArcBytes = 3 * sizeof(int32_t) + sizeof(Weight);
  machine.arcs.reserve(in.left() / kArcBytes);
  while (header.num_states == kUnknown ? in.left() > 0 : machine.num_states() < header.num_states) {
    const State state = machine.AddState(-in.Read<Weight>());
    for (size_t count = in.Count(in.Read<int64_t>(), kArcBytes); count > 0; --count) {
      Append(machine.arcs, ReadArc<Weight>(in, state));
    }
  }
}

// An array of states, then one of arcs, as they lie in memory.
template <class Weight>
void ReadConstBody(Cursor& in, const Header& header, Machine& machine) {
  const bool aligned = header.flags & kIsAligned || header.version == kAlignedVersion;
  if (aligned) in.Align();
  std::vector<uint32_t> counts(in.Count(header.num_states, sizeof(Weight) + 4 * sizeof(uint32_t)));
  int64_t total = 0;
  for (uint32_t& count : counts) {
    machine.AddState(-in.Read<Weight>());
    if (in.Read<uint32_t>() != total) throw InputError("the arcs of a state are out of place");
    total += count = in.Read<uint32_t>();
    in.Take(2 * sizeof(uint32_t));  // Counts of epsilons.
  }
  if (total != header.num_arcs) throw InputError("the number of arcs is wrong");
  if (aligned) in.Align();
  for (State state = 0; state < machine.num_states(); ++state) {
    for (uint32_t i = 0; i < counts[state]; ++i) {
      machine.arcs.push_back(ReadArc<Weight>(in, state));
      in.Take(sizeof(Weight) - sizeof(State));  // Padding.
    }
  }
}

template <class Weight>
Machine ReadBody(Cursor& in, const Header& header) {
  Machine machine{{}, {}, 0};
  if (header.fst_type == "vector" && header.version == kVersion) {
    ReadVectorBody<Weight>(in, header, machine);
  } else if (header.fst_type == "const" &&
             (header.version == kVersion || header.version == kAlignedVersion)) {
    ReadConstBody<Weight>(in, header, machine);
  } else {
    throw InputError("machines of type " + Quoted(header.fst_type) + ", version " +
                     std::to_string(header.version) +
                     ", are not supported; use fstconvert --fst_type=vector");
  }
  if (header.start < kUnknown || header.start >= machine.num_states()) {
    throw InputError("the start state " + std::to_string(header.start) + " does not exist");
  }
  if (header.start == kUnknown) return Machine();
  machine.start = header.start;
  Validate(machine);
  return machine;
}

}  // namespace

FstFile ReadFst(std::string_view bytes, size_t begin) {
  Cursor in(bytes);
  in.Take(begin);
  const Header header = ReadHeader(in);
  FstFile file;
  if (header.flags & kHasInputSymbols) file.input_symbols = ReadSymbols(in);
  if (header.flags & kHasOutputSymbols) file.output_symbols = ReadSymbols(in);
  if (header.arc_type == "standard" || header.arc_type == "log") {
    file.machine = ReadBody<float>(in, header);
  } else if (header.arc_type == "log64") {
    file.machine = ReadBody<double>(in, header);
  } else {
    throw InputError("arcs of type " + Quoted(header.arc_type) +
                     " are not supported, only standard, log and log64");
  }
  file.end = in.offset();
  return file;
}

}  // namespace stringbp
