#include "decoder/training.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numeric>

#include "base/errors.h"
#include "base/parallel.h"
#include "edit/data/symbol_classes.h"

namespace stringbp::decoder {
namespace {

constexpr size_t kAlignerPairs = 4'000;
constexpr double kReplacedShare = 0.25, kWarmUpShare = 0.08;
// A long run decays its weights less at each step, or it would forget faster than it learns.
constexpr float kDecayInAll = 2'000;
constexpr float kLabelSmoothing = 0.02f, kWeightDecay = 0.2f;

// The same for all pairs whose symbols change alike, wherever those are.
uint64_t ChangeKey(const Tags& tags, StringView x, StringView y) {
  uint64_t key = 0;
  for (const int tag : tags.target) key = Scramble(key + tag);
  for (const Symbol symbol : y) key += Scramble(symbol);
  for (const Symbol symbol : x) key -= Scramble(symbol);
  return key;
}

// A pair is read as reduplication if that makes its change far commoner among the pairs with its
// target. A suffix that happens to echo the stem is thus still a suffix.
std::vector<Repeat> ChooseRepeats(const std::vector<Pair>& pairs, int threads) {
  std::vector<Repeat> repeats(pairs.size());
  std::vector<std::array<uint64_t, 2>> keys(pairs.size());
  ParallelFor(pairs.size(), threads, [&](size_t i) {
    const auto& [x, y, tags, weight] = pairs[i];
    repeats[i] = BestRepeat(x, y);
    keys[i] = {ChangeKey(tags, x, y), ChangeKey(tags, repeats[i].AppliedTo(x), y)};
  });
  std::map<uint64_t, int> plain, repeated;
  for (size_t i = 0; i < pairs.size(); ++i) {
    ++plain[keys[i][0]];
    repeated[keys[i][1]] += !repeats[i].empty();
  }
  std::map<Indices, std::pair<int, int>> by_target;  // How many gain, and of how many.
  for (size_t i = 0; i < pairs.size(); ++i) {
    auto& [gaining, all] = by_target[pairs[i].tags.target];
    gaining += !repeats[i].empty() && repeated[keys[i][1]] > 2 * plain[keys[i][0]];
    ++all;
  }
  for (size_t i = 0; i < pairs.size(); ++i) {
    const auto [gaining, all] = by_target[pairs[i].tags.target];
    if (10 * gaining < all || repeated[keys[i][1]] <= std::max(2, plain[keys[i][0]]))
      repeats[i] = {};
  }
  return repeats;
}

// The places of the input that are copied, as are the one before and the two after.
Indices DeepInCopies(const Alignment& alignment) {
  std::vector<bool> is_changed;
  for (const Edit edit : alignment.edits) {
    if (edit != Edit::kInsert) is_changed.push_back(edit != Edit::kCopy);
  }
  const auto [begin, end] = alignment.repeat;
  is_changed.erase(is_changed.begin() + end, is_changed.begin() + 2 * end - begin);
  Indices places;
  for (size_t i = 1; i + 2 < is_changed.size(); ++i) {
    if (!std::count(is_changed.begin() + i - 1, is_changed.begin() + i + 3, true))
      places.push_back(i);
  }
  return places;
}

}  // namespace

TrainingSet::TrainingSet(edit::Vocabulary vocabulary, Shape shape, const std::vector<bool>& letters,
                         std::vector<Pair> pairs, int threads) {
  if (pairs.empty()) throw InputError("a decoder needs at least one pair to learn from");
  for (Pair& pair : pairs) {
    pair.input = vocabulary.Encode(pair.input), pair.output = vocabulary.Encode(pair.output);
  }
  const std::vector<Repeat> repeats = ChooseRepeats(pairs, threads);
  std::vector<String> spelled_out;
  for (size_t i = 0; i < pairs.size(); ++i)
    spelled_out.push_back(repeats[i].AppliedTo(pairs[i].input));
  std::vector<WordPair> sample;
  for (size_t i = 0; i < std::min(pairs.size(), kAlignerPairs); ++i) {
    sample.emplace_back(spelled_out[i], pairs[i].output);
  }
  PairHmm aligner(sample, vocabulary.size());

  std::vector<Alignment> alignments(pairs.size());
  std::vector<std::array<Actions::Codes, 2>> spelled(pairs.size());
  ParallelFor(pairs.size(), threads, [&](size_t i) {
    alignments[i] = {repeats[i], aligner.Align(spelled_out[i], pairs[i].output)};
    for (const bool backwards : {false, true}) {
      spelled[i][backwards] =
          Actions::Spell(pairs[i].input, pairs[i].output, alignments[i], backwards);
    }
  });
  Actions::Codes codes;
  for (const auto& both : spelled) codes.insert(codes.end(), both[0].begin(), both[0].end());
  const Actions actions(std::move(codes), vocabulary.size());

  std::vector<StringView> words;
  for (size_t i = 0; i < sample.size(); ++i) words.push_back(pairs[i].input);
  const edit::SymbolClasses classes = edit::InduceClasses(words, vocabulary.size(), 2);
  for (size_t i = 0; i < pairs.size(); ++i) {
    const auto& [input, output, tags, weight] = pairs[i];
    Example& example = examples.emplace_back(Example{
        input, tags, weight, {*actions.Number(spelled[i][0]), *actions.Number(spelled[i][1])}, {}});
    for (const int place : DeepInCopies(alignments[i])) {
      if (classes[input[place]] == edit::kVowel || !letters.at(input[place])) continue;
      example.stem.push_back(place);
      stem_consonants += input[place];
    }
  }
  // The class counts as three features, since in most scripts it is the only one.
  const int first_class = shape.CountFeatures();
  for (Symbol symbol = edit::kFirstSymbol; symbol < vocabulary.size(); ++symbol) {
    Indices& features = shape.symbol_features.at(symbol);
    features.insert(features.end(), 3, first_class + (classes[symbol] == edit::kVowel));
  }
  shape.actions = actions.size();
  design =
      std::make_shared<Design>(Design{std::move(vocabulary), std::move(aligner), actions, shape});
}

Trainer::Trainer(std::shared_ptr<const TrainingSet> set, const Hyperparameters& hyperparameters,
                 int member)
    : set_(std::move(set)),
      hyperparameters_(hyperparameters),
      backwards_(IsBackwards(member)),
      random_(Scramble(hyperparameters.seed) + member),
      noise_(0),
      tape_(&noise_) {
  weights = Network::RandomWeights(set_->design->shape, random_);
  gradient.resize(weights.size());
  moments_.resize(2 * weights.size());
  Reweigh(std::vector<double>(set_->examples.size(), 1));
}

void Trainer::Reweigh(const std::vector<double>& factors) {
  shares_.clear(), epoch_.clear();
  for (size_t i = 0; i < set_->examples.size(); ++i) {
    shares_.push_back(set_->examples[i].weight * factors.at(i));
  }
  const double total = std::accumulate(shares_.begin(), shares_.end(), 0.0);
  if (!(total > 0)) throw InputError("no example is left to train on");
  for (double& share : shares_) share *= shares_.size() / total;
}

// Systematic sampling: in each epoch an example comes up its share of times, give or take one.
int Trainer::Draw() {
  while (epoch_.empty()) {
    double owed = random_.Uniform();
    for (size_t i = 0; i < shares_.size(); ++i) {
      for (owed += shares_[i]; owed >= 1; --owed) epoch_.push_back(i);
    }
    random_.Shuffle(epoch_);
  }
  const int drawn = epoch_.back();
  epoch_.pop_back();
  return drawn;
}

double Trainer::LossAndGradient(const Indices& examples, uint64_t seed) {
  const Design& design = *set_->design;
  const String& consonants = set_->stem_consonants;
  noise_ = Random(seed);
  Inputs inputs;
  Steps steps;
  Indices starts{0};
  std::vector<Choice> choices;
  for (size_t owner = 0; owner < examples.size(); ++owner) {
    const TrainingSet::Example& example = set_->examples.at(examples[owner]);
    String input = example.input;
    for (const int place : example.stem) {
      if (noise_.Uniform() < kReplacedShare)
        input[place] = consonants[noise_.Next() % consonants.size()];
    }
    input = Directed(input, backwards_);
    inputs.Add(input, example.tags, design.shape.tags);
    Cursor cursor;
    for (const int action : example.actions[backwards_]) {
      steps.Add(inputs, owner, cursor);
      choices.push_back(design.actions.Options(cursor, input, action));
      design.actions.Apply(action, input, cursor);
    }
    starts.push_back(choices.size());
  }
  tape_.Clear();
  const Network network(design.shape, weights.data(), gradient.data(), hyperparameters_.dropout);
  const Schedule forwards(inputs.starts, false), backwards(inputs.starts, true),
      order(starts, false);
  const Network::Encoded encoded = network.Encode(tape_, inputs, forwards, backwards);
  const Tensor logits = network.Decode(tape_, inputs, encoded, steps, order);
  return tape_.Backward(logits, choices, kLabelSmoothing);
}

void Trainer::Descend() {
  const auto [steps, steady_steps, batch, peak, dropout, seed] = hyperparameters_;
  const double falling = (steps + 1.0 - step_) / (steps + 1 - steady_steps);
  const float rate = peak * std::min({step_ / (kWarmUpShare * steps), 1.0, falling});
  // The mean gradient of the batch, clipped to length 1.
  const float scale = 1 / std::max<float>(Kernels().norm(gradient.data(), gradient.size()), batch);
  Kernels().adam(weights.data(), gradient.data(), {moments_.data(), 2, int(weights.size())}, scale,
                 rate, std::min(kWeightDecay, kDecayInAll / steps), step_);
}

void Trainer::TrainUntil(int step) {
  while (step_ < std::min(step, hyperparameters_.steps)) {
    CheckInterrupt();
    Indices batch(hyperparameters_.batch);
    for (int& example : batch) example = Draw();
    LossAndGradient(batch, random_.Next());
    ++step_;
    Descend();
  }
}

}  // namespace stringbp::decoder
