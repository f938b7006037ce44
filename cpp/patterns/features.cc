#include "patterns/features.h"

#include "base/errors.h"
#include "base/log_math.h"
#include "base/parallel.h"

namespace stringbp::patterns {
namespace {

Items ItemsOf(StringView string, const Classes& classes) {
  Items items;
  for (const Word word : string) {
    const auto found = classes.find(word);
    items.push_back({word, found == classes.end() ? kNoWord : found->second});
  }
  return items;
}

}  // namespace

Features::Features(std::vector<Pattern> patterns, std::vector<double> log_weights,
                   Classes target_classes, Classes source_classes)
    : matcher_(std::move(patterns)),
      log_weights_(std::move(log_weights)),
      target_classes_(std::move(target_classes)),
      source_classes_(std::move(source_classes)) {
  if (log_weights_.size() != matcher_.size()) throw InputError("each pattern needs one weight");
}

std::vector<Match> Features::Count(StringView target, StringView source) const {
  return matcher_.Find(ItemsOf(target, target_classes_),
                       SourceBag(ItemsOf(source, source_classes_)));
}

std::vector<double> Features::LogMessage(const StringList& others, const StringList& candidates,
                                         bool to_target) const {
  const StringList& targets = to_target ? candidates : others;
  std::vector<SourceBag> sources;
  for (const String& source : (to_target ? others : candidates).strings) {
    sources.emplace_back(ItemsOf(source, source_classes_));
  }
  std::vector<double> message(candidates.size(), kLogZero);
  for (size_t t = 0; t < targets.size(); ++t) {
    CheckInterrupt();
    const std::vector<Match> matches = matcher_.Find(ItemsOf(targets.strings[t], target_classes_));
    for (size_t s = 0; s < sources.size(); ++s) {
      double log_weight = others.log_weights[to_target ? s : t];
      for (const Match& match : matches) {
        if (sources[s].Supports(matcher_[match.pattern])) {
          log_weight += match.count * log_weights_[match.pattern];
        }
      }
      double& sum = message[to_target ? t : s];
      sum = LogAdd(sum, log_weight);
    }
  }
  return message;
}

}  // namespace stringbp::patterns
