#include "edit/transducer/outputs.h"

#include <algorithm>
#include <cmath>

#include "kernels/search.h"

namespace stringbp::edit {
namespace {

constexpr double kTolerance = 1e-3;
constexpr size_t kSparePrefixes = 64, kUsualFrontier = 32;
constexpr double kTiny = 1e-150;  // The product of two such numbers does not underflow.

// An edit lattice, read one output symbol at a time. An entry is either at the state `state`, with
// `node` kAtState; or within the arc `node`, after `state` of the symbols that it writes.
class OutputLattice final : public Lattice {
 public:
  OutputLattice(const EditLattice& lattice, const Vocabulary& vocabulary, bool with_bounds)
      : lattice_(lattice),
        vocabulary_(vocabulary),
        first_final_(lattice.first_state[lattice.layers()]),
        first_symbols_(lattice.arcs.size()),
        first_silent_(first_final_ + 1),
        arrivals_(lattice.states()),
        tally_(0) {
    for (const String& piece : lattice.outputs) {
      for (const Symbol symbol : piece) {
        if (symbol >= vocabulary.size() && unseen_.find(symbol) == String::npos) unseen_ += symbol;
      }
    }
    std::vector<int32_t> by_piece(lattice.outputs.size());
    for (size_t i = 0; i < by_piece.size(); ++i) by_piece[i] = SymbolOf(lattice.outputs[i], 0);
    silent_arcs_.reserve(lattice.states());
    for (int state = 0; state < first_final_; ++state) {
      for (int arc = lattice.first_arc[state]; arc < lattice.first_arc[state + 1]; ++arc) {
        first_symbols_[arc] = by_piece[lattice.arcs[arc].label];
        if (first_symbols_[arc] == kNothing) silent_arcs_.push_back(arc);
      }
      first_silent_[state + 1] = silent_arcs_.size();
    }
    if (with_bounds) FindBounds();
  }

  int32_t Find(Symbol label) const override { return Number(vocabulary_.Encode({&label, 1})[0]); }

  Symbol Label(int32_t number) const override {
    const Symbol known = vocabulary_.size();
    const Symbol symbol = Symbol(number) < known ? number : unseen_[number - known];
    return vocabulary_.Decode({&symbol, 1})[0];
  }

  double LogBound() const override { return bounds_.empty() ? kInfinity : std::log(bounds_[0]); }

  Frontier Start(Cut cut, Arena& arena) override {
    Arrive(0, 1);
    return Close({&arena, arena.size(), 0, 0, kLogZero}, cut, arena);
  }

  Frontier Advance(const Frontier& from, int32_t symbol, Cut cut, Arena& arena) override {
    if (arena.empty()) arena.reserve(kUsualFrontier);
    const Frontier next{&arena, arena.size(), 0, from.log_scale, from.log_dropped};
    double total = 0;
    const auto is_wanted = [symbol](int32_t written) { return written == symbol; };
    ForEachStep(from, is_wanted, [&](int32_t, int arc, int offset, double weight) {
      total += weight;
      if (size_t(offset) + 1 == Piece(arc).size()) {
        Arrive(lattice_.arcs[arc].to, weight);
      } else {
        Append(arena, {arc, offset + 1, weight});
      }
    });
    return Close(next, cut, arena, total);
  }

  double LogFinal(const Frontier& frontier) const override {
    double sum = 0;
    for (const Entry& entry : frontier) {
      if (entry.node == kAtState && entry.state >= first_final_) sum += entry.weight;
    }
    return sum > 0 ? std::log(sum) + frontier.log_scale : kLogZero;
  }

  double Extend(const Frontier& frontier, int32_t prefix, double log_threshold,
                std::vector<Extension>& extensions) override {
    const auto is_symbol = [](int32_t written) { return written != kNothing; };
    ForEachStep(frontier, is_symbol, [&](int32_t written, int arc, int, double weight) {
      tally_.Add(written, weight * bounds_[lattice_.arcs[arc].to]);
    });
    const double threshold = std::exp(log_threshold - frontier.log_scale);
    return tally_.Drain(threshold, 0, frontier.log_scale, prefix, extensions);
  }

 private:
  static constexpr int32_t kAtState = -1, kNothing = 0;

  // Symbols that the vocabulary lacks are numbered after its own.
  int32_t Number(Symbol symbol) const {
    if (symbol < vocabulary_.size()) return symbol;
    const size_t place = unseen_.find(symbol);
    return place == String::npos ? SymbolIndex::kUnknown : vocabulary_.size() + place;
  }

  const String& Piece(int arc) const { return lattice_.outputs[lattice_.arcs[arc].label]; }

  int32_t SymbolOf(const String& piece, size_t offset) const {
    return offset < piece.size() ? Number(piece[offset]) : kNothing;
  }

