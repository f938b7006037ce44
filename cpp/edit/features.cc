#include "edit/features.h"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "base/errors.h"
#include "edit/hashing.h"

namespace stringbp::edit {
namespace {

constexpr int kMaxDistance = 7;
constexpr int kMaxVowels = 4;
constexpr int kMaxStretch = 12;

}  // namespace

FeatureSet::FeatureSet(const Corpus& corpus, std::vector<Template> templates,
                       const std::vector<LabelClasses>& classes)
    : corpus_(corpus) {
  const Vocabulary& vocabulary = corpus.vocabulary();
  SymbolClasses identity(vocabulary.size());
  std::iota(identity.begin(), identity.end(), 0);
  views_ = {identity, corpus.broad_classes(), corpus.fine_classes()};
  for (const LabelClasses& given : classes) {
    SymbolClasses& view = views_.emplace_back(identity);
    for (Symbol symbol = kFirstSymbol; symbol < view.size(); ++symbol) {
      const auto found = given.find(vocabulary.Decode({&symbol, 1})[0]);
      view[symbol] = found == given.end() ? kUnknown : kFirstSymbol + found->second;
    }
  }

  for (const Template& given : templates) {
    // With two columns every kind of sharing names the pair, and one copy is enough.
    Compiled compiled{{}, {}, corpus.columns() > 2 ? given.sharing : kPair};
    for (const Atom& atom : given.atoms) {
      if (size_t(atom.view) >= views_.size()) throw InputError("a template has an unknown class");
      used_kinds_ |= 1 << atom.kind;
      if (atom.kind >= Atom::kPrevious) {
        compiled.histories.push_back(atom.kind - Atom::kPrevious);
        continue;
      }
      const auto found = std::find_if(atoms_.begin(), atoms_.end(), [&](const Atom& other) {
        return std::tie(atom.kind, atom.offset, atom.view) ==
               std::tie(other.kind, other.offset, other.view);
      });
      compiled.atoms.push_back(found - atoms_.begin());
      if (found == atoms_.end()) atoms_.push_back(atom);
    }
    if (!compiled.histories.empty()) path_templates_.push_back(templates_.size());
    templates_.push_back(std::move(compiled));
  }
}

std::optional<FeatureSet::Window> FeatureSet::LocalWindow() const {
  Window window{1, 1};
  for (const Atom& atom : atoms_) {
    if (atom.kind != Atom::kNear && atom.kind != Atom::kRepeats) return std::nullopt;
    window = {std::max(window.left, -atom.offset), std::max(window.right, atom.offset)};
  }
  return window;
}

FeatureSet::Extractor::Extractor(const FeatureSet& set, StringView padded, int source, int target)
    : set_(set),
      padded_(padded),
      source_(source),
      target_(target),
      first_condition_{0},
      observed_(set.atoms_.size()),
      input_parts_(set.templates_.size()) {
  const Corpus& corpus = set.corpus_;
  for (size_t i = 0; i < padded.size(); ++i) {
    if (corpus.BroadClass(padded[i]) == kVowel) vowels_.push_back(i);
  }
  // A column without cells has no weights of its own, only those that collide with others'.
  int trained = kPair | kTarget | kSource | kParallels | kAll;
  if (corpus.by_suffix(source).empty()) trained &= ~(kPair | kSource);
  if (corpus.by_suffix(target).empty()) trained = kParallels | kAll;
  conditions_.reserve(4 * set.templates_.size());
  first_condition_.reserve(set.templates_.size() + 1);
  for (const Compiled& compiled : set.templates_) {
    const auto add = [&](Sharing sharing, uint64_t value) {
      if (!(compiled.sharing & trained & sharing)) return;
      const uint32_t hash = Mix(sharing, 0, value) & ~kSharedFeature;
      conditions_.push_back(sharing == kPair ? hash : hash | kSharedFeature);
    };
    add(kPair, Mix(0, source, target));
    add(kTarget, target);
    add(kSource, source);
    add(kParallels, corpus.TagChange(source, target));
    add(kAll, 0);
    first_condition_.push_back(conditions_.size());
  }
}

inline uint32_t FeatureSet::Extractor::Observe(const Atom& atom, int position) const {
  const int size = padded_.size(), vowels = vowels_.size();
  const auto at = [&](int i) { return i < 0 || i >= size ? kOutside : padded_[i]; };
  const auto view = [&](int i) { return set_.views_[atom.view][Vocabulary::Known(at(i))]; };
  const auto stretch = [&](int begin, int end) {
    uint64_t hash = 0;
    for (int i = begin; i < end; ++i) hash = Mix(hash, Vocabulary::Known(padded_[i]));
    return uint32_t(hash);
  };
  const int next_vowel =
      vowels_before_ + (vowels_before_ < vowels && vowels_[vowels_before_] == position);
  switch (atom.kind) {
    case Atom::kNear:
      return view(position + atom.offset);
    case Atom::kFirst:
      return view(1 + atom.offset);
    case Atom::kLast:
      return view(size - 2 + atom.offset);
    case Atom::kNearVowel: {
      const int i = atom.offset < 0 ? vowels_before_ + atom.offset : next_vowel + atom.offset - 1;
      return i < 0 || i >= vowels ? kOutside : view(vowels_[i]);
    }
    case Atom::kRepeats:
      return Vocabulary::Known(at(position + atom.offset)) == at(position);
    case Atom::kFromStart:
      return std::min(position, kMaxDistance);
    case Atom::kFromEnd:
      return std::min(size - 1 - position, kMaxDistance);
    case Atom::kVowelsBefore:
      return std::min(vowels_before_, kMaxVowels);
    case Atom::kVowelsAfter:
      return std::min(vowels - next_vowel, kMaxVowels);
    case Atom::kHead:
      return stretch(std::max(position + 1 - kMaxStretch, 0), position + 1);
    default:
      return stretch(position + 1, std::min(position + 1 + kMaxStretch, size));
  }
}

inline void FeatureSet::Extractor::AddShared(size_t index, uint64_t hash,
                                             std::vector<uint32_t>& features) const {
  const uint32_t observation = (hash >> 32) & ~kSharedFeature;
  for (int i = first_condition_[index]; i < first_condition_[index + 1]; ++i) {
    features.push_back(observation ^ conditions_[i]);
  }
}

inline uint64_t FeatureSet::Extractor::HashInput(size_t index) const {
  uint64_t hash = Mix(0, index);
  for (const int atom : set_.templates_[index].atoms) hash = Mix(hash, observed_[atom]);
  return hash;
}

void FeatureSet::Extractor::MoveTo(int position) {
  vowels_before_ = std::lower_bound(vowels_.begin(), vowels_.end(), position) - vowels_.begin();
  for (size_t i = 0; i < observed_.size(); ++i) observed_[i] = Observe(set_.atoms_[i], position);
  for (const size_t i : set_.path_templates_) input_parts_[i] = HashInput(i);
}

void FeatureSet::Extractor::AddInputFeatures(std::vector<uint32_t>& features) const {
  for (size_t i = 0; i < set_.templates_.size(); ++i) {
    if (set_.templates_[i].histories.empty()) AddShared(i, HashInput(i), features);
  }
}

void FeatureSet::Extractor::AddPathFeatures(const History& history,
                                            std::vector<uint32_t>& features) const {
  for (const size_t i : set_.path_templates_) {
    uint64_t hash = input_parts_[i];
    for (const int part : set_.templates_[i].histories) hash = Mix(hash, history[part]);
    AddShared(i, hash, features);
  }
}

}  // namespace stringbp::edit
