#include "decoder/network.h"

#include <algorithm>
#include <cmath>

namespace stringbp::decoder {

int Shape::CountFeatures() const {
  int count = 0;
  for (const Indices& bag : symbol_features) {
    for (const int feature : bag) count = std::max(count, feature + 1);
  }
  return count;
}

void Inputs::Add(StringView input, const Tags& tags, int tag_count) {
  for (const Symbol symbol : input) symbols.push_back(edit::Vocabulary::Known(symbol));
  symbols.push_back(edit::kEnd);
  owners.resize(symbols.size(), source_tags.size());
  starts.push_back(symbols.size());
  source_tags.push_back(tags.source);
  target_tags.push_back(tags.target);
  // A tag has three embeddings here: for the target, for the source, and for both at once.
  Indices& all = all_tags.emplace_back(tags.target);
  for (const int tag : tags.source) {
    all.push_back(tag_count + tag);
    if (std::count(tags.target.begin(), tags.target.end(), tag)) all.push_back(2 * tag_count + tag);
  }
}

void Steps::Add(const Inputs& inputs, int owner, const Cursor& cursor) {
  owners.push_back(owner);
  pointers.push_back(inputs.starts[owner] + cursor.pointer);
  actions.push_back(cursor.action);
  written.push_back(edit::Vocabulary::Known(cursor.written));
}

Network::Network(const Shape& shape, const float* weights, float* gradient, float dropout)
    : shape_(shape), dropout_(dropout) {
  const auto block = [&](int rows, int columns, float range) {
    const size_t offset = size_;
    blocks_.push_back({offset, size_t{1} * rows * columns, range});
    size_ += blocks_.back().size;
    return Tensor{{weights ? const_cast<float*>(weights) + offset : nullptr, rows, columns},
                  {gradient ? gradient + offset : nullptr, rows, columns}};
  };
  const auto affine = [&](int inputs, int outputs) {
    return block(inputs + 1, outputs, 1 / std::sqrt(inputs));
  };
  const auto recurrence = [&](int inputs, int width) {
    return Recurrence{affine(inputs, 3 * width), block(width, 3 * width, 1 / std::sqrt(width))};
  };
  symbols_ = block(shape.symbol_features.size(), shape.embedding, 1);
  features_ = block(shape.CountFeatures(), shape.embedding, 0.3);
  source_tags_ = block(shape.tags, shape.embedding, 0.1);
  all_tags_ = block(3 * shape.tags, shape.embedding, 0.5);
  actions_ = block(shape.actions, shape.embedding, 1);
  tag_keys_ = block(shape.tags, shape.state + 1, 0.1);
  tag_values_ = block(shape.tags, shape.state, 0.5);
  for (int i = 0; i < 2 * shape.layers; ++i) {
    encoder_.push_back(recurrence(i < 2 ? shape.embedding : 2 * shape.encoder, shape.encoder));
  }
  const int position = 2 * shape.encoder;
  decoder_ = recurrence(3 * shape.embedding + position, shape.state);
  hidden_ = affine((shape.tags ? 3 : 1) * shape.state + position, shape.hidden);
  output_ = affine(shape.hidden, shape.actions);
}

Floats Network::RandomWeights(const Shape& shape, Random& random) {
  const Network layout(shape, nullptr);
  Floats weights(layout.size_);
  for (const Block& block : layout.blocks_) {
    std::generate_n(weights.begin() + block.offset, block.size,
                    [&] { return block.range * (2 * random.Uniform() - 1); });
  }
  return weights;
}

Network::Encoded Network::Encode(Tape& tape, const Inputs& inputs, const Schedule& forwards,
                                 const Schedule& backwards) const {
  const Tensor symbols = tape.Add(symbols_, tape.SumRows(features_, shape_.symbol_features));
  const Tensor source = tape.SumRows(source_tags_, inputs.source_tags);
  Tensor positions =
      tape.Add(tape.Gather(symbols, inputs.symbols), tape.Gather(source, inputs.owners));
  for (size_t i = 0; i < encoder_.size(); i += 2) {
    const Tensor below = tape.Dropout(positions, dropout_);
    const auto read = [&](const Recurrence& layer, const Schedule& schedule) {
      return tape.Gru(tape.Affine(below, layer.input), layer.state, schedule);
    };
    const Tensor both =
        tape.Concatenate({read(encoder_[i], forwards), read(encoder_[i + 1], backwards)});
    positions = i > 0 ? tape.Add(positions, both) : both;
  }
  return {positions, symbols, tape.SumRows(all_tags_, inputs.all_tags)};
}

Network::Decoded Network::Decode(Tape& tape, const Inputs& inputs, const Encoded& encoded,
                                 const Steps& steps, const Schedule& schedule,
                                 const float* first) const {
  const Tensor position = tape.Gather(encoded.positions, steps.pointers);
  const Tensor seen = tape.Concatenate({tape.Gather(actions_, steps.actions),
                                        tape.Gather(encoded.symbols, steps.written),
                                        tape.Gather(encoded.tags, steps.owners), position});
  const Tensor states = tape.Gru(tape.Affine(tape.Dropout(seen, dropout_), decoder_.input),
                                 decoder_.state, schedule, first);
  std::vector<Tensor> parts{states, position};
  if (shape_.tags) {
    const Tensor due =
        tape.GatedSum(states, tag_keys_, tag_values_, inputs.target_tags, steps.owners);
    parts.insert(parts.end(), {due, tape.Multiply(states, due)});
  }
  const Tensor hidden =
      tape.Relu(tape.Affine(tape.Dropout(tape.Concatenate(parts), dropout_), hidden_));
  return {states, tape.Affine(tape.Dropout(hidden, dropout_), output_)};
}

}  // namespace stringbp::decoder
