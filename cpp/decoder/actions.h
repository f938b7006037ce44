// What the decoder can do at each step (after Makarov and Clematide 2018). It has a pointer into
// the input, and may copy, delete or replace the symbol there, insert a symbol, move the pointer
// one symbol back, or stop once the input is used up.
#pragma once

#include <optional>
#include <vector>

#include "decoder/alignment.h"
#include "decoder/tape.h"

namespace stringbp::decoder {

// An alignment of an output with an input in which the `repeat` is spelled out.
struct Alignment {
  Repeat repeat;
  std::vector<Edit> edits;
};

// Where a sequence of actions has got to.
struct Cursor {
  int pointer = 0;
  int action = 0;                 // The last one; at first, the action that stops.
  Symbol written = edit::kStart;  // The last symbol.
};

// The actions that training needed, numbered so that those possible at one point form a range.
class Actions {
 public:
  static constexpr int kStop = 0;

  // Each action as a number: its kind, then its symbol.
  using Codes = std::vector<uint32_t>;

  // Their symbols must be below `symbols`.
  Actions(Codes codes, size_t symbols);

  // The actions that make `output` from `input`; with `backwards`, their mirror images. In a gap,
  // deletions come first, so that a suffix is stripped before the next one is written.
  static Codes Spell(StringView input, StringView output, Alignment alignment, bool backwards);

  // The numbers of spelled actions, or nothing if they need a symbol that training never wrote.
  std::optional<Indices> Number(const Codes& spelled) const;

  int size() const { return codes_.size(); }
  const Codes& codes() const { return codes_; }
  bool can_rewind() const;

  Choice Options(const Cursor& cursor, StringView input, int right = kStop) const {
    return size_t(cursor.pointer) == input.size() ? Choice{right, kStop, first_reading_}
                                                  : Choice{right, kStop + 1, size()};
  }

  // Takes one of the Options, and returns whether it wrote a symbol. Moving back from the first
  // symbol gives a pointer of -1, and a path that leads nowhere.
  bool Apply(int action, StringView input, Cursor& cursor) const;

 private:
  int Find(uint32_t code) const;

  Codes codes_;
  int first_reading_;  // Of the actions that use up a symbol.
};

}  // namespace stringbp::decoder
