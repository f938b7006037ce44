// Feature templates: what the score of a rewrite may look at (after Dreyer, Smith and Eisner 2008).
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include "edit/data/corpus.h"

namespace stringbp::edit {

// One observation about a position of the input, which is padded with kStart and kEnd.
struct Atom {
  enum Kind {
    kNear,          // The symbol at `offset` from the position,
    kFirst,         // from the word's first symbol,
    kLast,          // or from its last.
    kNearVowel,     // The offset-th vowel after the position, or before it if negative.
    kRepeats,       // Whether the symbol at `offset` is the same as this one.
    kFromStart,     // Distances in symbols,
    kFromEnd,       //
    kVowelsBefore,  // and in vowels.
    kVowelsAfter,
    kHead,  // The word up to and with this position, and
    kTail,  // the word after it, each cut to the nearest 12 symbols.
    // The rest describe the path so far, and so are part of the lattice's state.
    kPrevious,  // The rewrite of the position before.
    kWritten,   // The last symbol written.
    kRegion,    // The change region: even in copied stretches and odd in changed ones.
  };
  static constexpr int kHistories = 3;

  Kind kind;
  int offset = 0;
  int view = 0;  // Symbols are seen as 0: themselves, 1: broad classes, 2: fine ones, 3...: users'.
};

// The pairs of columns that share one set of a template's weights.
enum Sharing {
  kPair = 1,
  kTarget = 2,
  kSource = 4,
  kParallels = 8,
  kAll = 16,
};
inline constexpr int kSharings = 5;

struct Template {
  std::vector<Atom> atoms;
  int sharing = kPair;  // A union of the above.
  bool hidden = false;  // Whether it feeds the hidden layer, in which case it cannot see the path.
};

// Set in the hash of a feature whose weights serve more than one pair of columns.
inline constexpr uint32_t kSharedFeature = 1u << 31;

// A user's classes, from labels to numbers. Symbols that are not listed form one more class.
using LabelClasses = std::unordered_map<Symbol, uint32_t>;

// The values of the history atoms, from kPrevious on.
using History = std::array<uint32_t, Atom::kHistories>;

class FeatureSet {
 public:
  FeatureSet(const EditCorpus& corpus, std::vector<Template> templates,
             const std::vector<LabelClasses>& classes);

  bool Uses(Atom::Kind kind) const { return used_kinds_ >> kind & 1; }

  // Gives every template one set of weights for each pair of columns, whatever it asks for.
  void StopSharing();
  bool shares() const { return shares_; }

  bool HasHidden() const { return !groups_[kHidden].features.empty(); }

  // How far the templates look to either side, at least 1; or nothing if any sees the whole word.
  struct Window {
    int left, right;
  };
  std::optional<Window> LocalWindow() const;

  // The templates that see only the input, those of the hidden layer, and those that see the path.
  enum Group { kInput, kHidden, kPath, kGroups };

  // Hashes the features of one padded input, a position at a time.
  class Extractor {
   public:
    // Each feature also comes conjoined with each category of `row`, if there is one.
    Extractor(const FeatureSet& set, StringView padded, int source, int target,
              const Row* row = nullptr);
    void MoveTo(int position);
    // Appends the position's features of kInput or kHidden.
    void AddFeatures(Group group, std::vector<uint32_t>& features);
    void AddPathFeatures(const History& history, std::vector<uint32_t>& features);

    StringView padded() const { return padded_; }
    int source() const { return source_; }
    int target() const { return target_; }

   private:
    uint32_t Observe(const Atom& atom, int position) const;

    const FeatureSet& set_;
    StringView padded_;
    int source_, target_;
    const Row* row_;
    std::vector<int> vowels_;  // Their positions.
    int vowels_before_ = 0;    // Of the current position.
    int trained_;              // The kinds of sharing that have weights for this pair.
    uint32_t conditions_[kSharings];
    std::vector<uint32_t> observed_;  // The history, then the distinct atoms.
    std::vector<uint64_t> hashes_;    // By template of a group.
  };

 private:
  // A group's hashing as flat lists, since a loop for each template would cost more than its work.
  struct Program {
    struct Step {
      int hash, operand;
    };
    std::vector<uint64_t> seeds;  // By template.
    std::vector<Step> mixes;      // Each mixes an observation into a template's hash.
    std::vector<Step> features;   // Each joins a finished hash with a kind of sharing.
  };

  const EditCorpus& corpus_;
  std::vector<SymbolClasses> views_;
  std::vector<Atom> atoms_;
  Program groups_[kGroups];
  uint32_t used_kinds_ = 0;
  bool shares_ = true;
};

}  // namespace stringbp::edit
