// The network that scores the decoder's next action. docs/decoder.md describes it in words.
//
// Bidirectional GRUs read the input. Another GRU follows the actions so far. Its state opens a gate
// on each tag of the target, which says whether that tag's affix is due now. There is no embedding
// for a whole cell, so a new combination of known tags is nothing special.
#pragma once

#include <vector>

#include "decoder/actions.h"

namespace stringbp::decoder {

struct Shape {
  int embedding, encoder, layers, state,
      hidden;  // The widths of the layers, and the encoder's depth.
  int actions, tags;
  std::vector<Indices> symbol_features;  // By symbol: its class and its phonetic features.

  int CountFeatures() const;
};

// What is known of an edge, as numbers below Shape::tags.
struct Tags {
  Indices source, target;
};

// Inputs to rewrite together. The encoder reads sequences, with a row for each symbol and one for
// the end. Inputs that differ only in their targets may share one.
struct Inputs {
  void Add(StringView input, const Tags& tags, int tag_count);
  // Adds an input with the same string and source as an earlier one.
  void AddAgain(int earlier, const Tags& tags, int tag_count);

  Indices starts{0};                 // By sequence.
  std::vector<Indices> source_tags;  // By sequence.
  Indices symbols, sequences;        // By row.
  Indices first_rows;                // By input, as are the rest.
  std::vector<Indices> target_tags, all_tags;

 private:
  void AddTarget(int first_row, const Tags& tags, int tag_count);
};

// Points at which an action is to be chosen.
struct Steps {
  void Add(const Inputs& inputs, int owner, const Cursor& cursor);

  Indices owners, pointers, actions, written;
};

// A view of flat arrays of weights and, in training, of their derivatives.
class Network {
 public:
  struct Encoded {
    Tensor positions, symbols, tags;
  };
  // What each row of an embedding or of the encoder adds to the layer that reads it. Without
  // dropout, a search can look these up in place of two fifths of its multiplications.
  struct Projected {
    Tensor actions, symbols, tags, positions;  // Into the recurrent layer.
    Tensor hidden;                             // Of the positions, into the hidden layer.
  };
  struct Decoded {
    Tensor states, logits;
  };

  Network(const Shape& shape, const float* weights, float* gradient = nullptr, float dropout = 0);

  const Shape& shape() const { return shape_; }

  static size_t CountWeights(const Shape& shape) { return Network(shape, nullptr).size_; }
  static Floats RandomWeights(const Shape& shape, Random& random);

  // The schedules are those of `inputs.starts`, forwards and backwards.
  Encoded Encode(Tape& tape, const Inputs& inputs, const Schedule& forwards,
                 const Schedule& backwards) const;
  // The logits of whole sequences of steps, for training.
  Tensor Decode(Tape& tape, const Inputs& inputs, const Encoded& encoded, const Steps& steps,
                const Schedule& schedule) const;

  // The same function for a search: one step of each path, from the states `before` it.
  Projected Project(Tape& tape, const Encoded& encoded) const;
  Decoded Step(Tape& tape, const Inputs& inputs, const Projected& projected, const Steps& steps,
               const float* before) const;

 private:
  // A stretch of the flat arrays, whose initial weights are uniform within `range` of zero.
  struct Block {
    size_t offset, size;
    float range;
  };
  struct Recurrence {
    Tensor input, state;
  };

  const Shape& shape_;
  float dropout_;
  size_t size_ = 0;
  std::vector<Block> blocks_;
  Tensor symbols_, features_, source_tags_, all_tags_, actions_, tag_keys_, tag_values_;
  std::vector<Recurrence> encoder_;  // Forwards and backwards, layer by layer.
  Recurrence decoder_;
  Tensor hidden_, output_;
};

}  // namespace stringbp::decoder
