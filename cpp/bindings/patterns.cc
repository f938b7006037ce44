// Gappy patterns: the sampler, corpus statistics, and patterns as features.
#include "base/errors.h"
#include "base/parallel.h"
#include "bindings/bindings.h"
#include "lists/lists.h"
#include "patterns/features.h"
#include "patterns/mira.h"
#include "patterns/sampler.h"
#include "patterns/statistics.h"

namespace stringbp::patterns {
namespace {

using namespace py::literals;

// Patterns cross as one array with a row (word, source word or -1, Place) for each element.
enum Place { kFirst, kAfterGap, kNext };

std::vector<Pattern> ToPatterns(const Array<int32_t>& rows) {
  if (rows.ndim() != 2 || rows.shape(1) != 3 || (rows.size() > 0 && rows.at(0, 2) != kFirst)) {
    throw InputError("the array does not hold patterns");
  }
  std::vector<Pattern> patterns;
  for (const int32_t* row = rows.data(); row != rows.data() + rows.size(); row += 3) {
    if (row[2] == kFirst) patterns.emplace_back();
    patterns.back().push_back({row[0], row[1], row[2] == kNext});
  }
  return patterns;
}

py::array ToRows(const std::vector<Pattern>& patterns) {
  std::vector<int32_t> rows;
  for (const Pattern& pattern : patterns) {
    for (const Element& element : pattern) {
      const Place place = &element == &pattern[0] ? kFirst : element.joined ? kNext : kAfterGap;
      rows.insert(rows.end(), {element.word, element.source, place});
    }
  }
  return ToArray(rows).reshape({static_cast<py::ssize_t>(rows.size() / 3), py::ssize_t{3}});
}

py::dict StateOf(const Sampler& sampler) {
  const SamplerState& state = sampler.state();
  return py::dict("colours"_a = ToArray(state.colours),
                  "source_colours"_a = ToArray(state.source_colours),
                  "links"_a = ToArray(state.links), "patterns"_a = ToRows(state.patterns),
                  "tallies"_a = ToArray(state.tallies));
}

void Restore(Sampler& sampler, int64_t visits, int64_t uses, const Array<Label>& colours,
             const Array<Label>& source_colours, const Array<Label>& links,
             const Array<int32_t>& patterns, const Array<int64_t>& tallies) {
  sampler.Restore({ToVector(colours), ToVector(source_colours), ToVector(links),
                   ToPatterns(patterns), ToVector(tallies), uses, visits});
}

py::tuple OccurrencesOf(const Array<int32_t>& rows, const Corpus& target, const Corpus* source,
                        size_t examples) {
  std::vector<Pattern> patterns = ToPatterns(rows);
  Occurrences found;
  {
    const py::gil_scoped_release release;
    found = FindOccurrences(Matcher(std::move(patterns)), target, source, examples);
  }
  return py::make_tuple(ToArray(found.counts), found.examples);
}

py::tuple WordPairsOf(const Corpus& corpus, double least_count) {
  WordPairs pairs;
  {
    const py::gil_scoped_release release;
    pairs = FindWordPairs(corpus, least_count);
  }
  return py::make_tuple(ToRows(pairs.patterns), ToArray(pairs.counts), ToArray(pairs.information));
}

// (features, the other variable's message, candidates, whether those are targets)
using MessageJob = std::tuple<const Features*, SharedList, SharedList, bool>;

py::list LogMessages(const std::vector<MessageJob>& jobs, int threads) {
  return ToArrays(MapWithoutGil(jobs.size(), threads, [&](size_t i) {
    const auto& [features, others, candidates, to_target] = jobs[i];
    return features->LogMessage(*others, *candidates, to_target);
  }));
}

// (source, candidates, their log scores, their gains)
using CandidateList =
    std::tuple<String, std::vector<String>, std::vector<double>, std::vector<double>>;

std::vector<double> Train(const Features& features, const std::vector<CandidateList>& given,
                          int epochs, double max_step, uint64_t seed, int threads) {
  std::vector<std::vector<Candidate>> lists(given.size());
  ParallelFor(given.size(), threads, [&](size_t i) {
    const auto& [source, strings, log_scores, gains] = given[i];
    for (size_t k = 0; k < strings.size(); ++k) {
      lists[i].push_back({features.Count(strings[k], source), log_scores.at(k), gains.at(k)});
    }
  });
  return TrainByMira(lists, features.log_weights(), epochs, max_step, seed);
}

void BindSampling(py::module_& module) {
  module.attr("LONGEST_SENTENCE") = kLongestSentence;
  module.def("pattern_occurrences", OccurrencesOf);
  module.def("word_pairs", WordPairsOf);

  py::class_<Corpus, std::shared_ptr<Corpus>>(module, "PatternCorpus")
      .def(py::init([](const Array<Word>& words, const Array<int32_t>& lengths) {
        return Corpus(ToVector(words), ToVector(lengths));
      }));

  py::class_<Sampler>(module, "PatternSampler")
      .def(py::init([](std::shared_ptr<Corpus> target, std::shared_ptr<Corpus> source,
                       double concentration, double mean_words, int64_t burn_in, int32_t min_count,
                       uint64_t seed) {
             const py::gil_scoped_release release;
             const SamplerOptions options{concentration, mean_words, burn_in, min_count, seed};
             return std::make_unique<Sampler>(target, source, options);
           }),
           "target"_a, "source"_a, "concentration"_a, "mean_words"_a, "burn_in"_a, "min_count"_a,
           "seed"_a)
      .def("sweep", &Sampler::Sweep, ReleaseGil())
      .def("log_likelihood", &Sampler::LogLikelihood, ReleaseGil())
      .def("state", StateOf)
      .def("restore", Restore, "visits"_a, "uses"_a, "colours"_a, "source_colours"_a, "links"_a,
           "patterns"_a, "tallies"_a)
      .def_property_readonly("visits", [](const Sampler& self) { return self.state().visits; })
      .def_property_readonly("uses", [](const Sampler& self) { return self.state().uses; });
}

void BindFeatures(py::module_& module) {
  module.def("pattern_messages", LogMessages);

  py::class_<Features>(module, "PatternFeatures")
      .def(py::init([](const Array<int32_t>& rows, const Array<double>& log_weights,
                       Classes target_classes, Classes source_classes) {
        return Features(ToPatterns(rows), ToVector(log_weights), std::move(target_classes),
                        std::move(source_classes));
      }))
      .def("count",
           [](const Features& features, const String& target, const String& source) {
             py::dict counts;
             for (const Match& match : features.Count(target, source)) {
               counts[py::int_(match.pattern)] = py::int_(py::float_(match.count));
             }
             return counts;
           })
      .def("train", Train, ReleaseGil());
}

}  // namespace
}  // namespace stringbp::patterns

void stringbp::BindPatterns(py::module_& module) {
  patterns::BindSampling(module);
  patterns::BindFeatures(module);
}
