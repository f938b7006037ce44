// Stems, alternations and the guesser.
#include <algorithm>
#include <unordered_map>

#include "base/errors.h"
#include "base/parallel.h"
#include "bindings/bindings.h"
#include "edit/data/symbol_classes.h"
#include "edit/data/vocabulary.h"
#include "openfst/lexicon.h"
#include "paradigms/affixes.h"
#include "paradigms/entropy.h"
#include "paradigms/guesser.h"
#include "paradigms/stems.h"

namespace stringbp::paradigms {
namespace {

using Strings = std::vector<String>;

// The members of the class that holds the vowels when the symbols are split in two.
String InduceVowels(const Strings& words) {
  edit::Vocabulary vocabulary;
  Strings numbered;
  for (const String& word : words) numbered.push_back(vocabulary.Learn(word));
  const auto classes =
      edit::InduceClasses({numbered.begin(), numbered.end()}, vocabulary.size(), 2);
  String vowels;
  for (Symbol symbol = edit::kFirstSymbol; symbol < vocabulary.size(); ++symbol) {
    if (classes[symbol] == edit::kVowel) vowels += symbol;
  }
  return vocabulary.Decode(vowels);
}

// (stem, exponents), with every piece of the given kind.
py::tuple SegmentForms(const Strings& forms, Kind kind) {
  if (forms.empty()) throw InputError("there must be a form to segment");
  const auto texts = [&](const Strings& pieces) {
    py::tuple result(pieces.size());
    for (size_t i = 0; i < pieces.size(); ++i) result[i] = Decode(pieces[i], kind);
    return result;
  };
  const Segmentation segmentation = Segment(forms);
  py::list exponents;
  for (const Strings& pieces : segmentation.exponents) exponents.append(texts(pieces));
  return py::make_tuple(texts(segmentation.stem), exponents);
}

// For each pair of indices into `forms`, a hash of their alternation.
Array<uint64_t> HashAlternations(const Strings& forms, const Array<int64_t>& sources,
                                 const Array<int64_t>& targets, int threads) {
  const std::vector<int64_t> from = ToVector(sources), to = ToVector(targets);
  return ToArray(MapWithoutGil(from.size(), threads, [&](size_t i) {
    return Alternation(forms.at(from[i]), forms.at(to.at(i))).Hash();
  }));
}

// For each pair of columns, which list a form or an empty string for every row.
std::vector<double> Entropies(const std::vector<Strings>& columns,
                              const std::vector<std::pair<int, int>>& pairs, int threads) {
  std::vector<double> entropies(pairs.size());
  ParallelFor(pairs.size(), threads, [&](size_t i) {
    const Strings &sources = columns.at(pairs[i].first), &targets = columns.at(pairs[i].second);
    if (sources.size() != targets.size()) throw InputError("the columns differ in length");
    entropies[i] = ConditionalEntropy(sources, targets);
  });
  return entropies;
}

// Maps each form to its lemma followed by its tag. What the two share is copied, so that words
// which inflect alike share their endings' states.
Machine LexiconTransducer(const std::vector<std::tuple<String, String, String>>& entries) {
  std::vector<Path> paths;
  for (const auto& [form, lemma, tag] : entries) {
    const String analysis = lemma + tag;
    std::vector<Run> runs = CommonRuns(form, lemma);
    runs.push_back({static_cast<int>(form.size()), static_cast<int>(analysis.size()), 0});
    Path& path = paths.emplace_back();
    int i = 0, j = 0;
    for (const Run& run : runs) {
      while (i < run.x || j < run.y) {
        path.emplace_back(i < run.x ? form[i++] : kEpsilon, j < run.y ? analysis[j++] : kEpsilon);
      }
      while (i < run.x + run.length) path.emplace_back(form[i++], analysis[j++]);
    }
  }
  return MinimalTransducer(paths);
}

// Paradigms that were converted once, for the guessers of several folds.
struct Paradigms {
  std::vector<Paradigm> all;
  std::vector<int> parts;
  String vowels;
};

Paradigms MakeParadigms(std::vector<std::tuple<String, std::vector<int>, Strings>> rows,
                        std::vector<int> parts, String vowels) {
  Paradigms paradigms{{}, std::move(parts), std::move(vowels)};
  for (auto& [lemma, cells, forms] : rows) {
    const auto is_known = [&](size_t cell) { return cell < paradigms.parts.size(); };
    if (cells.size() != forms.size() || !std::all_of(cells.begin(), cells.end(), is_known)) {
      throw InputError("each form needs a cell, and each cell a part of speech");
    }
    paradigms.all.push_back({std::move(lemma), std::move(cells), std::move(forms)});
  }
  return paradigms;
}

Guesser MakeGuesser(const Paradigms& paradigms, const std::vector<size_t>& chosen) {
  std::vector<const Paradigm*> rows;
  for (const size_t row : chosen) rows.push_back(&paradigms.all.at(row));
  return Guesser(rows, paradigms.parts, paradigms.vowels);
}

// (the different lemmas, and for each word `count` places for: the number of a lemma or -1, a
// cell, and features; then each word's log background probability)
py::tuple Propose(const Guesser& guesser, const Strings& words, size_t count, int threads) {
  std::vector<std::vector<Guesser::Guess>> guesses(words.size());
  std::vector<double> backgrounds(words.size());
  WithoutGil([&] {
    ParallelFor(words.size(), threads, [&](size_t i) {
      guesses[i] = guesser.Propose(words[i], count);
      backgrounds[i] = guesser.LogBackground(words[i]);
    });
  });
  Strings lemmas;
  std::unordered_map<StringView, int> known;
  std::vector<int32_t> numbers(words.size() * count, -1), cells(numbers.size());
  std::vector<float> features(numbers.size() * Guesser::kFeatures);
  for (size_t i = 0; i < words.size(); ++i) {
    size_t place = i * count;
    for (const Guesser::Guess& guess : guesses[i]) {
      const auto [entry, is_new] = known.try_emplace(guess.lemma, lemmas.size());
      if (is_new) lemmas.push_back(guess.lemma);
      numbers[place] = entry->second;
      cells[place] = guess.cell;
      std::copy(guess.features.begin(), guess.features.end(),
                &features[place++ * Guesser::kFeatures]);
    }
  }
  return py::make_tuple(lemmas, ToArray(numbers).reshape({words.size(), count}),
                        ToArray(cells).reshape({words.size(), count}),
                        ToArray(features).reshape({words.size(), count, Guesser::kFeatures}),
                        ToArray(backgrounds));
}

}  // namespace
}  // namespace stringbp::paradigms

void stringbp::BindParadigms(py::module_& module) {
  using namespace paradigms;
  py::class_<Paradigms>(module, "Paradigms").def(py::init(&MakeParadigms));
  py::class_<Guesser>(module, "Guesser")
      .def(py::init(&MakeGuesser), ReleaseGil())
      .def("propose", Propose);
  module.def("induce_vowels", InduceVowels, ReleaseGil());
  module.def("segment_forms", SegmentForms);
  module.def("reinflect", Reinflect, ReleaseGil());
  module.def("hash_alternations", HashAlternations);
  module.def("conditional_entropies", Entropies, ReleaseGil());
  module.def("lexicon_transducer", LexiconTransducer, ReleaseGil());
}
