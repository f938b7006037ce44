#include "tagging/templates.h"

#include "base/parallel.h"

namespace stringbp::tagging {
namespace {

// Remembers the attributes that one template made from its latest combinations of texts. Most
// combinations recur, and then need no name to be built and looked up.
class Expander {
 public:
  Expander(const Template& pattern, const std::vector<View>& views, Namer namer, size_t positions)
      : pattern_(pattern), views_(views), namer_(namer), shown_(pattern.cells.size()) {
    while (slots_ < std::min(positions, kMaxSlots)) slots_ *= 2;
    memory_.assign(slots_ * (shown_.size() + 1), kUnused);
  }

  // Moves to a position. If that needs a name to be looked up, adds its hash to `hashes`.
  void MoveTo(int64_t position, int64_t begin, int64_t end, std::vector<size_t>& hashes) {
    slot_ = nullptr;
    uint64_t hash = 0;
    for (size_t i = 0; i < shown_.size(); ++i) {
      const auto& [column, image] = views_[pattern_.cells[i].first];
      const int64_t place = position + pattern_.cells[i].second;
      const bool inside = begin <= place && place < end;
      if (inside && column->ids[place] == kNone) return;
      shown_[i] = inside ? image->ids[column->ids[place]] : kNone;
      hash = (hash + shown_[i]) * 0x9e3779b97f4a7c15;
    }
    slot_ = &memory_[(hash >> 40 & (slots_ - 1)) * (shown_.size() + 1)];
    is_known_ = slot_[0] != kUnused;
    for (size_t i = 0; i < shown_.size(); ++i)
      is_known_ &= std::exchange(slot_[i + 1], shown_[i]) == shown_[i];
    if (!is_known_) hashes.push_back(name_hash_ = Vocabulary::Hash(Name()));
  }

  // The attribute at that position. Call it after each move.
  int32_t Attribute() {
    if (!slot_) return kNone;
    if (!is_known_) slot_[0] = namer_(name_, name_hash_);
    return slot_[0];
  }

 private:
  static constexpr size_t kMaxSlots = 1 << 13;
  static constexpr int32_t kUnused = -2;

  const std::string& Name() {
    name_ = pattern_.name;
    for (size_t i = 0; i < shown_.size(); ++i) {
      name_ += kNameSeparator;
      if (shown_[i] != kNone) name_ += views_[pattern_.cells[i].first].image->texts[shown_[i]];
    }
    return name_;
  }

  const Template& pattern_;
  const std::vector<View>& views_;
  const Namer namer_;
  std::vector<int32_t> shown_;
  std::string name_;
  size_t name_hash_ = 0, slots_ = 1;
  int32_t* slot_ = nullptr;
  bool is_known_ = false;
  std::vector<int32_t> memory_;  // For each slot, an attribute and the texts that made it.
};

}  // namespace

Items Expand(const std::vector<Template>& templates, const std::vector<View>& views,
             const Offsets& offsets, Namer namer) {
  std::vector<Expander> expanders;
  for (const Template& pattern : templates) {
    expanders.emplace_back(pattern, views, namer, offsets.back());
  }
  Items items;
  std::vector<size_t> hashes;
  items.starts.reserve(offsets.back() + 1);
  items.attributes.reserve(offsets.back() * templates.size());
  for (size_t sequence = 0; sequence + 1 < offsets.size(); ++sequence) {
    CheckInterrupt();
    const int64_t begin = offsets[sequence], end = offsets[sequence + 1];
    for (int64_t position = begin; position < end; ++position) {
      hashes.clear();
      for (Expander& expander : expanders) expander.MoveTo(position, begin, end, hashes);
      namer.names->Prefetch(hashes);
      for (Expander& expander : expanders) items.Add(expander.Attribute());
      items.Close();
    }
  }
  return items;
}

std::pair<Column, Column> SpanColumns(const Column& words, const Offsets& offsets,
                                      size_t max_length) {
  Column texts, lengths;
  texts.ids.assign(words.ids.size() * max_length, kNone);
  lengths.ids = texts.ids;
  for (size_t length = 1; length <= max_length; ++length) lengths.texts.Add(std::to_string(length));
  std::string text;
  for (size_t sequence = 0; sequence + 1 < offsets.size(); ++sequence) {
    CheckInterrupt();
    const size_t end = offsets[sequence + 1];
    for (size_t first = offsets[sequence]; first < end; ++first) {
      text.clear();
      for (size_t last = first; last < std::min(end, first + max_length); ++last) {
        text.append(last == first ? "" : " ").append(words.texts[words.ids[last]]);
        const size_t span = last * max_length + last - first;
        texts.ids[span] = texts.texts.Add(text);
        lengths.ids[span] = last - first;
      }
    }
  }
  return {std::move(texts), std::move(lengths)};
}

}  // namespace stringbp::tagging
