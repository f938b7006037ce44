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

// Inputs to encode together. Each takes a row for each symbol, and one for its end.
struct Inputs {
  void Add(StringView input, const Tags& tags, int tag_count);

  Indices starts{0}, symbols, owners;
  std::vector<Indices> source_tags, target_tags, all_tags;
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
  // `first` is as for Tape::Gru.
  Decoded Decode(Tape& tape, const Inputs& inputs, const Encoded& encoded, const Steps& steps,
                 const Schedule& schedule, const float* first = nullptr) const;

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