  // Calls visit(symbol, arc, offset within the arc, weight) for each way to write a wanted symbol.
  template <class IsWanted, class Visit>
  void ForEachStep(const Frontier& frontier, IsWanted is_wanted, Visit visit) const {
    const int32_t* const first_symbols = first_symbols_.data();
    for (const auto [node, state, weight] : frontier) {
      if (node != kAtState) {
        const int32_t symbol = SymbolOf(Piece(node), state);
        if (is_wanted(symbol)) visit(symbol, node, state, weight);
      } else if (state < first_final_) {
        const int end = lattice_.first_arc[state + 1];
        for (int arc = lattice_.first_arc[state]; arc < end; ++arc) {
          if (!is_wanted(first_symbols[arc])) continue;
          visit(first_symbols[arc], arc, 0, weight * lattice_.arcs[arc].weight);
        }
      }
    }
  }

  // One string goes on with one symbol, so a state's bound takes the best symbol, not their sum.
  void FindBounds() {
    tally_ = Tally(vocabulary_.size() + unseen_.size());
    bounds_.assign(lattice_.states(), 1);
    std::vector<double> sums(vocabulary_.size() + unseen_.size());
    for (int state = first_final_; state-- > 0;) {
      const int begin = lattice_.first_arc[state], end = lattice_.first_arc[state + 1];
      double best = 0;
      for (int arc = begin; arc < end; ++arc) {
        double& sum = sums[first_symbols_[arc]];
        sum += lattice_.arcs[arc].weight * bounds_[lattice_.arcs[arc].to];
        if (first_symbols_[arc] != kNothing) best = std::max(best, sum);
      }
      bounds_[state] = std::max(best + sums[kNothing], kTiny);
      for (int arc = begin; arc < end; ++arc) sums[first_symbols_[arc]] = 0;
    }
  }

  void Arrive(int state, double weight) {
    arrivals_[state] += weight;
    lowest_ = std::min(lowest_, state);
    highest_ = std::max(highest_, state);
  }

  // Completes a frontier with the arrivals, and with the states that they reach by arcs that write
  // nothing. `total` is the weight that went into it.
  Frontier Close(Frontier frontier, Cut cut, Arena& arena, double total = 1) {
    double floor = cut.log_floor == kLogZero ? 0 : std::exp(cut.log_floor - frontier.log_scale),
           dropped = 0;
    for (int state = lowest_; state <= highest_; ++state) {
      const double weight = std::exchange(arrivals_[state], 0);
      if (weight <= kTiny * total) continue;
      if (!bounds_.empty()) {
        const double promise = weight * bounds_[state];
        floor = std::max(floor, promise * cut.ratio);
        if (promise < floor) {
          dropped = std::max(dropped, promise);
          continue;
        }
      }
      Append(arena, {kAtState, state, weight});
      if (state >= first_final_) continue;
      for (int i = first_silent_[state]; i < first_silent_[state + 1]; ++i) {
        const EditLattice::Arc& arc = lattice_.arcs[silent_arcs_[i]];
        Arrive(arc.to, weight * arc.weight);
      }
    }
    lowest_ = lattice_.states(), highest_ = -1;
    frontier.last = arena.size();
    if (dropped > 0) {
      frontier.log_dropped = std::max(frontier.log_dropped, std::log(dropped) + frontier.log_scale);
    }
    if (total > 0 && (total < 1e-20 || total > 1e20)) {
      for (size_t i = frontier.first; i < frontier.last; ++i) arena[i].weight /= total;
      frontier.log_scale += std::log(total);
    }
    return frontier;
  }

  const EditLattice& lattice_;
  const Vocabulary& vocabulary_;
  const int first_final_;
  String unseen_;
  std::vector<int32_t> first_symbols_;           // By arc.
  std::vector<int> silent_arcs_, first_silent_;  // The arcs that write nothing, by state.
  std::vector<double> bounds_;    // By state, on the weight of any one string from there.
  std::vector<double> arrivals_;  // By state; zero outside `lowest_` to `highest_`.
  int lowest_ = 0, highest_ = -1;
  Tally tally_;
};

}  // namespace

StringList BestOutputs(const EditLattice& lattice, const Vocabulary& vocabulary, size_t count,
                       double beam) {
  OutputLattice outputs(lattice, vocabulary, /*with_bounds=*/true);
  return BestStrings(outputs, count, kTolerance, {beam, kSparePrefixes});
}

std::vector<double> ScoreOutputs(const EditLattice& lattice, const Vocabulary& vocabulary,
                                 const StringList& outputs) {
  OutputLattice strings(lattice, vocabulary, /*with_bounds=*/false);
  return ScoreStrings(strings, outputs, {}, 0);
}

}  // namespace stringbp::edit
