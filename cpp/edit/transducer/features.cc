#include "edit/transducer/features.h"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "base/errors.h"
#include "edit/data/hashing.h"

namespace stringbp::edit {
namespace {

constexpr int kMaxDistance = 7;
constexpr int kMaxVowels = 4;
constexpr int kMaxStretch = 12;

}  // namespace

FeatureSet::FeatureSet(const EditCorpus& corpus, std::vector<Template> templates,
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

  for (size_t index = 0; index < templates.size(); ++index) {
    const Template& given = templates[index];
    std::vector<int> operands, histories;
    for (const Atom& atom : given.atoms) {
      if (size_t(atom.view) >= views_.size()) throw InputError("a template has an unknown class");
      used_kinds_ |= 1 << atom.kind;
      if (atom.kind >= Atom::kPrevious) {
        histories.push_back(atom.kind - Atom::kPrevious);
        continue;
      }
      const auto found = std::find_if(atoms_.begin(), atoms_.end(), [&](const Atom& other) {
        return std::tie(atom.kind, atom.offset, atom.view) ==
               std::tie(other.kind, other.offset, other.view);
      });
      operands.push_back(Atom::kHistories + (found - atoms_.begin()));
      if (found == atoms_.end()) atoms_.push_back(atom);
    }
    operands.insert(operands.end(), histories.begin(), histories.end());

    Program& program = groups_[!histories.empty() ? kPath : given.hidden ? kHidden : kInput];
    const int hash = program.seeds.size();
    program.seeds.push_back(Mix(0, index));
    for (const int operand : operands) program.mixes.push_back({hash, operand});
    for (int kind = 0; kind < kSharings; ++kind) {
      if (given.sharing >> kind & 1) program.features.push_back({hash, kind});
    }
  }
  // With two columns every kind of sharing names the pair, and one copy is enough.
  if (corpus.columns() <= 2) StopSharing();
}

void FeatureSet::StopSharing() {
  shares_ = false;
  for (Program& program : groups_) {
    program.features.clear();
    for (size_t hash = 0; hash < program.seeds.size(); ++hash)
      program.features.push_back({int(hash), 0});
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

FeatureSet::Extractor::Extractor(const FeatureSet& set, StringView padded, int source, int target,
                                 const Row* row)
    : set_(set),
      padded_(padded),
      source_(source),
      target_(target),
      row_(row),
      trained_((1 << kSharings) - 1),
      observed_(Atom::kHistories + set.atoms_.size()) {
  const EditCorpus& corpus = set.corpus_;
  vowels_.reserve(padded.size());
  for (size_t i = 0; i < padded.size(); ++i) {
    if (corpus.BroadClass(padded[i]) == kVowel) vowels_.push_back(i);
  }
  // A column without cells has no weights of its own, only those that collide with others'.
  if (corpus.by_suffix(source).empty()) trained_ &= ~(kPair | kSource);
  if (corpus.by_suffix(target).empty()) trained_ = kParallels | kAll;
  const uint64_t values[kSharings] = {Mix(0, source, target), uint64_t(target), uint64_t(source),
                                      corpus.TagChange(source, target), 0};
  for (int kind = 0; kind < kSharings; ++kind) {
    const uint32_t hash = Mix(1 << kind, 0, values[kind]) & ~kSharedFeature;
    conditions_[kind] = 1 << kind == kPair ? hash : hash | kSharedFeature;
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

void FeatureSet::Extractor::MoveTo(int position) {
  vowels_before_ = std::lower_bound(vowels_.begin(), vowels_.end(), position) - vowels_.begin();
  uint32_t* observed = &observed_[0] + Atom::kHistories;
  for (const Atom& atom : set_.atoms_) *observed++ = Observe(atom, position);
}

void FeatureSet::Extractor::AddFeatures(Group group, std::vector<uint32_t>& features) {
  const Program& program = set_.groups_[group];
  if (hashes_.size() < program.seeds.size()) hashes_.resize(program.seeds.size());
  uint64_t* hashes = hashes_.data();
  std::copy(program.seeds.begin(), program.seeds.end(), hashes);
  for (const auto [i, operand] : program.mixes) hashes[i] = Mix(hashes[i], observed_[operand]);
  const size_t begin = features.size();
  features.resize(begin + program.features.size());
  uint32_t* next = features.data() + begin;
  const int trained = trained_;
  for (const auto [i, kind] : program.features) {
    *next = (hashes[i] >> 32 & ~kSharedFeature) ^ conditions_[kind];
    next += trained >> kind & 1;
  }
  const size_t end = next - features.data();
  features.resize(end);
  if (!row_) return;
  for (const uint32_t category : row_->categories) {
    for (size_t i = begin; i < end; ++i)
      features.push_back(features[i] ^ (category & ~kSharedFeature));
  }
}

void FeatureSet::Extractor::AddPathFeatures(const History& history,
                                            std::vector<uint32_t>& features) {
  std::copy(history.begin(), history.end(), observed_.begin());
  AddFeatures(kPath, features);
}

}  // namespace stringbp::edit
