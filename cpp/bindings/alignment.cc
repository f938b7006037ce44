// Multiple alignment.
#include <tuple>

#include "bindings/bindings.h"
#include "edit/alignment/rows.h"

namespace stringbp {
namespace edit {
namespace {

using SoundTuple = std::tuple<uint8_t, uint8_t, uint8_t, uint32_t>;

PairCrf MakeCrf(const String& symbols, const std::vector<SoundTuple>& descriptions,
                const Array<double>& weights) {
  std::unordered_map<Symbol, Sound> sounds;
  for (size_t i = 0; i < symbols.size(); ++i) {
    const auto [kind, manner, place, features] = descriptions.at(i);
    sounds[symbols[i]] = {kind, manner, place, features};
  }
  return {std::move(sounds), ToVector(weights)};
}

// Gold alignments of words or of groups of words, each with the weight that it has in the loss.
class AlignmentExamples {
 public:
  void AddPair(const PairCrf& crf, const String& x, const String& y, Matches truth, double scale) {
    examples_.emplace_back(crf.Example(crf.Describe(x), crf.Describe(y), std::move(truth)), scale);
  }

  void AddMerges(const PairCrf& crf, const std::vector<String>& words, const Places& truth,
                 double scale) {
    const auto compare = [&](size_t a, size_t b) {
      return crf.Compare(crf.Describe(words.at(a)), crf.Describe(words.at(b)));
    };
    const std::vector<MatchExample> merges = MergeExamples(compare, truth);
    for (const MatchExample& merge : merges) examples_.emplace_back(merge, scale / merges.size());
  }

  std::pair<double, Array<double>> Loss(const std::vector<double>& weights) const {
    std::vector<double> gradient(weights.size());
    double loss = 0;
    for (const auto& [example, scale] : examples_)
      loss += example.AddGradient(weights, scale, gradient);
    return {loss, ToArray(gradient)};
  }

 private:
  std::vector<std::pair<MatchExample, double>> examples_;
};

}  // namespace
}  // namespace edit

void BindAlignment(py::module_& module) {
  using edit::AlignmentExamples, edit::PairCrf;
  py::class_<PairCrf>(module, "PairCrf")
      .def(py::init(&edit::MakeCrf))
      .def("learn_correspondences", &PairCrf::LearnCorrespondences, ReleaseGil());
  py::class_<AlignmentExamples>(module, "AlignmentExamples")
      .def(py::init())
      .def("add_pair", &AlignmentExamples::AddPair)
      .def("add_merges", &AlignmentExamples::AddMerges)
      .def("loss", &AlignmentExamples::Loss);
  module.def("align_rows", edit::AlignRows, ReleaseGil());
  module.attr("MAX_ALIGNED_LENGTH") = edit::Aligner::kMaxPosteriorLength;
}

}  // namespace stringbp
