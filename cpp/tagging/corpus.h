// Sequences as a tagger sees them: numbered attributes for each token and each span of tokens.
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "tagging/vocabulary.h"

namespace stringbp::tagging {

// Separates the parts of an attribute's name. UTF-8 never holds this byte, so names cannot collide.
inline constexpr char kNameSeparator = '\xff';

// Sequence i has the tokens from offsets[i] up to offsets[i + 1].
using Offsets = std::vector<int64_t>;

// The attributes of each item, with their values. An item is a token or a span.
struct Items {
  Offsets starts = {0};
  std::vector<int32_t> attributes;
  std::vector<float> values;  // Empty while all are 1.

  size_t size() const { return starts.size() - 1; }
  float Value(size_t entry) const { return values.empty() ? 1 : values[entry]; }

  // Adds to the item that the next Close ends. Ignores kNone.
  void Add(int32_t attribute, float value = 1) {
    if (attribute == kNone) return;
    if (value != 1 || !values.empty()) {
      values.resize(attributes.size(), 1);
      values.push_back(value);
    }
    attributes.push_back(attribute);
  }
  void Close() { starts.push_back(attributes.size()); }
  void Clear() {
    starts.resize(1);
    attributes.clear();
    values.clear();
  }
};

// Turns names into attributes. New names are added while training, and are kNone afterwards.
struct Namer {
  Vocabulary* names;
  bool grows;

  int32_t operator()(std::string_view name) const { return (*this)(name, Vocabulary::Hash(name)); }
  int32_t operator()(std::string_view name, size_t hash) const {
    return grows ? names->Add(name, hash) : names->Find(name, hash);
  }
};

// Makes items from names. It looks up an item's names together, which is much faster than in turn.
class ItemBuilder {
 public:
  explicit ItemBuilder(Namer namer) : namer_(namer) {}

  void Add(std::string_view name, float value = 1) {
    pending_.push_back({name.size(), value});
    hashes_.push_back(Vocabulary::Hash(name));
    text_ += name;
  }
  void Close();
  Items Finish() { return std::move(items_); }

 private:
  Namer namer_;
  Items items_;
  std::string text_;
  std::vector<std::pair<size_t, float>> pending_;  // Each name's size and value.
  std::vector<size_t> hashes_;
};

// Gives item i the further attribute attributes[j] wherever values[i][j], row by row, is not zero.
Items WithValues(const Items& items, const std::vector<int32_t>& attributes, const float* values);

// With spans of up to D tokens, the one of d tokens that ends with token t is number t * D + d - 1.
// A linear chain has no items for its spans.
struct Corpus {
  Offsets offsets;
  std::shared_ptr<const Items> tokens;
  std::shared_ptr<const Items> spans;

  size_t size() const { return offsets.size() - 1; }
  size_t Length(size_t sequence) const { return offsets[sequence + 1] - offsets[sequence]; }
};

// Cuts a list of sequences into runs of a few hundred tokens, the unit of work for a thread.
Offsets Chunks(const Offsets& offsets, const std::vector<int32_t>& sequences);

// A labelling has a step for each token: the class of its segment, and its place in that segment.
// In a linear chain every token is a segment, so it is both first and last.
using Step = int32_t;
inline constexpr int kFirst = 1, kLast = 2, kPlaces = 4;

inline Step StepOf(int segment_class, size_t index, size_t length) {
  return segment_class * kPlaces + (index == 0 ? kFirst : 0) + (index + 1 == length ? kLast : 0);
}

// Calls visit(end, length, class) for each segment, left to right.
template <class Visit>
void ForEachSegment(const Step* steps, size_t count, Visit visit) {
  for (size_t end = 1, begin = 0; end <= count; ++end) {
    if (!(steps[end - 1] & kLast)) continue;
    visit(end, end - begin, steps[end - 1] / kPlaces);
    begin = end;
  }
}

}  // namespace stringbp::tagging
