// Collapsed Gibbs sampling of gappy patterns, in one language or two (Gimpel and Smith 2011).
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "patterns/colouring.h"
#include "patterns/translations.h"

namespace stringbp::patterns {

inline constexpr int kLongestSentence = 1000;

struct SamplerOptions {
  double concentration;
  double mean_words;
  int64_t burn_in;
  // A pattern is tallied from the first sample in which it has this many uses. If it is 1, the
  // tallies are exact, but they grow with every sweep.
  int32_t least_uses;
  uint64_t seed;
};

// All that a run needs to go on, besides its corpus and options.
struct SamplerState {
  std::vector<Label> colours;         // For each target word.
  std::vector<Label> source_colours;  // For each source word; kAbsent if it is linked.
  std::vector<Label> links;           // For each source word, a target position or kAbsent.
  std::vector<Pattern> patterns;
  std::vector<int64_t> tallies;  // Each pattern's uses, summed over the sweeps after burn-in.
  int64_t uses = 0;              // Likewise for all patterns together, tallied or not.
  int64_t visits = 0;            // To sentences, so a sweep can stop half way.
};

// In the bilingual model, a source word is either linked to a target word and part of that word's
// pattern, or in a source-only colour. The two kinds of pattern have a Dirichlet process each.
class Sampler {
 public:
  // Starts with no links and a colour for each word. `source` may be null.
  Sampler(std::shared_ptr<const Corpus> target, std::shared_ptr<const Corpus> source,
          SamplerOptions options);

  // Updates every word once, or those that an interrupted sweep did not reach. A word takes time
  // proportional to the length of its sentence.
  void Sweep();
  int64_t sweeps() const { return state_.visits / target_->size(); }

  // The log joint weight of the words, colours and links, given the lengths of the sentences.
  double LogLikelihood();

  const SamplerState& state() const { return state_; }
  // Throws InputError unless this sampler could have reached the state.
  void Restore(SamplerState state);

 private:
  void Load(size_t sentence);
  void RecolourTarget(Random& random);
  void RecolourAndLinkSource(Random& random);
  void MoveTail(Colouring& colouring, int position, Random& random);
  void Tally();
  Token TargetToken(int t, int s) const;
  double LinkPrior(int t, int s) const;

  const std::shared_ptr<const Corpus> target_, source_;
  const SamplerOptions options_;
  std::optional<Translations> translations_;
  SamplerState state_;

  // The sentence at hand. Positions are t in the target and s in the source.
  Colouring target_colouring_, source_colouring_;
  Sentence target_words_{}, source_words_{};
  std::vector<Label> source_of_;
  std::vector<double> translation_probs_, target_slopes_, source_slopes_, weights_;
  std::vector<int> unlinked_;
};

}  // namespace stringbp::patterns
