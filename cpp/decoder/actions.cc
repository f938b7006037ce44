#include "decoder/actions.h"

#include <algorithm>

#include "base/errors.h"

namespace stringbp::decoder {
namespace {

enum Kind : uint32_t { kStopping, kInsertion, kRewind, kDeletion, kCopy, kSubstitution };

constexpr int kSymbolBits = 24;

uint32_t Code(Kind kind, Symbol symbol = 0) {
  return kind << kSymbolBits | edit::Vocabulary::Known(symbol);
}
Kind KindOf(uint32_t code) { return Kind(code >> kSymbolBits); }
Symbol SymbolOf(uint32_t code) { return code & ((1 << kSymbolBits) - 1); }

}  // namespace

Actions::Actions(Codes codes, size_t symbols) : codes_(std::move(codes)) {
  const auto compact = [&] {
    std::sort(codes_.begin(), codes_.end());
    codes_.erase(std::unique(codes_.begin(), codes_.end()), codes_.end());
  };
  compact();
  // With these, any input can become any string of the symbols that are ever written.
  for (size_t i = codes_.size(); i-- > 0;) {
    const Symbol symbol = SymbolOf(codes_[i]);
    const bool writes = KindOf(codes_[i]) == kInsertion || KindOf(codes_[i]) >= kSubstitution;
    if (KindOf(codes_[i]) > kSubstitution ||
        (writes ? symbol < edit::kFirstSymbol || symbol >= symbols : symbol > 0)) {
      throw InputError("an action is of no known kind");
    }
    if (KindOf(codes_[i]) == kSubstitution) codes_.push_back(Code(kInsertion, symbol));
  }
  codes_.insert(codes_.end(), {Code(kStopping), Code(kDeletion)});
  compact();
  first_reading_ = Find(Code(kDeletion));
}

Actions::Codes Actions::Spell(StringView input, StringView output, Alignment alignment,
                              bool backwards) {
  auto& [repeat, edits] = alignment;
  if (backwards) {
    std::reverse(edits.begin(), edits.end());
    repeat = {int(input.size()) - repeat.end, int(input.size()) - repeat.begin};
  }
  const auto is_match = [](Edit edit) { return edit == Edit::kCopy || edit == Edit::kSubstitute; };
  for (auto gap = edits.begin(); gap != edits.end();) {
    const auto end = std::find_if(gap, edits.end(), is_match);
    std::partition(gap, end, [](Edit edit) { return edit == Edit::kDelete; });
    gap = std::find_if_not(end, edits.end(), is_match);
  }
  Codes codes;
  int read = 0, written = 0;
  for (const Edit edit : edits) {
    if (edit != Edit::kInsert && read++ == repeat.end) {
      codes.insert(codes.end(), repeat.end - repeat.begin, Code(kRewind));
    }
    if (edit == Edit::kDelete) {
      codes.push_back(Code(kDeletion));
      continue;
    }
    const Symbol symbol = output[backwards ? output.size() - 1 - written : written];
    ++written;
    codes.push_back(edit == Edit::kCopy
                        ? Code(kCopy)
                        : Code(edit == Edit::kInsert ? kInsertion : kSubstitution, symbol));
  }
  codes.push_back(Code(kStopping));
  return codes;
}

int Actions::Find(uint32_t code) const {
  const auto found = std::lower_bound(codes_.begin(), codes_.end(), code);
  return found != codes_.end() && *found == code ? found - codes_.begin() : -1;
}

std::optional<Indices> Actions::Number(const Codes& spelled) const {
  Indices numbers;
  for (const uint32_t code : spelled) {
    int number = Find(code);
    if (number < 0 && KindOf(code) == kSubstitution) {
      numbers.push_back(first_reading_);
      number = Find(Code(kInsertion, SymbolOf(code)));
    }
    if (number < 0) return std::nullopt;
    numbers.push_back(number);
  }
  return numbers;
}

bool Actions::can_rewind() const { return Find(Code(kRewind)) >= 0; }

bool Actions::Apply(int action, StringView input, Cursor& cursor) const {
  const Kind kind = KindOf(codes_[action]);
  const bool writes = kind == kInsertion || kind >= kCopy;
  if (writes) cursor.written = kind == kCopy ? input[cursor.pointer] : SymbolOf(codes_[action]);
  cursor.pointer += (kind >= kDeletion) - (kind == kRewind);
  cursor.action = action;
  return writes;
}

}  // namespace stringbp::decoder
