#include "decoder/model.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <mutex>

#include "base/errors.h"
#include "base/log_math.h"
#include "base/parallel.h"
#include "decoder/search.h"

namespace stringbp::decoder {
namespace {

// Fixed, so that the products, and with them the last digits, do not depend on the threads.
constexpr size_t kQueriesAtOnce = 48;
constexpr Beam kScoringBeam{2, 0.1};

// Calls work(first, last, memory) for each batch of queries.
template <typename Work>
void InBatches(size_t count, int threads, Work work) {
  std::mutex mutex;
  std::vector<SearchMemory> idle;
  ParallelFor((count + kQueriesAtOnce - 1) / kQueriesAtOnce, threads, [&](size_t batch) {
    SearchMemory memory;
    std::unique_lock lock(mutex);
    if (!idle.empty()) memory = std::move(idle.back()), idle.pop_back();
    lock.unlock();
    work(batch * kQueriesAtOnce, std::min(count, (batch + 1) * kQueriesAtOnce), memory);
    lock.lock();
    idle.push_back(std::move(memory));
  });
}

// The sorted sequences of actions for the outputs, forwards and backwards.
std::array<std::vector<Indices>, 2> PathsTo(const Design& design, StringView input,
                                            const std::vector<String>& outputs) {
  std::array<std::vector<Indices>, 2> paths;
  for (const String& output : outputs) {
    const auto add = [&](Repeat repeat) {
      const Alignment alignment{repeat, design.aligner.Align(repeat.AppliedTo(input), output)};
      for (const bool backwards : {false, true}) {
        auto path = design.actions.Number(Actions::Spell(input, output, alignment, backwards));
        if (path) paths[backwards].push_back(std::move(*path));
      }
    };
    add({});
    if (!design.actions.can_rewind()) continue;
    if (const Repeat repeat = BestRepeat(input, output); !repeat.empty()) add(repeat);
  }
  for (auto& each : paths) std::sort(each.begin(), each.end());
  return paths;
}

}  // namespace

Decoder::Decoder(std::shared_ptr<const Design> design, std::vector<Floats> members)
    : design_(std::move(design)), members_(std::move(members)) {
  const auto fits = [&](const Floats& weights) {
    return weights.size() == Network::CountWeights(design_->shape) &&
           std::isfinite(Kernels().norm(weights.data(), weights.size()));
  };
  if (members_.empty() || !std::all_of(members_.begin(), members_.end(), fits)) {
    throw InputError("the decoder's weights do not fit its shape");
  }
}

std::vector<StringList> Decoder::Best(const std::vector<Query>& queries, size_t count, double beam,
                                      int threads) const {
  const Design& design = *design_;
  const size_t searching = std::min<size_t>(members_.size(), 2);
  std::vector<StringList> best(queries.size());
  InBatches(queries.size(), threads, [&](size_t first, size_t last, SearchMemory& memory) {
    for (size_t member = 0; member < searching; ++member) {
      std::vector<Problem> problems;
      for (size_t i = first; i < last; ++i) {
        const String input = design.vocabulary.Encode(queries[i].input);
        problems.push_back({Directed(input, IsBackwards(member)), &queries[i].tags, {}});
      }
      const auto found = Search({design.shape, members_[member].data()}, design.actions, problems,
                                {count, beam}, memory);
      for (size_t i = first; i < last; ++i) {
        const StringList& own = found[i - first];
        auto& [strings, log_weights, proven_best] = best[i];
        proven_best = false;
        for (size_t j = 0; j < own.size(); ++j) {
          String output = design.vocabulary.Decode(Directed(own.strings[j], IsBackwards(member)));
          const size_t place = std::find(strings.begin(), strings.end(), output) - strings.begin();
          if (place == strings.size()) best[i].Add(std::move(output), kLogZero);
          log_weights[place] = LogAdd(log_weights[place], own.log_weights[j] - std::log(searching));
        }
      }
    }
  });
  return best;
}

std::vector<std::vector<double>> Decoder::Score(const std::vector<Query>& queries,
                                                const std::vector<const StringList*>& outputs,
                                                double floor, int threads) const {
  const Design& design = *design_;
  std::vector<std::vector<double>> scores(queries.size());
  InBatches(queries.size(), threads, [&](size_t first, size_t last, SearchMemory& memory) {
    std::vector<Problem> problems[2];
    std::vector<std::vector<String>> encoded;
    for (size_t i = first; i < last; ++i) {
      const String input = design.vocabulary.Encode(queries[i].input);
      auto& words = encoded.emplace_back();
      for (const String& output : outputs[i]->strings)
        words.push_back(design.vocabulary.Encode(output));
      auto paths = PathsTo(design, input, words);
      for (const bool backwards : {false, true}) {
        problems[backwards].push_back(
            {Directed(input, backwards), &queries[i].tags, std::move(paths[backwards])});
      }
    }
    for (size_t member = 0; member < members_.size(); ++member) {
      const bool backwards = IsBackwards(member);
      const auto found =
          Search({design.shape, members_[member].data()}, design.actions, problems[backwards],
                 {kScoringBeam.width, kScoringBeam.ratio, floor}, memory);
      for (size_t i = first; i < last; ++i) {
        const auto& [strings, log_weights, ignored] = found[i - first];
        scores[i].resize(outputs[i]->size());
        for (size_t j = 0; j < scores[i].size(); ++j) {
          const String word = Directed(encoded[i - first][j], backwards);
          const size_t place = std::find(strings.begin(), strings.end(), word) - strings.begin();
          const double score = place < strings.size() ? log_weights[place] : kLogZero;
          scores[i][j] += std::max(score, std::log(floor)) / members_.size();
        }
      }
    }
  });
  return scores;
}

}  // namespace stringbp::decoder
